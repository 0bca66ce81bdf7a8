package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestPredictFindsFeatureColumnsByName(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	// folder writes 40 nodes whose class is that of the larger of two features.
	folder := func(header, row string) string {
		dir, nodes := t.TempDir(), header+"\n"
		for i := range 40 {
			nodes += fmt.Sprintf(row+"\n", i, i%2, 1-i%2)
		}
		kit.Must(0, os.WriteFile(filepath.Join(dir, "nodes.csv"), []byte(nodes), 0o644))
		kit.Must(0, os.WriteFile(filepath.Join(dir, "edges.csv"), []byte("source,target\n0,2\n1,1\n"), 0o644))
		return dir
	}
	original, model := folder("id,label,x,y", "%[1]d,c%[2]d,%[2]d,%[3]d"), t.TempDir()
	if _, log, code := gauntlet(t, "train", original, "--seeds", "1", "--save", model); code != 0 || !strings.Contains(log, "dropped 1 self-loops") {
		t.Fatalf("exit %d: %s", code, log)
	}
	want, _, _ := gauntlet(t, "predict", original, "--checkpoint", model)
	got, log, _ := gauntlet(t, "predict", folder("id,Y,extra,X", "%[1]d,%[3]d,7,%[2]d"), "--checkpoint", model)
	if got != want || !strings.Contains(want, "\n1,c1,") || !strings.Contains(want, "\n4,c0,") {
		t.Errorf("got %s%s, want %s", got, log, want)
	}
	if _, log, code := gauntlet(t, "predict", folder("id,x,z", "%d,%d,%d"), "--checkpoint", model); code != 1 || !strings.Contains(log, `no feature column "y"`) {
		t.Errorf("exit %d: %s", code, log)
	}
}
