package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestEveryCommandSaysOnceWhatLoadingChanged(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	nodes, edges := "id,label\n", "source,target\n0,0\n"
	for i := range 40 {
		nodes, edges = nodes+fmt.Sprintf("%d,%d\n", i, i%2), edges+fmt.Sprintf("%d,%d\n", i, (i+2)%40)
	}
	kit.Must(0, os.Mkdir("g", 0o755))
	for name, text := range map[string]string{"g/nodes.csv": nodes, "g/edges.csv": edges, "s.yaml": "data: g\nmodels: gcn"} {
		kit.Must(0, os.WriteFile(name, []byte(text), 0o644))
	}
	for _, line := range []string{
		"info g", "train g --model gcn:epochs=2 --seeds 1 --save m", "predict g --checkpoint m", "attack g --attack dice --budget 0% --out a.csv",
		"export g --for pyg --out g.npz", "certify g --model gcn:epochs=2 --samples 10", "audit g --model gcn:epochs=2 --seeds 1 --loss ce --budget 1",
		"sweep s.yaml --dry-run", "reproduce aars/table2 --data g",
	} {
		if out, log, code := gauntlet(t, append(strings.Fields(line), "--backend=go")...); code != 0 || strings.Count(out+log, "dropped 1 self-loops") != 1 {
			t.Errorf("%s: exit %d\n%s%s", line, code, out, log)
		}
	}
}
