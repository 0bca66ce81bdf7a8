package sparse_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/sparse"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func normals(rng *rand.Rand, count int) (values []float32) {
	for range count {
		values = append(values, float32(rng.NormFloat64()))
	}
	return values
}

// Row r has r entries, which gives an empty row, repeated positions, and enough lengths to be split.
func TestProductAndItsGradientsAgreeWithLoops(t *testing.T) {
	const rows, cols, replicas, width = 100, 40, 2, 3
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func(count int) []float32 { return normals(rng, count) }
	var row, col []int32
	for r := range int32(rows) {
		for range r {
			row, col = append(row, r), append(col, rng.Int32N(cols))
		}
	}
	values, weights, x, adjoint := draw(len(row)), draw(len(row)*replicas), draw(cols*replicas*width), draw(rows*replicas*width)
	want := [][]float32{make([]float32, len(adjoint)), make([]float32, len(weights)), make([]float32, len(x))}
	for e := range row {
		for k := range replicas * width {
			i, w, j := int(row[e])*replicas*width+k, e*replicas+k/width, int(col[e])*replicas*width+k
			want[0][i] += values[e] * weights[w] * x[j]
			want[1][w] += values[e] * adjoint[i] * x[j]
			want[2][j] += values[e] * weights[w] * adjoint[i]
		}
	}
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		outputs := graph.MustNewExec(b.Engine(), func(weights, x *graph.Node) []*graph.Node {
			y := sparse.Product(sparse.NewPattern(rows, cols, row, col, values), weights, x)
			loss := graph.ReduceAllSum(graph.Mul(y, sparse.Constant(x.Graph(), adjoint, rows, replicas, width)))
			return append([]*graph.Node{y}, autodiff.Gradient(loss, weights, x)...)
		}).MustCall(tensors.FromFlatDataAndDimensions(weights, len(row), replicas, 1), tensors.FromFlatDataAndDimensions(x, cols, replicas, width))
		for i, name := range []string{"product", "gradient of the weights", "gradient of x"} {
			kit.Close(t, name, tensors.MustCopyFlatData[float32](outputs[i]), want[i], 1e-5)
		}
	})
}

// The loss Σy + 10·Σx also reads x, which must not reach the gradient of y, even where y equals x.
func TestProductsWithAtMostOneEntryInARow(t *testing.T) {
	for name, c := range map[string]struct {
		pattern     *sparse.Pattern
		y, gradient []float32
	}{
		"identity":    {sparse.Selection([]int32{0, 1}, 2), []float32{3, 5}, []float32{11, 11}},
		"swap":        {sparse.Selection([]int32{1, 0}, 2), []float32{5, 3}, []float32{11, 11}},
		"first row":   {sparse.Selection([]int32{0}, 2), []float32{3}, []float32{11, 10}},
		"empty row":   {sparse.NewPattern(2, 2, []int32{0}, []int32{0}, nil), []float32{3, 0}, []float32{11, 10}},
		"with values": {sparse.NewPattern(2, 2, []int32{0, 1}, []int32{0, 1}, []float32{1, 2}), []float32{3, 10}, []float32{11, 12}},
	} {
		kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
			outputs := graph.MustNewExec(b.Engine(), func(x *graph.Node) []*graph.Node {
				y := sparse.Product(c.pattern, nil, x)
				loss := graph.Add(graph.ReduceAllSum(y), graph.MulScalar(graph.ReduceAllSum(x), 10))
				return append([]*graph.Node{y}, autodiff.Gradient(loss, x, y)...)
			}).MustCall(tensors.FromFlatDataAndDimensions([]float32{3, 5}, 2, 1, 1))
			for i, want := range [][]float32{c.y, c.gradient, slices.Repeat([]float32{1}, len(c.y))} {
				kit.Close(t, name, tensors.MustCopyFlatData[float32](outputs[i]), want, 1e-6)
			}
		})
	}
}
