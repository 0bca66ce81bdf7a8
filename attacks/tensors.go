package attacks

import (
	"math/bits"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// These helpers panic as GoMLX does, and Run turns that into an error.

// upload puts values on the backend, padded with zeros to the dimensions.
func upload[T int32 | float32](b *gnn.Backend, values []T, dims ...int) *tensors.Tensor {
	t, err := tensors.FromShapeForBackend(b.Engine(), 0, shapes.Make(dtypes.FromGenericsType[T](), dims...))
	if err != nil {
		panic(err)
	}
	tensors.MustMutableFlatData(t, func(dst []T) { clear(dst[copy(dst, values):]) })
	return t
}

// uploadEntries returns the rows, columns and values of a list, padded to a power of two so that few shapes occur.
func uploadEntries(b *gnn.Backend, entries []graphs.Entry, least int) []*tensors.Tensor {
	var rows, cols []int32
	var values []float32
	for _, e := range entries {
		rows, cols, values = append(rows, e.Row), append(cols, e.Col), append(values, e.Value)
	}
	size := padded(len(entries), least)
	return []*tensors.Tensor{upload(b, rows, size, 1), upload(b, cols, size, 1), upload(b, values, size, 1)}
}

func padded(size, least int) int { return 1 << bits.Len(uint(max(size, least)-1)) }

// addEntries returns y + M·x, for a matrix M as uploadEntries gives it.
func addEntries(y *graph.Node, m []*graph.Node, x *graph.Node) *graph.Node {
	return graph.ScatterSum(y, m[0], graph.Mul(graph.Gather(x, m[1]), m[2]), false, false)
}

// call runs a computation on inputs that are kept, followed by inputs that it frees.
func call(exec *graph.Exec, kept []*tensors.Tensor, spent ...*tensors.Tensor) []*tensors.Tensor {
	defer free(spent)
	var args []any
	for _, input := range slices.Concat(kept, spent) {
		args = append(args, input)
	}
	return exec.MustCall(args...)
}

func free(list []*tensors.Tensor) {
	for _, t := range list {
		t.MustFinalizeAll()
	}
}

func gatherRows(x *graph.Node, rows []int) *graph.Node {
	indices := make([]int32, len(rows))
	for i, row := range rows {
		indices[i] = int32(row)
	}
	return sparse.Rows(x, indices)
}

// outer returns a·bᵀ, and inner aᵀ·b.
func outer(a, b *graph.Node) *graph.Node { return graph.DotGeneral(a, []int{1}, nil, b, []int{1}, nil) }
func inner(a, b *graph.Node) *graph.Node { return graph.DotGeneral(a, []int{0}, nil, b, []int{0}, nil) }

// multiplier returns the function x → m·x, sparse unless m is full enough for a dense product to win.
func multiplier(m *graphs.Matrix) func(x *graph.Node) *graph.Node {
	if float64(m.NonZeros()) > 0.06*float64(m.Rows())*float64(m.Cols()) {
		return func(x *graph.Node) *graph.Node {
			return graph.MatMul(sparse.Constant(x.Graph(), m.Dense(), m.Rows(), m.Cols()), x)
		}
	}
	var rows, cols []int32
	var values []float32
	for e := range m.All() {
		rows, cols, values = append(rows, e.Row), append(cols, e.Col), append(values, e.Value)
	}
	pattern := sparse.NewPattern(m.Rows(), m.Cols(), rows, cols, values)
	return func(x *graph.Node) *graph.Node {
		return graph.Reshape(sparse.Product(pattern, nil, graph.InsertAxes(x, 1)), m.Rows(), -1)
	}
}
