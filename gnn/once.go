package gnn

import (
	"slices"
	"strings"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/internal/sparse"
)

// once returns a value such as ÂX, a sparse product that no step changes, as a constant computed ahead.
// The Go backend would repeat it at each step, and takes minutes to compile a dense product of it.
func (v Value) once() Value {
	if !v.term.isFixed() || !v.term.dependsOn(func(t *term) bool { return strings.HasPrefix(t.key.op, "product") }) {
		return v
	}
	var known []int32
	var values []float32
	return Value{v.term.tape.record(termKey{op: "once", a: v.term}, term{
		size: v.Rows(), width: v.Width(), inputs: []*term{v.term},
		build: func(b *builder, rows []int32) *graph.Node {
			if v.term.isWatched() {
				return b.rows(v.term, rows)
			}
			if !slices.Equal(rows, known) {
				known, values = rows, b.computeAhead(func(b *builder) *graph.Node { return b.rows(v.term, rows) })
			}
			return b.constant(func(dst []float32) { copy(dst, values) }, len(rows), 1, v.Width())
		},
	})}
}

// computeAhead returns the values of a node that is built from fixed terms.
func (b *builder) computeAhead(build func(b *builder) *graph.Node) []float32 {
	own := b.newBuilder(graph.NewGraph(b.backend.engine, "ahead"))
	own.ahead = true
	defer own.graph.Finalize()
	must(own.graph.Compile(build(own)))
	var inputs []any
	for _, feed := range own.feeds {
		inputs = append(inputs, feed())
	}
	return take[float32](own.graph.Run(inputs...)[0])
}

// constant adds values that fill writes over zeros. In a computation that runs only once they are an
// input, which keeps the compilers from analysing all that follows from them.
func (b *builder) constant(fill func(dst []float32), dims ...int) *graph.Node {
	if b.ahead {
		return hostInput(b, func(dst []float32) { clear(dst); fill(dst) }, dims...)
	}
	tensor := tensors.FromShape(shapes.Make(dtypes.Float32, dims...))
	tensors.MustMutableFlatData(tensor, fill)
	return graph.ConstTensor(b.graph, tensor)
}

// foldedFloats is the largest result that the Go backend keeps from one step to the next by itself.
const foldedFloats = 1 << 20

// multiplier returns the function (x, w) → x·w for some rows of a term x. The gradient for w is xᵀ·ȳ, for
// which the Go backend would transpose a large fixed x at every step, so it gets xᵀ as a constant.
func (b *builder) multiplier(x *term, rows []int32) func(x, w *graph.Node) *graph.Node {
	if b.backend.name != "go" || len(rows)*x.width <= foldedFloats || !x.isFixed() || x.isWatched() {
		return graph.MatMul
	}
	transposed := sync.OnceValue(func() *graph.Node {
		return sparse.Constant(b.graph, b.computeAhead(func(b *builder) *graph.Node {
			return graph.Transpose(graph.Reshape(b.rows(x, rows), len(rows), x.width), 0, 1)
		}), x.width, len(rows))
	})
	return func(x, w *graph.Node) *graph.Node {
		var adjoint *graph.Node
		w = graph.IdentityWithCustomGradient(w, func(_, _ *graph.Node) *graph.Node {
			return graph.DotGeneral(transposed(), []int{1}, nil, graph.Transpose(adjoint, 0, 1), []int{1}, nil)
		})
		return sparse.RecordAdjoint(graph.MatMul(x, w), &adjoint)
	}
}

// isFixed reports whether a term is sure to be the same at every step. Weights, noise and changes have no key.
func (t *term) isFixed() bool { return !t.dependsOn(func(t *term) bool { return t.key.op == "" }) }

// isWatched reports whether a Value.Gradient may have to run through the term.
func (t *term) isWatched() bool { return t.dependsOn(func(t *term) bool { return t.watched }) }

// dependsOn reports whether the term, or any that it is computed from, passes the test.
func (t *term) dependsOn(test func(*term) bool) bool {
	seen := map[*term]bool{}
	var visit func(*term) bool
	visit = func(t *term) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		return test(t) || slices.ContainsFunc(t.inputs, visit)
	}
	return visit(t)
}
