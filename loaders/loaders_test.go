package loaders_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestBenchmarksHaveTheirPublishedSizes(t *testing.T) {
	for benchmark, want := range map[loaders.Benchmark]string{
		loaders.Cora:     "2485 5069 1433 binary 7 247 249 1988 8c810c49ea398d6b",
		loaders.CiteSeer: "2110 3668 3703 binary 6 210 211 1688 2755bbab7a306419",
		loaders.CoraML:   "2810 7981 2879 real 7 280 282 2248 e00117649eccef0e",
		loaders.PolBlogs: "1222 16714 1490 none 2 121 123 978 b72202e78d9296b3",
	} {
		d := kit.Benchmark(t, benchmark)
		if got := sizes(d) + " " + d.Hash()[:16]; got != want { // Stored results are keyed by the hash.
			t.Errorf("%s: got %s, want %s", benchmark, got, want)
		}
	}
	whole := kit.Must(loaders.File{Path: filepath.Join(os.Getenv("GAUNTLET_DATA"), "npz", "cora.npz")}.Load(t.Context()))
	if whole.Graph.NumNodes() != 2708 || whole.Graph.NumEdges() != 5278 {
		t.Errorf("Cora's file has %d nodes and %d edges", whole.Graph.NumNodes(), whole.Graph.NumEdges())
	}
	cora := kit.Benchmark(t, loaders.Cora)
	for node, id := range cora.NodeIDs {
		if original := slices.Index(whole.NodeIDs, id); whole.Graph.Degree(original) != cora.Graph.Degree(node) || whole.Labels[original] != cora.Labels[node] {
			t.Fatalf("node %d lost its id %s", node, id)
		}
	}
}

// archive writes a graph of four nodes with the edges 0→1 (weight 2), 1→0, 1→2 and 2→2, after a change.
func archive(t *testing.T, change func(members map[string][]byte)) string {
	members := map[string][]byte{
		"adj_data.npy": npz.Array([]float32{2, 1, 1, 1}, 4), "adj_indices.npy": npz.Array([]int32{1, 2, 0, 2}, 4),
		"adj_indptr.npy": npz.Array([]int32{0, 1, 3, 4, 4}, 5), "adj_shape.npy": npz.Array([]int64{4, 4}, 2),
		"attr_matrix.npy": npz.Array([]float32{1, 0, 0, 0, 0, 1, 1, 1}, 4, 2), "labels.npy": npz.Array([]int64{0, 1, -1, 1}, 4),
	}
	change(members)
	path := filepath.Join(t.TempDir(), "my graph.npz")
	kit.Must(0, os.WriteFile(path, kit.Must(npz.Encode(members)), 0o644))
	return path
}

