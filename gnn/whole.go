package gnn

import (
	"slices"

	"github.com/gomlx/go-xla/compute/xla"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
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
	return ofAllRows("", of.Rows(), of.Width(), func(_ *builder, x []*graph.Node) *graph.Node {
		return autodiff.Gradient(graph.ReduceAllSum(x[0]), x[1])[0]
	}, v, of)
}

// aggregateFloats bounds the values that one call of an aggregation's function sees.
const aggregateFloats = 1 << 18

// Aggregate combines, for each row of m, the rows of x that its entries name, by any function. fn gets
// those rows as [nodes, k, width] and the entries as [nodes, k], padded with zero entries to the longest
// row's k, and returns [nodes, width]. The matrix is a constant: attacks do not see through it.
// Calls with the same name, matrix and value must have the same function, and are computed once.
func (p *Pass) Aggregate(name string, m *graphs.Matrix, x Value, fn func(neighbours, weights *graph.Node) *graph.Node) Value {
	k := 1
	for i := range m.Rows() {
		k = max(k, m.RowStart(i+1)-m.RowStart(i))
	}
	entriesOf := func(rows []int32) (cols []int32, values []float32) {
		for _, row := range rows {
			rowCols, rowValues := m.Row(int(row))
			cols = append(append(cols, rowCols...), slices.Repeat([]int32{row}, k-len(rowCols))...)
			values = append(append(values, rowValues...), make([]float32, k-len(rowCols))...)
		}
		return cols, values
	}
	return Value{p.tape.record(termKey{op: "aggregate " + name, a: x.term, matrix: p.tape.intern(m)}, term{
		size: m.Rows(), width: x.Width(), inputs: []*term{x.term},
		reads: func(rows []int32) [][]int32 {
			cols, _ := entriesOf(rows)
			return [][]int32{cols}
		},
		build: func(b *builder, rows []int32) *graph.Node {
			cols, values := entriesOf(rows)
			source, places := b.locate(x.term, cols)
			size := len(rows)
			if b.graph.Backend().Name() != xla.BackendName { // XLA tiles by itself.
				size = max(1, aggregateFloats/(k*x.Width()), len(rows)/64)
			}
			var replicas []*graph.Node
			for _, replica := range splitReplicas(source) {
				var parts []*graph.Node
				for from := 0; from < len(rows); from += size {
					count := min(size, len(rows)-from)
					neighbours := graph.Gather(replica, sparse.Constant(b.graph, places[from*k:(from+count)*k], count, k, 1))
					parts = append(parts, fn(neighbours, sparse.Constant(b.graph, values[from*k:(from+count)*k], count, k)))
				}
				replicas = append(replicas, graph.Concatenate(parts, 0))
			}
			return graph.Stack(replicas, 1)
		},
	})}
}
