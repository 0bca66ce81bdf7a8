package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// The graph is two rings of 20 nodes, one for each class. Node 00 has no label.
func TestOwnGraphKeepsItsNamesThroughEveryCommand(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	classes := []string{"Café, \"noir\"", "Thé"}
	nodes, edges := "User;Drink;Name;Hot;Cold\n00;;Ann;0,5;0\n", "source,target\n"
	for i := range 40 {
		if edges += fmt.Sprintf("%02d,%02d\n", i, (i+2)%40); i > 0 {
			nodes += fmt.Sprintf("%02d;%s;Bo;%s\n", i, []string{`"Café, ""noir"""`, "Thé"}[i%2], []string{"0,5;0", "0;0,5"}[i%2])
		}
	}
	kit.Must(0, cmp.Or(os.Mkdir("g", 0o755), os.WriteFile("g/nodes.csv", []byte(nodes), 0o644), os.WriteFile("g/edges.csv", []byte(edges), 0o644)))
	const data = "g:id=user,label=drink,ignore=name"

	asJSON[trainOutput](t, "train", data, "--seeds", "1", "--save", "model")
	for node, p := range asJSON[struct{ Predictions []nodePrediction }](t, "predict", data, "--checkpoint", "model").Predictions {
		if p.Node != fmt.Sprintf("%02d", node) || p.Class != classes[node%2] {
			t.Errorf("node %d: %+v", node, p)
		}
	}
	flips := asJSON[struct{ Added, Removed int }](t, "attack", data, "--attack", "dice", "--budget", "30", "--out", "g/flips.csv")
	if written := string(kit.Must(os.ReadFile("g/flips.csv"))); !strings.Contains(written, "\n0") {
		t.Errorf("the ids lost their zeros:\n%s", written)
	}
	asJSON[struct{}](t, "export", data, "--for", "pyg", "--attacked", "g/flips.csv", "--out", "out.npz")
	if info := asJSON[struct{ Nodes, Edges, Classes int }](t, "info", "out.npz"); info.Nodes != 40 || info.Edges != 40+flips.Added-flips.Removed || info.Classes != 2 {
		t.Errorf("got %+v after %+v", info, flips)
	}

	asJSON[struct{}](t, "export", data, "--for", "deeprobust", "--out", "clean.npz")
	if info := asJSON[struct{ Edges int }](t, "info", "clean.npz"); info.Edges != 40 {
		t.Errorf("the clean graph has %d edges", info.Edges)
	}

	for command, want := range map[string]string{
		"train g/edges.csv":                      "1 no node has a label",
		"export out.npz --for pyg --out out.npz": "2 would be lost",
		"export out.npz --for dgl --out new.npz": "2 pyg or deeprobust",
		"info g:colour=red":                      "2 no option",
	} {
		if _, log, code := gauntlet(t, strings.Fields(command)...); fmt.Sprint(code) != want[:1] || !strings.Contains(log, want[2:]) {
			t.Errorf("%s: exit %d: %s", command, code, log)
		}
	}
}