func TestAFileKeepsItsNodesAndSaysWhatChanged(t *testing.T) {
	path := archive(t, func(map[string][]byte) {})
	data := kit.Must(kit.Must(loaders.Parse(path, false)).Load(t.Context()))
	want := "[{0 1} {1 2}] [1 0 0 0 0 1 1 1] [0 1 -1 1] [made 1 one-way edges undirected set the weight of 1 weighted edges to 1 dropped 1 self-loops]"
	if got := fmt.Sprint(data.Graph.Edges(), data.Graph.Features().Dense(), data.Labels, data.Notes); got != want {
		t.Errorf("got %s", got)
	}
	if ids := kit.Must(kit.Must(loaders.Parse(path, true)).Load(t.Context())).NodeIDs; fmt.Sprint(ids) != "[0 1 2]" {
		t.Errorf("the largest component is %v", ids)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	nan := float32(math.NaN())
	for _, c := range []struct {
		member  string
		content []byte
		want    string
	}{
		{"adj_data", npz.Array([]float32{1, -1, 1, 1}, 4), "negative weight"},
		{"adj_data", npz.Array([]float32{1, nan, 1, 1}, 4), "NaN"},
		{"adj_data", npz.Array([]float32{1}, 1<<40), "declares the shape"},
		{"adj_data", npz.Array([]float32{1, 1, 1}, 4), "declares the shape"},
		{"adj_data", []byte("\x93NUMPY\x01\x00\x02\x00{}"), "adj_data"},
		{"adj_indices", npz.Array([]int32{1, 2, 0, 4}, 4), "column 4"},
		{"adj_indptr", npz.Array([]int32{0, 3, 1, 4, 4}, 5), "do not form a CSR matrix"},
		{"adj_shape", npz.Array([]int64{4, 5}, 2), "not square"},
		{"attr_matrix", npz.Array([]float32{1, 2}, 1, 2), "features are 1×2"},
		{"labels", npz.Array([]float32{0, 1, 0.5, 1}, 4), "not a whole number"},
		{"labels", npz.Array([]int64{0, 1}, 2), "each of the 4 nodes"},
		{"labels", npz.Array([]int64{0, 1, 1, 1 << 40}, 4), "limit"},
		{"labels", npz.Array([]int64{0, 1, 1, -7}, 4), "label -7"},
	} {
		path := archive(t, func(members map[string][]byte) { members[c.member+".npy"] = c.content })
		_, err := loaders.File{Path: path}.Load(t.Context())
		kit.WantError(t, err, path, c.want)
	}
}

func TestSourcesAreParsedStrictly(t *testing.T) {
	if source := kit.Must(loaders.Parse("Cora-ML", false)); source != loaders.CoraML {
		t.Errorf("got %v", source)
	}
	for text, want := range map[string]string{
		"coora": "neither a file", "cora:nodes=5": "no options", "synthetic:size=5": `no option "size"`,
		"synthetic:nodes=1e12": "must be in", "synthetic:kind=text": "one of binary, real, none",
	} {
		_, err := loaders.Parse(text, false)
		kit.WantError(t, err, want)
	}
}

func TestSyntheticFollowsItsOptions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := loaders.Synthetic{
			Nodes: rapid.IntRange(80, 200).Draw(t, "nodes"), Edges: rapid.IntRange(1, 300).Draw(t, "edges"),
			Classes: rapid.IntRange(2, 4).Draw(t, "classes"), Homophily: new(rapid.Float64Range(0, 1).Draw(t, "homophily")),
			Kind: rapid.SampledFrom([]string{"binary", "real", "none"}).Draw(t, "kind"), Seed: rapid.Int().Draw(t, "seed"),
		}
		d := kit.Must(s.Load(context.Background()))
		switch {
		case d.Validate() != nil || !d.Generated || d.Graph.NumNodes() != s.Nodes || d.Graph.NumEdges() != s.Edges:
			t.Fatalf("got %d nodes and %d edges: %v", d.Graph.NumNodes(), d.Graph.NumEdges(), d.Validate())
		case math.Abs(d.Homophily()-*s.Homophily) > 0.5001/float64(s.Edges) || d.Graph.FeatureKind() != graphs.FeatureKind(s.Kind):
			t.Fatalf("got homophily %v and %s features", d.Homophily(), d.Graph.FeatureKind())
		case kit.Must(s.Load(context.Background())).Hash() != d.Hash():
			t.Fatal("it does not repeat")
		}
	})
	_, err := loaders.Synthetic{Nodes: 30, Edges: 400}.Load(t.Context())
	kit.WantError(t, err, "too many")
}

func TestTheDefaultSyntheticGraphIsAboutAsHardAsCora(t *testing.T) {
	data := kit.Must(loaders.Synthetic{}.Load(t.Context()))
	accuracy := func(model gnn.Model) float64 {
		runs := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))
		return kit.Must(kit.Go().Predict(data.Graph, runs...))[0].Score(data.Labelled(data.Split.Test)).Accuracy
	}
	if gcn, mlp := accuracy(gnn.GCN{}), accuracy(gnn.MLP{}); gcn < 0.78 || gcn > 0.88 || mlp < 0.55 || mlp > 0.7 {
		t.Errorf("a GCN scores %v and an MLP %v", gcn, mlp)
	}
	highest := 0
	for node := range data.Graph.NumNodes() {
		highest = max(highest, data.Graph.Degree(node))
	}
	if highest < 50 {
		t.Errorf("the highest degree is only %d", highest)
	}
}
