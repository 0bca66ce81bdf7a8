package gnn

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
)

// A Value is a differentiable matrix inside Forward, most often with a row for each node.
// In arithmetic, a value of one row or one column is repeated to fit the other side.
type Value struct{ term *term }

// Rows returns the number of rows.
func (v Value) Rows() int { return v.term.size }

// Width returns the number of columns.
func (v Value) Width() int { return v.term.width }

// String gives the shape.
func (v Value) String() string {
	if v.term == nil {
		return "an empty Value"
	}
	return fmt.Sprintf("%d×%d", v.Rows(), v.Width())
}

// Add returns v + w.
func (v Value) Add(w Value) Value { return v.elementwise("add", w, graph.Add) }

// Sub returns v − w.
func (v Value) Sub(w Value) Value { return v.elementwise("sub", w, graph.Sub) }

// Mul returns v ∘ w, element by element.
func (v Value) Mul(w Value) Value { return v.elementwise("mul", w, graph.Mul) }

// Scale returns factor·v.
func (v Value) Scale(factor float64) Value {
	return v.unary(fmt.Sprint("scale ", factor), func(x *graph.Node) *graph.Node { return graph.MulScalar(x, factor) })
}

// ReLU returns max(v, 0). Its derivative at 0 is 0, as in PyTorch.
func (v Value) ReLU() Value {
	if v.term.key.op == "relu" {
		return v
	}
	return v.unary("relu", func(x *graph.Node) *graph.Node {
		// The Go backend compares one number at a time, and Max alone would hide a NaN.
		return graph.Mul(x, graph.StopGradient(graph.MaxScalar(graph.Sign(x), 0)))
	})
}

// InverseRoot returns 1/√v, and 0 where v is not positive.
func (v Value) InverseRoot() Value {
	return v.unary("rsqrt", func(x *graph.Node) *graph.Node {
		positive := graph.IsPositive(x)
		// The inner Where keeps the gradient finite too.
		return graph.Where(positive, graph.Rsqrt(graph.Where(positive, x, graph.OnesLike(x))), graph.ZerosLike(x))
	})
}

// Shift returns v + amount.
func (v Value) Shift(amount float64) Value {
	return v.unary(fmt.Sprint("shift ", amount), func(x *graph.Node) *graph.Node { return graph.AddScalar(x, amount) })
}

// Detached returns v, but lets no gradient through.
func (v Value) Detached() Value { return v.unary("detach", graph.StopGradient) }

// Map applies a GoMLX function to each row. The function gets a [rows, width] node, may change the
// width, and must treat each row on its own: rows of different seeds arrive together, and only those
// that are needed. One that mixes rows is refused; to combine nodes, use an Operator.
//
//	probabilities := logits.Map(func(x *graph.Node) *graph.Node { return graph.Softmax(x, -1) })
func (v Value) Map(fn func(x *graph.Node) *graph.Node) Value {
	return mapRows(func(x []*graph.Node) *graph.Node { return fn(x[0]) }, v)
}

// Combine is Map for a function of the matching rows of two values.
func (v Value) Combine(w Value, fn func(x, y *graph.Node) *graph.Node) Value {
	return mapRows(func(x []*graph.Node) *graph.Node { return fn(x[0], x[1]) }, v, w)
}

func mapRows(fn rowFunc, values ...Value) Value {
	return rowwise("", fn.outputWidth(values...), fn.overReplicas, values...)
}

func (v Value) unary(op string, fn func(*graph.Node) *graph.Node) Value {
	return rowwise(op, v.Width(), func(x []*graph.Node) *graph.Node { return fn(x[0]) }, v)
}

func (v Value) elementwise(op string, w Value, fn func(x, y *graph.Node) *graph.Node) Value {
	if v.Width() != w.Width() && min(v.Width(), w.Width()) != 1 {
		failf("cannot %s values of %s and %s", op, v, w)
	}
	return rowwise(op, max(v.Width(), w.Width()), func(x []*graph.Node) *graph.Node { return fn(x[0], x[1]) }, v, w)
}

