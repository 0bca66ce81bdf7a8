package gnn

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
)

// An EdgeGradient gives, for any pair of nodes, the derivative of a loss for moving Aᵢⱼ and Aⱼᵢ together.
// It is held as thin factors, and only for a Transform as an n×n array. Hard choices of edges count as constants.
// One call of At may run beside one of Scan or Above.
type EdgeGradient struct{ probe *Probe }

// pairsPerCall keeps the rows that one call gathers in the core's cache.
const pairsPerCall = 2048

// At returns the derivative for each pair.
func (e *EdgeGradient) At(pairs []graphs.Edge) (gradient []float32, err error) {
	defer catch(&err)
	n := e.probe.reverse.tape.graph.NumNodes()
	if i := slices.IndexFunc(pairs, func(p graphs.Edge) bool { return min(p.U, p.V) < 0 || int(max(p.U, p.V)) >= n }); i >= 0 {
		failf("pair %v is not in the graph of %d nodes", pairs[i], n)
	}
	gradient = make([]float32, len(pairs))
	for _, group := range e.probe.groups {
		for from := 0; from < len(pairs); from += pairsPerCall {
			chunk := pairs[from:min(from+pairsPerCall, len(pairs))]
			forward, backward := group.at(e.probe.reverse.backend, chunk)
			for k, pair := range chunk {
				u, v := int(pair.U), int(pair.V)
				gradient[from+k] += forward[k]*float32(group.mask.at(u, v)) + backward[k]*float32(group.mask.at(v, u))
			}
		}
	}
	for _, use := range e.probe.dense {
		for k, pair := range pairs {
			gradient[k] += use.at(int(pair.U), int(pair.V))
		}
	}
	requireFinite("edge gradients", gradient)
	return gradient, nil
}

// pairProducts evaluates a group's factors at listed pairs.
type pairProducts struct {
	sides            []*tensors.Tensor
	compiled, bounds *graph.Graph
}

// hold takes the group's share of a step's outputs, and returns the rest.
func (g *useGroup) hold(outputs []*tensors.Tensor) []*tensors.Tensor {
	for _, side := range g.pairs.sides {
		side.MustFinalizeAll()
	}
	count := 2 + 2*len(g.factors)
	g.pairs.sides = outputs[:count]
	return outputs[count:]
}

func (g *useGroup) close() {
	for _, compiled := range []*graph.Graph{g.pairs.compiled, g.pairs.bounds} {
		if compiled != nil {
			compiled.Finalize()
		}
	}
}

// at returns F ∘ (left·rightᵀ) at (u, v) and at (v, u) for each pair.
func (g *useGroup) at(backend *Backend, pairs []graphs.Edge) (forward, backward []float32) {
	if g.pairs.compiled == nil {
		g.pairs.compiled = g.compilePairs(backend)
	}
	us, vs := make([]int32, pairsPerCall), make([]int32, pairsPerCall)
	for k, pair := range pairs {
		us[k], vs[k] = pair.U, pair.V
	}
	inputs := []any{tensors.FromFlatDataAndDimensions(us, pairsPerCall, 1), tensors.FromFlatDataAndDimensions(vs, pairsPerCall, 1)}
	for _, side := range g.pairs.sides {
		inputs = append(inputs, side)
	}
	outputs := g.pairs.compiled.Run(inputs...)
	return take[float32](outputs[0]), take[float32](outputs[1])
}

func (g *useGroup) compilePairs(backend *Backend) *graph.Graph {
	c := graph.NewGraph(backend.engine, "pair gradients")
	u := graph.Parameter(c, "u", shapes.Make(dtypes.Int32, pairsPerCall, 1))
	v := graph.Parameter(c, "v", u.Shape())
	var sides []*graph.Node
	for _, side := range g.pairs.sides {
		sides = append(sides, graph.Parameter(c, c.UniqueName("side"), side.Shape()))
	}
	entry := func(i, j *graph.Node) *graph.Node {
		value := graph.ReduceSum(graph.Mul(graph.Gather(sides[0], i), graph.Gather(sides[1], j)), 1)
		for k, f := range g.factors {
			weight := f.fn([]*graph.Node{graph.Gather(sides[2+2*k], i), graph.Gather(sides[3+2*k], j)})
			value = graph.Mul(value, graph.Reshape(weight, pairsPerCall))
		}
		return value
	}
	must(c.Compile(entry(u, v), entry(v, u)))
	return c
}
