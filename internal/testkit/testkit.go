package testkit

import (
	"context"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "pgregory.net/rapid" // Defines the flags.

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
)

// Property tests are seeded. To explore, pass -rapid.seed=0 and a larger -rapid.checks.
func init() {
	Must(0, flag.Set("rapid.seed", "1"))
	Must(0, flag.Set("rapid.nofailfile", "true"))
}

// Checks lowers the number of cases for a slow property test, unless the command line has raised it.
func Checks(t *testing.T, count int) {
	checks := flag.Lookup("rapid.checks")
	if checks.Value.String() == checks.DefValue {
		Must(0, checks.Value.Set(strconv.Itoa(count)))
		t.Cleanup(func() { Must(0, checks.Value.Set(checks.DefValue)) })
	}
}

// Must returns the value. It is for calls whose failure is not what a test is about.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WantError fails unless the error mentions every part.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error that mentions %q, got: %v", part, err)
		}
	}
}

// Missing skips a test that needs something which this machine lacks. In CI it fails instead.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Go returns the embedded backend.
func Go() *gnn.Backend { return Must(gnn.OpenBackend("go")) }

// EachBackend runs a test on the Go backend and on XLA: the plugin that GOMLX_BACKEND names, or else the CPU's.
func EachBackend(t *testing.T, test func(t *testing.T, b *gnn.Backend)) {
	t.Helper()
	xla := "xla:cpu"
	if named := os.Getenv("GOMLX_BACKEND"); strings.HasPrefix(named, "xla:") {
		xla = named
	}
	for _, name := range []string{"go", xla} {
		t.Run(name, func(t *testing.T) {
			backend, err := gnn.OpenBackend(name)
			if err != nil {
				Missing(t, err.Error())
			}
			test(t, backend)
		})
	}
}

// Benchmark loads real data, which tests never download.
func Benchmark(t testing.TB, b loaders.Benchmark) *graphs.Dataset {
	t.Helper()
	if os.Getenv("GAUNTLET_DATA") == "" || !b.IsLocal() {
		Missing(t, "set GAUNTLET_DATA to a folder that holds "+string(b))
	}
	return Must(b.Load(t.Context()))
}

// Small returns a generated graph of 120 nodes in three classes, with features of the given kind.
func Small(kind string, seed int) *graphs.Dataset {
	return Must(loaders.Synthetic{Nodes: 120, Edges: 300, Classes: 3, Features: 200, Kind: kind, Homophily: new(0.9), Seed: seed}.Load(context.Background()))
}

// Testdata returns the path of a file in the repository's testdata folder.
func Testdata(parts ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", "testdata"}, parts...)...)
}

// Golden reads the outputs of a reference implementation.
func Golden[T any](name string) (value T) {
	if err := json.Unmarshal(Must(os.ReadFile(Testdata("golden", name+".json"))), &value); err != nil {
		panic(err)
	}
	return value
}

// GoldenGraph returns the graph that the golden files were made on.
func GoldenGraph() *graphs.Dataset {
	file := Golden[struct {
		N, Classes               int
		Edges                    [][2]int
		Features                 [][]float32
		Labels, Train, Val, Test []int
	}]("graph")
	features := Must(graphs.DenseMatrix(file.N, len(file.Features[0]), slices.Concat(file.Features...)))
	return &graphs.Dataset{
		Name: "golden", Graph: Must(graphs.New(file.N, Edges(file.Edges), features)), Labels: file.Labels,
		ClassNames: make([]string, file.Classes), NodeIDs: make([]string, file.N),
		Split: graphs.Split{Train: file.Train, Validation: file.Val, Test: file.Test},
	}
}

// Edges converts a golden file's pairs.
func Edges(pairs [][2]int) (edges []graphs.Edge) {
	for _, pair := range pairs {
		edges = append(edges, graphs.Pair(pair[0], pair[1]))
	}
	return edges
}

// AllPairs lists every pair of n nodes.
func AllPairs(n int) (pairs []graphs.Edge) {
	for k := range graphs.Pairs(n) {
		pairs = append(pairs, graphs.NthPair(k))
	}
	return pairs
}

// AtPairs reads a golden matrix at the pairs.
func AtPairs(matrix [][]float32, pairs []graphs.Edge) (values []float32) {
	for _, pair := range pairs {
		values = append(values, matrix[pair.U][pair.V])
	}
	return values
}

// GoldenWeights holds W1, b1, W2, … as the golden files do.
type GoldenWeights struct {
	W1, W2, W3 [][]float32
	B1, B2, B3 []float32
}

// Named returns the weights of the layers with these names, in order. A missing bias is zero.
func (w GoldenWeights) Named(layers ...string) gnn.Weights {
	weights := gnn.Weights{}
	for i, layer := range layers {
		matrix, bias := Tensor([][][]float32{w.W1, w.W2, w.W3}[i]), [][]float32{w.B1, w.B2, w.B3}[i]
		if bias == nil {
			bias = make([]float32, matrix.Cols)
		}
		weights[layer+".weight"], weights[layer+".bias"] = matrix, Tensor([][]float32{bias})
	}
	return weights
}

// Tensor converts a golden matrix.
func Tensor(rows [][]float32) gnn.Tensor {
	return gnn.Tensor{Rows: len(rows), Cols: len(rows[0]), Values: slices.Concat(rows...)}
}

// Close fails unless the largest error is within the tolerance, as a share of the largest wanted magnitude.
func Close[G, W float32 | float64](t interface {
	Helper()
	Errorf(format string, args ...any)
}, what string, got []G, want []W, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("%s: got %d values, want %d", what, len(got), len(want))
		return
	}
	var worst, largest float64
	for i := range want {
		worst, largest = max(worst, math.Abs(float64(got[i])-float64(want[i]))), max(largest, math.Abs(float64(want[i])))
	}
	if !(worst <= tolerance*largest) {
		t.Errorf("%s: off by %.3g, where the largest value is %.3g and the tolerance %g", what, worst, largest, tolerance)
	}
}
