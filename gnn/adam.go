package gnn

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

const (
	beta1, beta2 = 0.9, 0.999
	adamEpsilon  = 1e-8
)

// adam is PyTorch's Adam with coupled L2 decay. With g = ∇θ + decay·θ,
//
//	m ← β₁m + (1−β₁)g,  v ← β₂v + (1−β₂)g²,  θ ← θ − rate·m̂/(√v̂ + ε).
//
// It stores m/(1−β₁) and v/(1−β₂), and folds the constants and bias corrections into two scalars.
type adam struct {
	rate, decay float64
	steps       int
	// moments holds the first and then the second moment of each parameter.
	moments []*tensors.Tensor
}

func (a *adam) reset(params []*param, replicas int) {
	a.steps, a.moments = 0, nil
	for _, p := range params {
		a.moments = append(a.moments, tensors.FromShape(p.shape(replicas)), tensors.FromShape(p.shape(replicas)))
	}
}

// update builds the new weights and the new moments.
func (a *adam) update(b *builder, weights, gradients []*graph.Node) (updated, moments []*graph.Node) {
	rootScale := func() float64 { return math.Sqrt((1 - beta2) / (1 - math.Pow(beta2, float64(a.steps+1)))) }
	stepSize := hostInput(b, func(dst []float32) {
		dst[0] = float32(a.rate * (1 - beta1) / (1 - math.Pow(beta1, float64(a.steps+1))) / rootScale())
	})
	epsilon := hostInput(b, func(dst []float32) { dst[0] = float32(adamEpsilon / rootScale()) })
	moment := func(index int, like *graph.Node) *graph.Node {
		return b.input(like.Shape(), func() any { return donate(a.moments[index], b.graph) })
	}
	for i, w := range weights {
		g := graph.Add(gradients[i], graph.MulScalar(w, a.decay))
		m := graph.Add(graph.MulScalar(moment(2*i, w), beta1), g)
		v := graph.Add(graph.MulScalar(moment(2*i+1, w), beta2), graph.Square(g))
		updated = append(updated, graph.Sub(w, graph.Mul(graph.Div(m, graph.Add(graph.Sqrt(v), epsilon)), stepSize)))
		moments = append(moments, m, v)
	}
	return updated, moments
}

func (a *adam) advance(moments []*tensors.Tensor) {
	a.steps++
	a.moments = moments
}