// rowwise records a function of one or two values whose every row depends only on the same row of theirs.
func rowwise(op string, width int, fn func(x []*graph.Node) *graph.Node, values ...Value) Value {
	first, last := values[0], values[len(values)-1]
	if first.Rows() != last.Rows() && min(first.Rows(), last.Rows()) != 1 {
		failf("cannot combine the rows of values of %s and %s", first, last)
	}
	inputs := make([]*term, len(values))
	for i, v := range values {
		inputs[i] = v.term
	}
	return Value{first.term.tape.record(termKey{op: op, a: first.term, b: last.term}, term{
		size: max(first.Rows(), last.Rows()), width: width, inputs: inputs,
		build: func(b *builder, rows []int32) *graph.Node {
			nodes := make([]*graph.Node, len(inputs))
			for i, input := range inputs {
				nodes[i] = b.rows(input, rows)
			}
			return fn(nodes)
		},
	})}
}

// MatMul returns the matrix product v·w. Sparse features stay sparse.
func (v Value) MatMul(w Value) Value {
	if v.Width() != w.Rows() {
		failf("cannot multiply matrices of %s and %s", v, w)
	}
	if v.term.sparse != nil {
		return v.term.sparse.Mul(w)
	}
	v = v.once()
	whole := allRows(w.Rows())
	return Value{v.term.tape.record(termKey{op: "matmul", a: v.term, b: w.term}, term{
		size: v.Rows(), width: w.Width(), inputs: []*term{v.term, w.term},
		reads: func(rows []int32) [][]int32 { return [][]int32{rows, whole} },
		build: func(b *builder, rows []int32) *graph.Node {
			return matMulReplicas(b.rows(v.term, rows), b.rows(w.term, whole), b.multiplier(v.term, rows))
		},
	})}
}

// matMulReplicas multiplies [rows, replicas, in] by [in, replicas, out]. Each replica gets a product of
// its own, because a batched one picks its kernel, and so its rounding, by the number of replicas.
func matMulReplicas(x, w *graph.Node, multiply func(x, w *graph.Node) *graph.Node) *graph.Node {
	xs, ws := splitReplicas(x), splitReplicas(w)
	products := make([]*graph.Node, max(len(xs), len(ws)))
	for r := range products {
		products[r] = multiply(xs[r%len(xs)], ws[r%len(ws)])
	}
	return graph.Stack(products, 1)
}

func splitReplicas(x *graph.Node) []*graph.Node {
	dims := x.Shape().Dimensions
	parts := make([]*graph.Node, dims[1])
	for r := range parts {
		parts[r] = graph.Reshape(graph.SliceAxis(x, 1, graph.AxisElem(r)), dims[0], dims[2])
	}
	return parts
}

// constant records a value known on the host; fill writes one of its rows over zeros.
func (t *tape) constant(key termKey, size, width int, fill func(row int, dst []float32)) Value {
	return Value{t.record(key, term{size: size, width: width, build: func(b *builder, rows []int32) *graph.Node {
		return b.constant(func(values []float32) {
			for i, row := range rows {
				fill(int(row), values[i*width:(i+1)*width])
			}
		}, len(rows), 1, width)
	}})}
}

func (t *tape) ones(size int) Value {
	return t.constant(termKey{op: fmt.Sprint("ones ", size)}, size, 1, func(_ int, dst []float32) { dst[0] = 1 })
}

// pick records the matrix whose k-th row is row from[k] of v.
func (v Value) pick(from []int32) Value {
	sources := func(rows []int32) []int32 {
		picked := slices.Clone(rows)
		for i, row := range rows {
			picked[i] = from[row]
		}
		return picked
	}
	return Value{v.term.tape.record(termKey{}, term{
		size: len(from), width: v.Width(), inputs: []*term{v.term},
		reads: func(rows []int32) [][]int32 { return [][]int32{sources(rows)} },
		build: func(b *builder, rows []int32) *graph.Node { return b.rows(v.term, sources(rows)) },
	})}
}
