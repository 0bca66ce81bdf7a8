package robust

import (
	"math"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/spectrum"
)

// A diffusion is the gnn.Transform that keeps the k largest entries of each row of Π = α(I − (1−α)Â)⁻¹.
type diffusion struct {
	teleport float64
	k        int
}

var diffusions memo[*graphs.Matrix]

// solveBlock is how many columns are solved for at a time, which keeps the memory linear in the nodes.
const solveBlock = 128

func (d diffusion) Apply(looped *graphs.Matrix) *graphs.Matrix {
	return diffusions.get(looped, d, func() *graphs.Matrix {
		requireSymmetric(looped)
		n := looped.Rows()
		rows := make([][]graphs.Entry, n)
		d.solve(looped, 1e-7, func(first, count int, x []float32, factor float32) {
			for c := range count {
				x[(first+c)*solveBlock+c] += factor
			}
		}, func(first, count int, x []float32) {
			for c := range count {
				rows[first+c] = strongest(first+c, n, d.k, func(j int) float32 { return x[j*solveBlock+c] })
			}
		})
		return must(graphs.NewMatrix(n, n, slices.Concat(rows...)))
	})
}

// Pullback goes through the kept entries only. With G their adjoint and d the row sums of the matrix m,
//
//	M = ∂L/∂Â = (1−α)/α · Π·G·Π,  ∂L/∂mᵢⱼ = Mᵢⱼ/√(dᵢdⱼ) − Σₗ (Mᵢₗ + Mₗᵢ)·Âᵢₗ/(2dᵢ).
func (d diffusion) Pullback(looped, adjoint *graphs.Matrix) gnn.Tensor {
	const tolerance = 1e-3
	n := looped.Rows()
	m := gnn.Tensor{Rows: n, Cols: n, Values: make([]float32, n*n)}
	d.solve(looped, tolerance, func(first, count int, x []float32, factor float32) {
		for c := range count {
			cols, values := adjoint.Row(first + c)
			for k, j := range cols {
				x[int(j)*solveBlock+c] += factor * values[k] * float32((1-d.teleport)/d.teleport)
			}
		}
	}, func(first, count int, x []float32) { // The columns of Π·Gᵀ are the rows of G·Π.
		for c := range count {
			blas32.Copy(blas32.Vector{N: n, Inc: solveBlock, Data: x[c:]}, vector(m.Row(first+c)))
		}
	})
	d.solve(looped, tolerance, func(first, count int, x []float32, factor float32) {
		for i := range n {
			blas32.Axpy(factor, vector(m.Row(i)[first:first+count]), vector(x[i*solveBlock:][:count]))
		}
	}, func(first, count int, x []float32) {
		for i := range n {
			copy(m.Row(i)[first:first+count], x[i*solveBlock:])
		}
	})

	degrees, throughDegree, scales := rowSums(looped), make([]float32, n), make([]float32, n)
	for e := range scaledByDegrees(looped).All() {
		throughDegree[e.Row] += (m.Row(int(e.Row))[e.Col] + m.Row(int(e.Col))[e.Row]) * e.Value / float32(2*degrees[e.Row])
	}
	for i, degree := range degrees {
		scales[i] = float32(1 / math.Sqrt(degree))
	}
	for i := range n {
		row := m.Row(i)
		for j, scale := range scales {
			row[j] = row[j]*scales[i]*scale - throughDegree[i]
		}
	}
	return m
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}

// solve finds Π·B for an n×n matrix B by Chebyshev iteration, count columns at a time from first on, held
// as n×solveBlock. addColumns adds a multiple of B's columns to x, and done gets the solution's.
func (d diffusion) solve(looped *graphs.Matrix, tolerance float64,
	addColumns func(first, count int, x []float32, factor float32), done func(first, count int, x []float32),
) {
	n, damping, transition := looped.Rows(), 1-d.teleport, scaledByDegrees(looped)
	// The error shrinks by this factor at each step.
	shrink := damping / (1 + math.Sqrt(1-damping*damping))
	steps := int(math.Ceil(math.Log(tolerance)/math.Log(max(tolerance, shrink)))) + 1

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < n; first += solveBlock {
		group.Go(func() error {
			current, before := make([]float32, n*solveBlock), make([]float32, n*solveBlock)
			row := func(values []float32, i int32) blas32.Vector { return vector(values[int(i)*solveBlock:][:solveBlock]) }
			omega, count := 1.0, min(solveBlock, n-first)
			for step := range steps { // before ← ω·((1−α)Â·current + αB) + (1−ω)·before
				blas32.Axpy(float32(-omega), vector(before), vector(before)) // Scal has no assembly.
				for e := range transition.All() {
					blas32.Axpy(float32(omega*damping)*e.Value, row(current, e.Col), row(before, e.Row))
				}
				addColumns(first, count, before, float32(omega*d.teleport))
				if step == 0 {
					omega = 2
				}
				current, before, omega = before, current, 1/(1-damping*damping*omega/4)
			}
			done(first, count, current)
			return nil
		})
	}
	_ = group.Wait() // None of them fails.
}

func rowSums(m *graphs.Matrix) []float64 {
	return spectrum.Times(m)(slices.Repeat([]float64{1}, m.Cols()))
}

// scaledByDegrees returns D^-½·m·D^-½, with D the row sums.
func scaledByDegrees(m *graphs.Matrix) *graphs.Matrix {
	degrees, entries := rowSums(m), m.Entries()
	for i, e := range entries {
		entries[i].Value /= float32(math.Sqrt(degrees[e.Row] * degrees[e.Col]))
	}
	return must(graphs.NewMatrix(m.Rows(), m.Cols(), entries))
}

// strongest returns a row's k largest positive entries, the lower column first among equals.
func strongest(row, n, k int, value func(col int) float32) (kept []graphs.Entry) {
	for col := range n {
		if v := value(col); v > 0 && (len(kept) < k || v > kept[k-1].Value) {
			place := sort.Search(len(kept), func(i int) bool { return kept[i].Value < v })
			kept = slices.Insert(kept[:min(len(kept), k-1)], place, graphs.Entry{Row: int32(row), Col: int32(col), Value: v})
		}
	}
	return kept
}
