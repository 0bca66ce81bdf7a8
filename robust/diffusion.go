package robust

import (
	"math"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/spectrum"
)

// diffuse returns the k largest entries of each row of α(I − (1−α)Â)⁻¹, rescaled to sum to one.
// It solves for a block of rows at a time by Chebyshev iteration, so its memory is linear in the nodes.
func diffuse(looped *graphs.Matrix, teleport float64, k int) *graphs.Matrix {
	const block = 64
	requireSymmetric(looped)
	n, damping := looped.Rows(), 1-teleport
	transition := scaledByDegrees(looped)
	// The error shrinks by this factor at each step.
	steps := int(math.Ceil(math.Log(1e-7)/math.Log(max(1e-7, damping/(1+math.Sqrt(1-damping*damping)))))) + 1

	rows := make([][]graphs.Entry, n)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < n; first += block {
		group.Go(func() error {
			current, before := make([]float32, n*block), make([]float32, n*block)
			row := func(values []float32, i int32) blas32.Vector {
				return blas32.Vector{N: block, Inc: 1, Data: values[int(i)*block:]}
			}
			omega := 1.0
			for step := range steps { // before ← ω·((1−α)Â·current + αI) + (1−ω)·before
				blas32.Scal(float32(1-omega), blas32.Vector{N: len(before), Inc: 1, Data: before})
				for e := range transition.All() {
					blas32.Axpy(float32(omega*damping)*e.Value, row(current, e.Col), row(before, e.Row))
				}
				for node := first; node < min(n, first+block); node++ {
					before[node*block+node-first] += float32(omega * teleport)
				}
				if step == 0 {
					omega = 2
				}
				current, before, omega = before, current, 1/(1-damping*damping*omega/4)
			}
			for node := first; node < min(n, first+block); node++ {
				rows[node] = strongest(node, n, k, func(j int) float32 { return current[j*block+node-first] })
			}
			return nil
		})
	}
	_ = group.Wait() // None of them fails.
	return must(graphs.NewMatrix(n, n, slices.Concat(rows...)))
}

// scaledByDegrees returns D^-½·m·D^-½, with D the row sums.
func scaledByDegrees(m *graphs.Matrix) *graphs.Matrix {
	degrees, entries := spectrum.Times(m)(slices.Repeat([]float64{1}, m.Cols())), m.Entries()
	for i, e := range entries {
		entries[i].Value /= float32(math.Sqrt(degrees[e.Row] * degrees[e.Col]))
	}
	return must(graphs.NewMatrix(m.Rows(), m.Cols(), entries))
}

// strongest returns a row's k largest positive entries, the lower column first among equals, rescaled to sum to one.
func strongest(row, n, k int, value func(col int) float32) (kept []graphs.Entry) {
	for col := range n {
		if v := value(col); v > 0 && (len(kept) < k || v > kept[k-1].Value) {
			place := sort.Search(len(kept), func(i int) bool { return kept[i].Value < v })
			kept = slices.Insert(kept[:min(len(kept), k-1)], place, graphs.Entry{Row: int32(row), Col: int32(col), Value: v})
		}
	}
	var sum float32
	for _, e := range kept {
		sum += e.Value
	}
	for i := range kept {
		kept[i].Value /= sum
	}
	return kept
}
