package spectrum_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/spectrum"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// Sparse random graphs have many repeated eigenvalues.
func TestLargestAgreesWithADenseSolver(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, k := rapid.IntRange(2, 90).Draw(t, "nodes"), rapid.IntRange(1, 8).Draw(t, "k")
		a := kit.Must(graphs.New(n, rapid.SliceOfN(rapid.SampledFrom(kit.AllPairs(n)), 0, 200).Draw(t, "edges"), nil)).Adjacency()
		dense := mat.NewSymDense(n, nil)
		for e := range a.All() {
			dense.SetSym(int(e.Row), int(e.Col), 1)
		}
		var eigen mat.EigenSym
		eigen.Factorize(dense, false)
		got, _ := spectrum.Largest(n, k, spectrum.Times(a))
		want := slices.SortedFunc(slices.Values(eigen.Values(nil)), func(a, b float64) int { return cmp.Compare(math.Abs(b), math.Abs(a)) })[:min(k, n)]
		for i := range want {
			got[i], want[i] = math.Abs(got[i]), math.Abs(want[i])
		}
		kit.Close(t, "magnitudes", append(got, spectrum.Norm(a)), append(want, want[0]), 1e-6)
	})
}
