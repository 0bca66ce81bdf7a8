package sparse_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/internal/sparse"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

type host struct {
	graph *graph.Graph
	feeds []func() any
}

func (h *host) Ints(list *[]int32, size int) *graph.Node     { return input(h, list, size) }
func (h *host) Floats(list *[]float32, size int) *graph.Node { return input(h, list, size) }

func input[T int32 | float32](h *host, list *[]T, size int) *graph.Node {
	h.feeds = append(h.feeds, func() any {
		return tensors.FromFlatDataAndDimensions(slices.Concat(*list, make([]T, size-len(*list))), size, 1)
	})
	return graph.Parameter(h.graph, h.graph.UniqueName("list"), shapes.Make(dtypes.FromGenericsType[T](), size, 1))
}

// The lists grow, change their skew and then stay short, so that they tile, spill, overflow and shrink. Some hold only ones.
// Whatever the shapes, each sum must be that of a loop over the entries, to the last bit.
func TestAChangingListAndItsGradientsEqualLoops(t *testing.T) {
	const rows, cols, width = 300, 200, 3
	rng := rand.New(rand.NewPCG(1, 1))
	x, y, adjoint := normals(rng, cols*width), normals(rng, rows*width), normals(rng, rows*width)
	for _, tiled := range []bool{true, false} {
		list, h, builds := sparse.NewList(rows, cols, tiled), (*host)(nil), 0
		counts := slices.Concat([]int{0, 20, 2000, 2000, 2100, 1500, 30000, 30000, 29000}, slices.Repeat([]int{400}, 50))
		for step, count := range counts {
			row, col, values := make([]int32, count), make([]int32, count), normals(rng, count)
			if step == 2 || step == 3 || step == 6 {
				values = slices.Repeat([]float32{1}, count)
			}
			want := [][]float32{slices.Clone(y), make([]float32, len(x)), adjoint}
			for e := range count {
				row[e], col[e] = rng.Int32N(1+rng.Int32N(rows-int32(step%2)*50)), rng.Int32N(cols)
				for k := range width {
					i, j := int(row[e])*width+k, int(col[e])*width+k
					want[0][i] += float32(values[e] * x[j])
					want[1][j] += float32(values[e] * adjoint[i])
				}
			}
			if list.Set(row, col, values) {
				list.Plan()
				h, builds = &host{graph: graph.NewGraph(kit.Go().Engine(), "list")}, builds+1
				xs, ys := graph.Reshape(h.Floats(&x, len(x)), cols, width), graph.Reshape(h.Floats(&y, len(y)), rows, width)
				sum := list.AddProduct(h, ys, xs)
				loss := graph.ReduceAllSum(graph.Mul(sum, sparse.Constant(h.graph, adjoint, rows, width)))
				kit.Must(0, h.graph.Compile(append([]*graph.Node{sum}, autodiff.Gradient(loss, xs, ys)...)...))
			}
			var inputs []any
			for _, feed := range h.feeds {
				inputs = append(inputs, feed())
			}
			for i, output := range h.graph.Run(inputs...) {
				if !slices.Equal(tensors.MustCopyFlatData[float32](output), want[i]) {
					t.Fatalf("tiled %v, step %d: output %d differs", tiled, step, i)
				}
			}
		}
		if last := h.feeds[2]().(*tensors.Tensor).Size(); builds > 8 || tiled && last > 1000 {
			t.Errorf("tiled %v: built %d times, and left room to spill %d", tiled, builds, last)
		}
	}
}
