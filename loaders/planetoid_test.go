package loaders_test

import (
	"fmt"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// The sums weigh each value by its position, so a row in the wrong place changes them.
func TestPlanetoidAgreesWithPython(t *testing.T) {
	for name, wantSizes := range map[string]string{"cora": "2708 5278 1433 binary 7 140 500 1000", "citeseer": "3327 4552 3703 binary 6 120 500 1000"} {
		prefix := sample(t, "planetoid") + "/ind." + name
		want := python(t, `
import pickle, sys, numpy as np
allx, ally, tx, ty, graph = (pickle.load(open(f"{sys.argv[1]}.{p}", "rb"), encoding="latin1") for p in "allx ally tx ty graph".split())
node = np.r_[np.arange(len(ally)), np.loadtxt(sys.argv[1] + ".test.index", int)]
rows, cols = np.vstack([allx.toarray(), tx.toarray()]).nonzero()
edges = {(min(u, v), max(u, v)) for u in graph for v in graph[u] if u != v}
print(node[rows] @ cols, node @ (np.vstack([ally, ty]).argmax(1) + 1), sum(u * v for u, v in edges))`, prefix)
		data := kit.Must(loaders.ReadPlanetoid(prefix))
		var features, labels, edges int
		for e := range data.Graph.Features().All() {
			features += int(e.Row) * int(e.Col)
		}
		for node, label := range data.Labels {
			labels += node * (label - graphs.Unlabelled)
		}
		for _, e := range data.Graph.Edges() {
			edges += int(e.U) * int(e.V)
		}
		if got := fmt.Sprint(features, labels, edges); got != want || sizes(data) != wantSizes {
			t.Errorf("%s: got %s, want %s; sizes %s", name, got, want, sizes(data))
		}
	}
}
