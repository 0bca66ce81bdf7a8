package attacks

import (
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// A metaGradient computes ∂L/∂Â in factors. The inner model sees the graph only through B = Â_T·Â·X,
// its t training rows. With W = W₁W₂, Z₀ = XW, Z₁ = ÂZ₀, R = ∂L/∂(ÂZ₁) and P = (∂L/∂B)·Xᵀ,
//
//	∂L/∂Â = R·Z₁ᵀ + (ÂR)·Z₀ᵀ + Â_Tᵀ·P + (P·Â on the rows T).
type metaGradient struct {
	options Metattack
	target  Target
	// weights holds each node's share of L at its label.
	weights []float32
	// timesX and timesLooped multiply by X and by the clean A+I.
	timesX, timesLooped func(*graph.Node) *graph.Node
	factors, columns    *graph.Exec
	b                   []float32
}

func newMetaGradient(a Metattack, t Target, labels []int) *metaGradient {
	looped, _ := t.Graph.Adjacency().Plus(graphs.Diagonal(len(labels), 1).Entries()) // The shapes match.
	m := &metaGradient{options: a, target: t, weights: a.lossWeights(t, labels), timesX: multiplier(t.Graph.Features()), timesLooped: multiplier(looped)}
	m.factors = graph.MustNewExec(t.Backend.Engine(), m.buildFactors).SetMaxCache(-1)
	m.columns = graph.MustNewExec(t.Backend.Engine(), buildColumns).SetMaxCache(-1)
	m.b = make([]float32, len(t.Train.Nodes)*t.Graph.Features().Cols())
	return m
}

func (m *metaGradient) close() {
	if m != nil {
		m.factors.Finalize()
		m.columns.Finalize()
	}
}

// at returns the gradient on the graph with the flips made, for a training that starts from w1 and w2.
func (m *metaGradient) at(flips []graphs.Edge, w1, w2 gnn.Tensor) (*pairGradient, error) {
	t := m.target
	current, err := t.Graph.Apply(graphs.Perturbation{Flips: flips})
	if err != nil {
		return nil, err
	}
	scale := make([]float32, current.NumNodes())
	for node := range scale {
		scale[node] = float32(1 / math.Sqrt(float64(current.Degree(node)+1)))
	}
	m.trainingRows(current, scale)
	inputs := []*tensors.Tensor{
		upload(t.Backend, m.b, len(t.Train.Nodes), w1.Rows), upload(t.Backend, w1.Values, w1.Rows, w1.Cols),
		upload(t.Backend, w2.Values, w2.Rows, w2.Cols), upload(t.Backend, scale, len(scale), 1),
	}
	factors := call(m.factors, append(inputs, uploadEntries(t.Backend, t.Graph.Adjacency().Flipping(flips), 1024)...)...)
	return newPairGradient(m, current, scale, factors)
}

// trainingRows sets m.b to B = Â_T·Â·X.
func (m *metaGradient) trainingRows(g *graphs.Graph, scale []float32) {
	x, twoHops := g.Features(), make([]float32, g.NumNodes())
	var reached []int32
	clear(m.b)
	for k, node := range m.target.Train.Nodes {
		reached = reached[:0]
		for middle := range closedNeighbours(g, int32(node)) {
			for j := range closedNeighbours(g, middle) {
				if twoHops[j] == 0 {
					reached = append(reached, j)
				}
				twoHops[j] += scale[middle] * scale[middle]
			}
		}
		row := m.b[k*x.Cols() : (k+1)*x.Cols()]
		for _, j := range reached {
			weight := scale[node] * twoHops[j] * scale[j]
			cols, values := x.Row(int(j))
			for p, col := range cols {
				row[col] += weight * values[p]
			}
			twoHops[j] = 0
		}
	}
}

// closedNeighbours yields a node and its neighbours: its row of A+I.
func closedNeighbours(g *graphs.Graph, node int32) func(yield func(int32) bool) {
	return func(yield func(int32) bool) {
		for _, j := range g.Neighbours(int(node)) {
			if !yield(j) {
				return
			}
		}
		yield(node)
	}
}

// buildFactors takes B, W₁, W₂, D^-½ and the flips. It returns [R, ÂR] and [Z₁, Z₀], and for the exact
// gradient also Pᵀ and ÂPᵀ.
func (m *metaGradient) buildFactors(in []*graph.Node) []*graph.Node {
	b, w1, w2, scale, flips := in[0], in[1], in[2], in[3], in[4:]
	propagate := func(x *graph.Node) *graph.Node {
		x = graph.Mul(x, scale)
		return graph.Mul(addEntries(m.timesLooped(x), flips, x), scale)
	}
	n, classes := scale.Shape().Dim(0), m.target.Classes
	labels, weights := oneHot(b.Graph(), m.target.Train.Labels, classes), sparse.Constant(b.Graph(), m.weights, n, 1, classes)

	// factorsFor takes one W, or several side by side, and gives the factors of the sum of their gradients.
	factorsFor := func(w *graph.Node) (left, right, z0, z0Adjoint *graph.Node) {
		z0 = m.timesX(w)
		z1 := propagate(z0)
		probabilities := graph.Softmax(graph.Reshape(propagate(z1), n, -1, classes), 2)
		r := graph.Reshape(graph.Sub(graph.Mul(probabilities, graph.ReduceAndKeep(weights, graph.ReduceSum, 2)), weights), n, -1)
		spread := propagate(r)
		return graph.Concatenate([]*graph.Node{r, spread}, 1), graph.Concatenate([]*graph.Node{z1, z0}, 1), z0, propagate(spread)
	}
	if m.options.Approximate {
		left, right, _, _ := factorsFor(graph.Concatenate(adamPath(b, labels, w1, w2, m.options.Steps), 1))
		return []*graph.Node{left, right}
	}
	training := trainInDual(b, labels, w1, w2, m.options.Steps)
	left, right, z0, z0Adjoint := factorsFor(training.w)
	wAdjoint := autodiff.Gradient(graph.ReduceAllSum(graph.Mul(z0, graph.StopGradient(z0Adjoint))), training.w)[0]
	pt := m.timesX(training.reverse(wAdjoint))
	return []*graph.Node{left, right, pt, propagate(pt)}
}
