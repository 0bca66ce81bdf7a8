package gnn

import (
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
)

// ofAllRows records a function that needs every row of its inputs, and gives every row of its result.
func ofAllRows(op string, size, width int, fn func(b *builder, x []*graph.Node) *graph.Node, values ...Value) Value {
	var inputs []*term
	var reads [][]int32
	for _, v := range values {
		inputs, reads = append(inputs, v.term), append(reads, allRows(v.Rows()))
	}
	return Value{inputs[0].tape.record(termKey{op: op, a: inputs[0]}, term{
		size: size, width: width, inputs: inputs, whole: true,
		reads: func([]int32) [][]int32 { return slices.Clone(reads) },
		build: func(b *builder, _ []int32) *graph.Node {
			nodes := make([]*graph.Node, len(inputs))
			for i, input := range inputs {
				nodes[i] = b.node(input)
			}
			return fn(b, nodes)
		},
	})}
}

// Transposed returns vᵀ.
func (v Value) Transposed() Value {
	return ofAllRows("transpose", v.Width(), v.Rows(), func(_ *builder, x []*graph.Node) *graph.Node { return graph.Transpose(x[0], 0, 2) }, v)
}

// ColumnMaxima returns one row with the largest entry of each column.
func (v Value) ColumnMaxima() Value {
	return ofAllRows("maxima", 1, v.Width(), func(_ *builder, x []*graph.Node) *graph.Node { return graph.ReduceAndKeep(x[0], graph.ReduceMax, 0) }, v)
}

// Gradient returns the derivative of the sum of v's entries with respect to a value that v was
// computed from. It can be differentiated in turn.
func (v Value) Gradient(of Value) Value {
	of.term.watched = true
	return ofAllRows("", of.Rows(), of.Width(), func(_ *builder, x []*graph.Node) *graph.Node {
		return autodiff.Gradient(graph.ReduceAllSum(x[0]), x[1])[0]
	}, v, of)
}
