package gnn

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/internal/random"
)

// An Init gives, for a layer's shape, the bounds b of the uniform distributions on [−b, b] from which
// its weights and its bias start.
type Init func(in, out int) (weights, bias float64)

// FanOut starts weights and bias within ±1/√out, as DeepRobust's GCN does.
func FanOut(_, out int) (weights, bias float64) {
	bound := 1 / math.Sqrt(float64(out))
	return bound, bound
}

// FanIn starts weights and bias within ±1/√in, as PyTorch's linear layers do.
func FanIn(in, _ int) (weights, bias float64) { return FanOut(0, in) }

// Glorot starts weights within ±√(6/(in+out)), and the bias at zero.
func Glorot(in, out int) (weights, bias float64) { return math.Sqrt(6 / float64(in+out)), 0 }

// A Tensor is a matrix of numbers in row-major order.
type Tensor struct {
	Rows, Cols int
	Values     []float32
}

// Row returns row i.
func (t Tensor) Row(i int) []float32 { return t.Values[i*t.Cols : (i+1)*t.Cols] }

// Weights are a model's trained numbers by name. A layer called "out" has "out.weight" and "out.bias".
type Weights map[string]Tensor

// A param is a trainable matrix.
type param struct {
	name  string
	bound float64
	term  *term
}

// Weights returns the trainable matrix called name, which starts uniform on [−bound, bound].
func (p *Pass) Weights(name string, rows, cols int, bound float64) Value {
	t := p.tape
	if i := slices.IndexFunc(t.params, func(known *param) bool { return known.name == name }); i >= 0 {
		shared := Value{t.params[i].term}
		if shared.Rows() != rows || shared.Width() != cols {
			failf("weights %q are used as both %s and %d×%d: give each layer its own name", name, shared, rows, cols)
		}
		return shared
	}
	if rows < 1 || cols < 1 {
		failf("weights %q cannot be %d×%d", name, rows, cols)
	}
	made := &param{name: name, bound: bound}
	made.term = t.record(termKey{}, term{size: rows, width: cols, whole: true,
		build: func(b *builder, _ []int32) *graph.Node { return b.param(made) }})
	t.params = append(t.params, made)
	return Value{made.term}
}

// paramRequests asks for every parameter, used or not, so that Adam can update them all.
func (t *tape) paramRequests() (requests []request) {
	for _, p := range t.params {
		requests = append(requests, request{term: p.term})
	}
	return requests
}

func (b *builder) paramNodes() (nodes []*graph.Node) {
	for _, p := range b.tape.params {
		nodes = append(nodes, b.node(p.term))
	}
	return nodes
}

// initial draws the starting values. They depend on the seed and the name, not on other weights.
func (p *param) initial(seed int) Tensor {
	rng := random.Stream(seed, "weights "+p.name)
	values := make([]float32, p.term.size*p.term.width)
	for i := range values {
		values[i] = (2*rng.Float32() - 1) * float32(p.bound)
	}
	return Tensor{p.term.size, p.term.width, values}
}

// from returns this parameter's values among the weights.
func (p *param) from(weights Weights) Tensor {
	t, found := weights[p.name]
	if !found {
		failf("the model needs weights %q, which are missing", p.name)
	}
	if t.Rows != p.term.size || t.Cols != p.term.width || len(t.Values) != t.Rows*t.Cols {
		failf("the model needs weights %q to be %s on this graph, but they are %d×%d", p.name, Value{p.term}, t.Rows, t.Cols)
	}
	return t
}

// putReplica copies rows of the given width into replica r of a [rows, replicas, width] array.
func putReplica(dst, rows []float32, r, replicas, width int) {
	if width == 1 { // Calling copy for each value would take several times as long.
		for i, value := range rows {
			dst[i*replicas+r] = value
		}
		return
	}
	for i := 0; i*width < len(rows); i++ {
		copy(dst[(i*replicas+r)*width:], rows[i*width:(i+1)*width])
	}
}

// replicaOf copies replica r out of a [rows, replicas, width] array.
func replicaOf(src []float32, r, replicas, width int) Tensor {
	t := Tensor{len(src) / (replicas * width), width, make([]float32, len(src)/replicas)}
	for i := range t.Rows {
		copy(t.Row(i), src[(i*replicas+r)*width:])
	}
	return t
}
