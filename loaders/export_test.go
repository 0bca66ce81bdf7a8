package loaders_test

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestNumPyReadsWhatWeExportAndWeReadItsOwn(t *testing.T) {
	data := kit.Must(tables.load(t, ""))
	t.Chdir(t.TempDir())
	kit.Must(0, cmp.Or(loaders.Export("pyg.npz", data, loaders.PyG), loaders.Export("deep.npz", data, loaders.DeepRobust)))
	got := python(t, `
import numpy as np, scipy.io, scipy.sparse as sp
p, d = dict(np.load("pyg.npz")), np.load("deep.npz")
csr = lambda k: sp.csr_matrix((d[k + "data"], d[k + "indices"], d[k + "indptr"]), shape=d[k + "shape"])
assert (csr("attr_").toarray() == p["x"]).all() and (np.array(csr("adj_").nonzero()) == p["edge_index"]).all() and (d["labels"] == p["y"]).all()
print(ascii([p[k].tolist() for k in "x edge_index y val_mask node_names class_names".split()]), d["idx_test"], p["edge_index"].dtype)
np.savez("folds.npz", **p | {k: np.c_[~p[k], p[k]] for k in ("train_mask", "val_mask", "test_mask")})
scipy.io.mmwrite("scipy.mtx", csr("adj_"))
np.savetxt("floats.txt.bz2", [[1, 2]])
np.savez("numbered.npz", edges=[[0, 1]], node_names=[5, 3], class_names=np.array([None]))`)
	if got != `[[[0.5, 1.0], [0.0, -2.0], [1.25, 0.0], [0.0, 0.0]], [[0, 0, 1, 1, 2, 3], [1, 3, 0, 2, 1, 0]], [0, 1, 0, -1], [False, True, False, False], `+
		`['007', '7', '#go', 'x,y'], ['cat', 'd\xf6g']] [2] int64` {
		t.Error(got)
	}
	for file, want := range map[loaders.File]string{
		{Path: "folds.npz", Fold: 1}: pets, {Path: "numbered.npz"}: "5 3 5~3",
		{Path: "scipy.mtx"}: "1 2 3 4 1~2 1~4 2~3", {Path: "floats.txt.bz2"}: swap("a b a~b", "a", "1.000000000000000000e+00", "b", "2.000000000000000000e+00"),
		{Path: "folds.npz"}: "folds.npz: the splits overlap: node #go is in both train_mask and val_mask",
	} {
		if got := summary(file.Load(t.Context())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyIdsSurviveTablesExportsAndFlips(t *testing.T) {
	kit.Checks(t, 60)
	dir := t.TempDir()
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab07.,;\"'=@#-é漢😀\t\n ")), 1, 6, -1).Filter(func(s string) bool {
		return s == strings.TrimSpace(s) && !strings.HasPrefix(strings.TrimLeft(s, "#"), " ") // That would start a comment.
	})
	rapid.Check(t, func(rt *rapid.T) {
		ids := rapid.SliceOfNDistinct(name, 3, 6, rapid.ID).Draw(rt, "ids")
		separator := rapid.SampledFrom([]rune(",;\t")).Draw(rt, "separator")
		lists, nodes, edges := loaders.Lists{}, [][]string{{"id", "label", "f"}}, [][]string{{"source", "target"}}
		for i, id := range ids {
			class, value := fmt.Sprint(i%2, ids[0], i%2, "c"), rapid.Float32Range(-0.9, 0.9).Draw(rt, "value")
			lists.Nodes, nodes = append(lists.Nodes, loaders.Node{ID: id, Class: class, Features: []float32{value}}), append(nodes, []string{id, class, fmt.Sprintf("%.9e", value)})
			if i > 0 {
				lists.Edges, edges = append(lists.Edges, [2]string{id, ids[i-1]}), append(edges, []string{id, ids[i-1]})
			}
		}
		table := func(records [][]string) string {
			var text strings.Builder
			writer := csv.NewWriter(&text)
			writer.Comma = separator
			kit.Must(0, writer.WriteAll(records))
			return text.String()
		}
		files{"nodes.csv": table(nodes), "edges.csv": table(edges)}.write(dir)
		want := kit.Must(lists.Load(context.Background()))
		paths := []string{dir}
		for _, layout := range []loaders.Layout{loaders.PyG, loaders.DeepRobust} {
			paths = append(paths, filepath.Join(dir, string(layout)+".npz"))
			kit.Must(0, loaders.Export(paths[len(paths)-1], want, layout))
		}
		for _, path := range paths {
			got, err := loaders.File{Path: path}.Load(context.Background())
			if err != nil || got.Hash() != want.Hash() || !slices.Equal(got.NodeIDs, ids) || !slices.Equal(got.ClassNames, want.ClassNames) {
				rt.Fatalf("%s: %q", path, summary(got, err))
			}
		}
		flips, path := graphs.Perturbation{Flips: kit.AllPairs(len(ids)), Origin: want.Origin(0)}, filepath.Join(dir, "flips.csv")
		kit.Must(0, loaders.WritePerturbation(path, want, flips))
		if got, err := loaders.ReadPerturbation(path, want); err != nil || !slices.Equal(got.Flips, flips.Flips) {
			rt.Fatalf("the flips are %v: %v", got.Flips, err)
		}
	})
}
