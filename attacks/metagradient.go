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
	timesX, timesLooped      func(*graph.Node) *graph.Node
	factors, spread, columns *graph.Exec
	// b holds B, and q holds Pᵀ and ÂPᵀ. They are reused, which keeps the memory flat.
	b []float32
	q []*tensors.Tensor
}

func newMetaGradient(a Metattack, t Target, labels []int) *metaGradient {
	looped, _ := t.Graph.Adjacency().Plus(graphs.Diagonal(len(labels), 1).Entries()) // The shapes match.
	m := &metaGradient{options: a, target: t, weights: a.lossWeights(t, labels), timesX: multiplier(t.Graph.Features()), timesLooped: multiplier(looped)}
	m.factors = graph.MustNewExec(t.Backend.Engine(), m.buildFactors).SetMaxCache(-1)
	m.columns = graph.MustNewExec(t.Backend.Engine(), buildColumns).SetMaxCache(-1)
	m.spread = graph.MustNewExec(t.Backend.Engine(), m.buildSpread).SetMaxCache(-1)
	if !a.Approximate {
		m.q = []*tensors.Tensor{upload[float32](t.Backend, nil, len(labels), len(t.Train.Nodes)), upload[float32](t.Backend, nil, len(labels), len(t.Train.Nodes))}
	}
	m.b = make([]float32, len(t.Train.Nodes)*t.Graph.Features().Cols())
	return m
}

func (m *metaGradient) close() {
	if m != nil {
		m.factors.Finalize()
		m.spread.Finalize()
		m.columns.Finalize()
		free(m.q)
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
	operator := append(uploadEntries(t.Backend, t.Graph.Adjacency().Flipping(flips), 1024), upload(t.Backend, scale, len(scale), 1))
	defer free(operator)
	factors := call(m.factors, operator, upload(t.Backend, m.b, len(t.Train.Nodes), w1.Rows),
		upload(t.Backend, w1.Values, w1.Rows, w1.Cols), upload(t.Backend, w2.Values, w2.Rows, w2.Cols))
	if m.q != nil {
		tensors.MustConstFlatData(factors[2], func(bAdjoint []float32) { m.fillQ(operator, bAdjoint) })
		free(factors[2:])
	}
	return newPairGradient(m, current, scale, factors[:2])
}

// fillQ computes Pᵀ and ÂPᵀ from (∂L/∂B)ᵀ, for so few training nodes at a time that each step fits in the cache.
func (m *metaGradient) fillQ(operator []*tensors.Tensor, bAdjoint []float32) {
	const chunkFloats = 1 << 20
	n, train := m.target.Graph.NumNodes(), len(m.target.Train.Nodes)
	features, width := len(bAdjoint)/train, min(train, max(32, chunkFloats/n/16*16))
	chunk := make([]float32, features*width)
	for from := 0; from < train; from += width {
		from = min(from, train-width) // The last chunk overlaps the one before, so that all have one shape.
		for f := range features {
			copy(chunk[f*width:(f+1)*width], bAdjoint[f*train+from:])
		}
		parts := call(m.spread, operator, upload(m.target.Backend, chunk, features, width))
		for k, part := range parts {
			tensors.MustConstFlatData(part, func(src []float32) {
				tensors.MustMutableFlatData(m.q[k], func(dst []float32) {
					for node := range n {
						copy(dst[node*train+from:], src[node*width:(node+1)*width])
					}
				})
			})
		}
		free(parts)
	}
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

// propagate returns Â·x. The operator is the flips, as uploadEntries gives them, and then D^-½.
func (m *metaGradient) propagate(operator []*graph.Node, x *graph.Node) *graph.Node {
	x = graph.Mul(x, operator[3])
	return graph.Mul(addEntries(m.timesLooped(x), operator, x), operator[3])
}

// buildSpread takes the operator and some columns of (∂L/∂B)ᵀ, and returns those of Pᵀ and ÂPᵀ.
func (m *metaGradient) buildSpread(in []*graph.Node) []*graph.Node {
	pt := m.timesX(in[4])
	return []*graph.Node{pt, m.propagate(in, pt)}
}

// buildFactors takes the operator, B, W₁ and W₂. It returns [R, ÂR] and [Z₁, Z₀], and for the exact
// gradient also (∂L/∂B)ᵀ.
func (m *metaGradient) buildFactors(in []*graph.Node) []*graph.Node {
	b, w1, w2 := in[4], in[5], in[6]
	propagate := func(x *graph.Node) *graph.Node { return m.propagate(in, x) }
	n, classes := m.target.Graph.NumNodes(), m.target.Classes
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
	return []*graph.Node{left, right, training.reverse(wAdjoint)}
}
