package gnn

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/internal/sparse"
)

// A builder turns the planned rows of a tape's terms into GoMLX nodes.
type builder struct {
	*program
	graph *graph.Graph
	nodes map[*term]*graph.Node
	// feeds make the computation's inputs at each step, in order.
	feeds []func() any
	// fitted are the entry lists whose shapes this computation has fixed.
	fitted []*entryFeed
	// baked inputs are drawn once and become constants, for a computation that someone else will run.
	baked bool
	// ahead is set in a computation that runs once, to make a constant for another.
	ahead bool
}

// node returns all the planned rows of a term.
func (b *builder) node(t *term) *graph.Node {
	switch value := b.settled[t]; {
	case b.nodes[t] != nil:
	case value != nil:
		b.nodes[t] = b.input(value.Shape(), func() any { return value })
	default:
		b.nodes[t] = t.build(b, b.planned[t])
	}
	return b.nodes[t]
}

// locate returns a term's node, and where the given rows lie in it.
func (b *builder) locate(t *term, rows []int32) (*graph.Node, []int32) {
	placeOf, places := placesOf(b.planned[t], t.size), make([]int32, len(rows))
	for i, row := range rows {
		places[i] = placeOf[row]
	}
	return b.node(t), places
}

// rows returns the given rows of a term. A term of one row stays so, to be broadcast.
func (b *builder) rows(t *term, rows []int32) *graph.Node {
	if t.size == 1 || slices.Equal(rows, b.planned[t]) {
		return b.node(t)
	}
	node, places := b.locate(t, rows)
	return sparse.Product(sparse.Selection(places, len(b.planned[t])), nil, node)
}

// flat folds the replicas into the rows: row i of replica r becomes row i·replicas + r.
func (b *builder) flat(x *graph.Node) *graph.Node {
	return graph.Reshape(sparse.WithReplicas(x, b.replicas), -1, x.Shape().Dim(2))
}

// input adds an input whose value, a tensor or a donated buffer, feed returns at each step.
func (b *builder) input(shape shapes.Shape, feed func() any) *graph.Node {
	if b.baked {
		return graph.ConstTensor(b.graph, feed().(*tensors.Tensor))
	}
	b.feeds = append(b.feeds, feed)
	return graph.Parameter(b.graph, b.graph.UniqueName("input"), shape)
}

// hostInput adds an input that fill writes anew, and whole, at each step.
func hostInput[T int32 | float32](b *builder, fill func(dst []T), dims ...int) *graph.Node {
	shape := shapes.Make(dtypes.FromGenericsType[T](), dims...)
	var tensor *tensors.Tensor
	return b.input(shape, func() any {
		if tensor == nil {
			tensor = b.backend.tensor(shape)
		}
		tensors.MustMutableFlatData(tensor, fill)
		return tensor
	})
}

// tensor returns a tensor that the host can fill and the backend read, without a copy where they share memory.
func (b *Backend) tensor(shape shapes.Shape) *tensors.Tensor {
	t, err := tensors.FromShapeForBackend(b.engine, 0, shape)
	must(err)
	return t
}

// random adds an input that each replica draws from its own stream.
func (b *builder) random(stream string, rows, width int, draw func(rng *rand.Rand, dst []float32)) *graph.Node {
	if b.replicas == 1 {
		return hostInput(b, func(dst []float32) { draw(b.batch[0].stream(stream), dst) }, rows, 1, width)
	}
	drawn := make([]float32, rows*width)
	return hostInput(b, func(dst []float32) {
		for r, replica := range b.batch {
			draw(replica.stream(stream), drawn)
			putReplica(dst, drawn, r, b.replicas, width)
		}
	}, rows, b.replicas, width)
}

// param adds the input that holds a parameter's current values.
func (b *builder) param(p *param) *graph.Node {
	if b.frozen != nil {
		return sparse.Constant(b.graph, p.from(b.frozen).Values, p.shape(1).Dimensions...)
	}
	return b.input(p.shape(b.replicas), func() any { return b.weights[p] })
}

func (p *param) shape(replicas int) shapes.Shape {
	return shapes.Make(dtypes.Float32, p.term.size, replicas, p.term.width)
}
