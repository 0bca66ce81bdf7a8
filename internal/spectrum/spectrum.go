package spectrum

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Largest returns the k eigenvalues of largest magnitude of a symmetric n×n matrix, with their
// eigenvectors as rows. It is block Lanczos with full reorthogonalisation, and finds up to eight copies of
// a repeated eigenvalue.
func Largest(n, k int, multiply func(x []float64) []float64) (values []float64, vectors *mat.Dense) {
	const tolerance = 1e-6
	k = min(k, n)
	rng, block := random.Stream(0, "eigenvectors"), min(k, 8)
	// basis is orthonormal, and projected[i][j] = basis[j]·A·basis[i] for j ≤ i.
	var basis, images, projected [][]float64
	for size := min(n, 4*k+16); ; size = min(n, size*3/2) {
		for len(basis) < size {
			next := make([]float64, n)
			if len(basis) >= block {
				copy(next, images[len(basis)-block])
			}
			for !orthonormalise(next, basis) { // At the start, and whenever the space has closed on itself.
				for i := range next {
					next[i] = rng.NormFloat64()
				}
			}
			basis, images = append(basis, next), append(images, multiply(next))
			row := make([]float64, len(basis))
			for j, earlier := range basis {
				row[j] = floats.Dot(earlier, images[len(images)-1])
			}
			projected = append(projected, row)
		}
		values, weights := ritz(projected, k)
		vectors, worst := mat.NewDense(k, n, nil), 0.0
		for i, value := range values {
			vector := vectors.RawRowView(i)
			for j, direction := range basis {
				floats.AddScaled(vector, weights[i][j], direction)
			}
			residual := multiply(vector)
			floats.AddScaled(residual, -value, vector)
			worst = max(worst, floats.Norm(residual, 2))
		}
		if size == n || worst <= tolerance*math.Abs(values[0]) {
			return values, vectors
		}
	}
}

// orthonormalise reports false if nothing of v lies outside the basis. The second pass removes what rounding left.
func orthonormalise(v []float64, basis [][]float64) bool {
	before := math.Sqrt(floats.Dot(v, v))
	for range 2 {
		for _, direction := range basis {
			floats.AddScaled(v, -floats.Dot(v, direction), direction)
		}
	}
	length := math.Sqrt(floats.Dot(v, v))
	floats.Scale(1/length, v)
	return length > 1e-8*before
}

func ritz(lower [][]float64, k int) (values []float64, weights [][]float64) {
	small, order := mat.NewSymDense(len(lower), nil), make([]int, len(lower))
	for i, row := range lower {
		order[i] = i
		for j, value := range row {
			small.SetSym(i, j, value)
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(small, true)
	eigen.VectorsTo(&vectors)
	all := eigen.Values(nil)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(all[b]), math.Abs(all[a])) })
	for _, i := range order[:k] {
		values, weights = append(values, all[i]), append(weights, mat.Col(nil, i, &vectors))
	}
	return values, weights
}

// Times returns the function x → m·x.
func Times(m *graphs.Matrix) func(x []float64) []float64 {
	return func(x []float64) []float64 {
		y := make([]float64, m.Rows())
		for e := range m.All() {
			y[e.Row] += float64(e.Value) * x[e.Col]
		}
		return y
	}
}

// Norm returns a matrix's largest singular value.
func Norm(m *graphs.Matrix) float64 {
	values, _ := Largest(m.Cols(), 1, func(x []float64) []float64 {
		y, back := Times(m)(x), make([]float64, m.Cols())
		for e := range m.All() {
			back[e.Col] += float64(e.Value) * y[e.Row]
		}
		return back
	})
	return math.Sqrt(math.Abs(values[0]))
}
