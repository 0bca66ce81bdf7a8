package graphs_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

const overlapRows, overlapCols = 12, 700

func randomValues(seed int, density float64, binary bool) []float32 {
	rng, values := random.Stream(seed, "matrix"), make([]float32, overlapRows*overlapCols)
	for k := range random.Each(rng, int64(len(values)), density) {
		if values[k] = 1; !binary {
			values[k] = float32(rng.NormFloat64())
		}
	}
	// A shared first column keeps the sparsest rows from having nothing in common.
	for i := range overlapRows {
		values[i*overlapCols] = 1
	}
	return values
}

// The densities reach the merge, the bit sets and the full rows.
func TestSimilaritiesEqualThoseOfDenseRows(t *testing.T) {
	for _, density := range []float64{0.003, 0.3, 1} {
		for _, binary := range []bool{true, false} {
			values := randomValues(0, density, binary)
			m := kit.Must(graphs.DenseMatrix(overlapRows, overlapCols, values))
			for _, pair := range kit.AllPairs(overlapRows) {
				i, j := int(pair.U), int(pair.V)
				var dot, xx, yy, shared, union float64
				for k := range overlapCols {
					x, y := float64(values[i*overlapCols+k]), float64(values[j*overlapCols+k])
					dot, xx, yy = dot+x*y, xx+x*x, yy+y*y
					shared, union = shared+math.Ceil(min(1, math.Abs(x*y))), union+math.Ceil(min(1, math.Abs(x)+math.Abs(y)))
				}
				got, want := [3]float64{m.Dot(i, j), m.Jaccard(i, j), m.Cosine(i, j)}, [3]float64{dot, shared / union, dot / math.Sqrt(xx*yy)}
				if got != want {
					t.Fatalf("density %v, binary %v, rows %d and %d: got %v, want %v", density, binary, i, j, got, want)
				}
			}
		}
	}
}

func TestPlusAndMinusEqualThoseOfDenseRows(t *testing.T) {
	x, y := randomValues(0, 0.3, false), randomValues(1, 0.3, true)
	a, b := kit.Must(graphs.DenseMatrix(overlapRows, overlapCols, x)), kit.Must(graphs.DenseMatrix(overlapRows, overlapCols, y))
	sum, difference := slices.Clone(x), slices.Clone(x)
	for k, v := range y {
		sum[k], difference[k] = sum[k]+v, difference[k]-v
	}
	if !kit.Must(a.Plus(b.Entries())).Equal(kit.Must(graphs.DenseMatrix(overlapRows, overlapCols, sum))) {
		t.Error("the sum is wrong")
	}
	if !slices.Equal(kit.Must(a.Minus(b)), kit.Must(graphs.DenseMatrix(overlapRows, overlapCols, difference)).Entries()) {
		t.Error("the difference is wrong")
	}
	_, err := graphs.DenseMatrix(2, 2, []float32{0, 1, float32(math.Inf(1)), 0})
	kit.WantError(t, err, "(1, 0)", "not a finite number")
}
