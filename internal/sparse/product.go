package sparse

import (
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/go-xla/compute/xla"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// tileFloats bounds what one gather writes, so that the sum over it reads from the core's own cache.
const tileFloats = 128 << 10

// Tiles reports whether products should avoid scatters. XLA fuses an edge list well, and compiles it
// several times faster than the tiles.
func Tiles(g *graph.Graph) bool { return g.Backend().Name() != xla.BackendName }

// Product returns (pattern ∘ weights)·x for each replica. x is [cols, replicas, width] and the result
// [rows, replicas, width]. weights is nil or [entries, replicas, 1]; either side may have one replica.
func Product(p *Pattern, weights, x *graph.Node) *graph.Node {
	if weights != nil {
		x = WithReplicas(x, max(dim(x, 1), dim(weights, 1)))
	}
	if len(p.row) == 0 {
		return zeros(x, p.rows)
	}
	if weights == nil && p.isIdentity() {
		return RecordAdjoint(x, new(*graph.Node)) // A node of its own, whose gradient leaves out x's other uses.
	}
	if !Tiles(x.Graph()) {
		messages := weigh(Rows(x, p.col), p.value, weights)
		return graph.ScatterSum(zeros(x, p.rows), Indices(x.Graph(), p.row), messages, slices.IsSorted(p.row), false)
	}
	return tiledProduct(p, weights, x)
}

// tiledProduct gathers and sums tiles of equally long rows, and is its own gradient with the pattern
// transposed. Automatic differentiation would turn every gather into a much slower scatter.
//
// GoMLX's custom gradients keep their node's shape, so it takes two hooks: the one on the output
// records the adjoint, and those on the inputs use it. A row of zeros links them in the graph.
func tiledProduct(p *Pattern, weights, x *graph.Node) *graph.Node {
	var adjoint *graph.Node
	pieces, sums := p.split()
	source, link := hook(x, func() *graph.Node {
		if p.limited != nil && pieces == nil {
			return Product(p.limited, nil, adjoint)
		}
		return Product(p.transpose(), weights, adjoint)
	})
	var factors *graph.Node
	if weights != nil {
		var weightsLink *graph.Node
		factors, weightsLink = hook(weights, func() *graph.Node {
			perEntry := graph.ReduceAndKeep(graph.Mul(Rows(adjoint, p.row), Rows(x, p.col)), graph.ReduceSum, 2)
			if dim(weights, 1) == 1 {
				perEntry = graph.ReduceAndKeep(perEntry, graph.ReduceSum, 1)
			}
			return weigh(perEntry, p.value, nil)
		})
		link = graph.Add(link, weightsLink)
	}
	if pieces != nil {
		return RecordAdjoint(sumTiles(sums, nil, sumTiles(pieces, factors, source, graph.StopGradient(link)), link), &adjoint)
	}
	return RecordAdjoint(sumTiles(p, factors, source, link), &adjoint)
}

// sumTiles returns (pattern ∘ factors)·x. Empty rows take the value of zero.
func sumTiles(p *Pattern, factors, x, zero *graph.Node) *graph.Node {
	l, replicas, width := p.byLength(), dim(x, 1), dim(x, 2)
	var sums []*graph.Node
	for _, tile := range l.tiles(tileFloats / (replicas * width)) {
		slots := l.slots(tile)
		length := len(slots) / len(tile)
		messages := graph.Gather(x, Constant(x.Graph(), Pick(p.col, slots), length, len(tile), 1))
		if p.value != nil {
			messages = graph.Mul(messages, Constant(x.Graph(), Pick(p.value, slots), length, len(tile), 1, 1))
		}
		if factors != nil {
			messages = graph.Mul(messages, graph.Reshape(Rows(factors, slots), length, len(tile), -1, 1))
		}
		if length == 1 {
			sums = append(sums, graph.Squeeze(messages, 0))
		} else {
			sums = append(sums, graph.ReduceSum(messages, 0))
		}
	}
	return Rows(graph.Concatenate(append(sums, graph.BroadcastToDims(zero, 1, replicas, width)), 0), l.position)
}

// RecordAdjoint returns y, and stores its adjoint when the reverse pass reaches it.
func RecordAdjoint(y *graph.Node, adjoint **graph.Node) *graph.Node {
	return graph.IdentityWithCustomGradient(y, func(_, v *graph.Node) *graph.Node {
		*adjoint = v
		return v
	})
}

// hook returns x cut off from gradients, and a single zero through which x receives the given one instead.
func hook(x *graph.Node, gradient func() *graph.Node) (detached, link *graph.Node) {
	hooked := graph.IdentityWithCustomGradient(x, func(_, _ *graph.Node) *graph.Node { return gradient() })
	first := graph.Slice(hooked, graph.AxisElem(0).Spacer())
	link = graph.Sub(first, graph.StopGradient(first))
	return graph.StopGradient(hooked), link
}

// weigh scales each row of messages by a constant and by a node, either of which may be nil.
func weigh(messages *graph.Node, values []float32, weights *graph.Node) *graph.Node {
	if values != nil {
		messages = graph.Mul(messages, Constant(messages.Graph(), values, len(values), 1, 1))
	}
	if weights != nil {
		messages = graph.Mul(messages, weights)
	}
	return messages
}

// WithReplicas repeats a value that all replicas share.
func WithReplicas(x *graph.Node, replicas int) *graph.Node {
	if dim(x, 1) == replicas {
		return x
	}
	return graph.BroadcastToDims(x, dim(x, 0), replicas, dim(x, 2))
}

// Rows gathers the listed rows of x.
func Rows(x *graph.Node, rows []int32) *graph.Node { return graph.Gather(x, Indices(x.Graph(), rows)) }

// Spread returns a matrix of total rows that has those of x at the listed places, and zeros elsewhere.
func Spread(x *graph.Node, places []int32, total int) *graph.Node {
	from := slices.Repeat([]int32{int32(len(places))}, total)
	for i, place := range places {
		from[place] = int32(i)
	}
	zero := graph.Zeros(x.Graph(), shapes.Make(x.DType(), 1, dim(x, 1)))
	return Rows(graph.Concatenate([]*graph.Node{x, zero}, 0), from)
}

// Indices returns the list as a constant that Gather and ScatterSum take.
func Indices(g *graph.Graph, list []int32) *graph.Node { return Constant(g, list, len(list), 1) }

// Constant returns the values, in row-major order, as a node of the given dimensions.
func Constant[T int32 | float32](g *graph.Graph, values []T, dims ...int) *graph.Node {
	return graph.ConstTensor(g, tensors.FromFlatDataAndDimensions(values, dims...))
}

func zeros(like *graph.Node, rows int) *graph.Node {
	return graph.Zeros(like.Graph(), shapes.Make(like.DType(), rows, dim(like, 1), dim(like, 2)))
}

func dim(x *graph.Node, axis int) int { return x.Shape().Dimensions[axis] }
