package loaders_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// square is a cycle of four nodes, whose ids are not their rows.
func square() *graphs.Dataset {
	g := kit.Must(graphs.New(4, []graphs.Edge{{U: 0, V: 1}, {U: 1, V: 2}, {U: 2, V: 3}, {U: 0, V: 3}}, graphs.Diagonal(4, 1)))
	return &graphs.Dataset{
		Name: "square", Graph: g, Labels: []int{0, 1, 0, 1}, ClassNames: []string{"a", "b"}, NodeIDs: []string{"7", "007", "=x,y", "é"},
		Split: graphs.Split{Train: []int{0}, Test: []int{1, 2, 3}},
	}
}

func squareAttack() graphs.Perturbation {
	return graphs.Perturbation{Flips: []graphs.Edge{{U: 0, V: 1}, {U: 0, V: 2}}, Targets: []int{3, 2}, Origin: square().Origin(5)}
}

// The samples must open in every later version.
func TestPerturbationsOfFormat1OpenAndRoundTrip(t *testing.T) {
	for name, features := range map[string][]graphs.Entry{"perturbation-1.csv": nil, "perturbation-1.npz": {{Row: 1, Col: 1, Value: -1}, {Row: 2, Col: 0, Value: 0.5}}} {
		want, written := squareAttack(), filepath.Join(t.TempDir(), name)
		want.Features = features
		kit.Must(0, loaders.WritePerturbation(written, square(), want))
		for _, path := range []string{written, kit.Testdata("formats", name)} {
			got := kit.Must(loaders.ReadPerturbation(path, square()))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v", path, got)
			}
			other := square()
			other.Split = graphs.Split{Train: []int{1}, Test: []int{0, 2, 3}}
			_, err := other.Perturbed(kit.Must(loaders.ReadPerturbation(path, other)))
			kit.WantError(t, err, "another split")
			other.Graph = kit.Must(other.Graph.Apply(graphs.Perturbation{Flips: []graphs.Edge{{U: 1, V: 3}}}))
			_, err = loaders.ReadPerturbation(path, other)
			kit.WantError(t, err, "another graph")
		}
	}
}

func read(t *testing.T, name string, content []byte) (graphs.Perturbation, error) {
	path := filepath.Join(t.TempDir(), name)
	kit.Must(0, os.WriteFile(path, content, 0o644))
	return loaders.ReadPerturbation(path, square())
}

func TestFlipsAreReadAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"source,target\n7,007\n7,\"=x,y\"",
		"source,target\n7.0,007\n7.00e+00,\"=x,y\"",
		"\ufeffMy flips\r\n\r\nSource;Target;Action;\r\n007;7;Remove;\r\n;;;\r\n7 ; =x,y;ADD\r\n",
		"note\ttarget\tsource\r\t007\t7\rwhy\t'=x,y\t7\r",
	} {
		if p, err := read(t, "flips.csv", []byte(text)); err != nil || !slices.Equal(p.Flips, squareAttack().Flips) {
			t.Errorf("%q: %v, %v", text, p.Flips, err)
		}
	}
	for text, want := range map[string]string{
		"7,007\n":                                  "no header names the columns source and target",
		"source,target\n7,1\n":                     `line 2: square has no node with the id "1"`,
		"source,target\n7,007\n\n007,7\n":          "line 4: it repeats the pair of line 2",
		"source,target\n7,7\n":                     "line 2: it is a self-loop",
		"source,target\n7,007,é\n":                 "line 2: it has 3 fields",
		"source,target\n7,\"007\n":                 "line 2",
		"source,target,action\n7,007,add\n":        "would remove an edge",
		"source,target,made_for\n7,é,gauntlet/2\n": "format 2",
	} {
		_, err := read(t, "flips.csv", []byte(text))
		kit.WantError(t, err, "flips.csv", want)
	}
}

func TestAFaultyAttackedGraphIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		rows, cols []int32
		size       int64
	}{
		"(1, 0) is 0":      {[]int32{0}, []int32{1}, 4},
		"(0, 1) is 2":      {[]int32{0, 0, 1, 1}, []int32{1, 1, 0, 0}, 4},
		"(2, 2) is 1":      {[]int32{2}, []int32{2}, 4},
		"and the other 5":  {[]int32{0, 1}, []int32{1, 0}, 5},
		"order of the nod": {[]int32{0, 2}, []int32{2, 0}, 4},
	} {
		count := len(c.rows)
		_, err := read(t, "graph.npz", kit.Must(npz.Encode(map[string][]byte{
			"row.npy": npz.Array(c.rows, count), "col.npy": npz.Array(c.cols, count),
			"data.npy": npz.Array(slices.Repeat([]float32{1}, count), count), "shape.npy": npz.Array([]int64{c.size, c.size}, 2),
		})))
		kit.WantError(t, err, want)
	}
}

func TestSciPyReadsOurGraphsAndWeReadItsOwn(t *testing.T) {
	python := os.Getenv("GAUNTLET_TEST_PYTHON")
	if python == "" {
		kit.Missing(t, "set GAUNTLET_TEST_PYTHON to a Python that has SciPy")
	}
	t.Chdir(t.TempDir())
	kit.Must(0, loaders.WritePerturbation("ours.npz", square(), squareAttack()))
	output, err := exec.Command(python, "-c", `
import scipy.sparse as sp
a = sp.load_npz("ours.npz")
print(a.format, a.toarray().astype(int).tolist())
for form, kind in ("csr", "float64"), ("csc", "bool"), ("coo", "int8"):
    sp.save_npz(form, a.asformat(form).astype(kind))`).CombinedOutput()
	if err != nil || strings.TrimSpace(string(output)) != "csr [[0, 0, 1, 1], [0, 0, 1, 0], [1, 1, 0, 1], [1, 0, 1, 0]]" {
		t.Fatalf("%v: %s", err, output)
	}
	for _, form := range []string{"csr", "csc", "coo"} {
		if got := kit.Must(loaders.ReadPerturbation(form+".npz", square())).Flips; !slices.Equal(got, squareAttack().Flips) {
			t.Errorf("%s: got %v", form, got)
		}
	}
}

func TestDeepRobustsAttackedGraphsLoad(t *testing.T) {
	cora := kit.Benchmark(t, loaders.Cora)
	path := filepath.Join(os.Getenv("GAUNTLET_DATA"), "prognn", "meta", "cora_meta_adj_0.1.npz")
	if added, removed := kit.Must(loaders.ReadPerturbation(path, cora)).Count(cora.Graph); added != 502 || removed != 4 {
		t.Errorf("added %d and removed %d", added, removed)
	}
}
