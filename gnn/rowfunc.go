package gnn

import (
	"math"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/internal/random"
)

// A rowFunc is a user's function of [rows, width] nodes.
type rowFunc func(x []*graph.Node) *graph.Node

// overReplicas applies the function to [rows, replicas, width] nodes, folding the replicas into the rows.
func (fn rowFunc) overReplicas(x []*graph.Node) *graph.Node {
	rows, replicas := 1, 1
	for _, node := range x {
		rows, replicas = max(rows, node.Shape().Dim(0)), max(replicas, node.Shape().Dim(1))
	}
	flat := make([]*graph.Node, len(x))
	for i, node := range x {
		flat[i] = graph.Reshape(graph.BroadcastToDims(node, rows, replicas, node.Shape().Dim(2)), rows*replicas, -1)
	}
	return graph.Reshape(fn(flat), rows, replicas, -1)
}

// outputWidth tries the function on a few rows. It fails if changing the others changes the middle
// one, since such a function would mix seeds and see only part of the graph.
func (fn rowFunc) outputWidth(values ...Value) int {
	const rows, middle = 5, 2
	backend, err := OpenBackend("go")
	must(err)
	g := graph.NewGraph(backend.engine, "row check")
	defer g.Finalize()
	inputs := make([]*graph.Node, len(values))
	for i, v := range values {
		inputs[i] = graph.Parameter(g, g.UniqueName("x"), shapes.Make(dtypes.Float32, rows, v.Width()))
	}
	output := fn(inputs)
	if output.Rank() == 0 || output.Rank() > 2 || output.Shape().Dim(0) != rows || output.DType() != dtypes.Float32 {
		failf("a function of rows must turn [rows, width] into float32 [rows, any width], not %s into %s", inputs[0].Shape(), output.Shape())
	}
	width := output.Shape().Size() / rows
	must(g.Compile(output))

	middleRow := func(trial int) []float32 {
		same, others := random.Stream(0, "middle row"), random.Stream(trial, "other rows")
		args := make([]any, len(values))
		for i, v := range values {
			data := make([]float32, rows*v.Width())
			for k := range data {
				if data[k] = 2 * others.Float32(); k/v.Width() == middle {
					data[k] = 0.5 + same.Float32()
				}
			}
			args[i] = tensors.FromFlatDataAndDimensions(data, rows, v.Width())
		}
		return take[float32](g.Run(args...)[0])[middle*width : (middle+1)*width]
	}
	if !slices.EqualFunc(middleRow(0), middleRow(1), func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
		failf("a function of rows mixes them: work along the last axis (-1) only, and use an Operator to combine nodes")
	}
	return width
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// take copies a tensor's values and frees it.
func take[T float32 | int32](t *tensors.Tensor) []T {
	defer t.MustFinalizeAll()
	return tensors.MustCopyFlatData[T](t)
}
