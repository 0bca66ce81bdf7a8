package attacks

import (
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
)

const (
	innerRate, innerMomentum = 0.1, 0.9
	approximateRate          = 0.01
)

// A dualTraining is the inner model's descent with momentum, run on the hidden state H = B·W₁ in place
// of W₁. Each step adds Bᵀ·G·W₂ᵀ to W₁'s velocity, where G is the scaled gradient of the logits, so it adds
// K·G·W₂ᵀ to H's, with K = BBᵀ. No step touches anything as wide as the features.
type dualTraining struct {
	b, w1Start, hStart *graph.Node
	// kernel is K, or nil if B has more rows than columns and B(BᵀG) is cheaper.
	kernel *graph.Node
	// g and kg hold each step's G and K·G.
	g, kg []*graph.Node
	// The trained weights are w1 = w1Start + Bᵀ·alpha, and w = W₁W₂.
	alpha, w1, w *graph.Node
}

func trainInDual(b, labels, w1, w2 *graph.Node, steps int) *dualTraining {
	t := &dualTraining{b: b, w1Start: w1, hStart: graph.MatMul(b, w1)}
	rows := b.Shape().Dim(0)
	if rows < 2*b.Shape().Dim(1) {
		t.kernel = outer(b, b)
	}
	h, hVelocity, w2Velocity := t.hStart, graph.ZerosLike(t.hStart), graph.ZerosLike(w2)
	var carried []*graph.Node
	for step := range steps {
		g := graph.MulScalar(graph.Sub(softmaxRows(graph.MatMul(h, w2)), labels), -innerRate/float64(rows))
		kg := t.timesKernel(g)
		t.g, t.kg = append(t.g, g), append(t.kg, kg)
		// Momentum applies this step's change 1 + μ + μ² + … times before the training ends.
		carried = append(carried, graph.MulScalar(w2, (1-math.Pow(innerMomentum, float64(steps-step)))/(1-innerMomentum)))
		hVelocity = graph.Add(graph.MulScalar(hVelocity, innerMomentum), outer(kg, w2))
		w2Velocity = graph.Add(graph.MulScalar(w2Velocity, innerMomentum), inner(h, g))
		h, w2 = graph.Add(h, hVelocity), graph.Add(w2, w2Velocity)
	}
	t.alpha = outer(graph.Concatenate(t.g, 1), graph.Concatenate(carried, 1))
	t.w1 = graph.Add(w1, inner(b, t.alpha))
	t.w = graph.MatMul(t.w1, w2)
	return t
}

func (t *dualTraining) timesKernel(x *graph.Node) *graph.Node {
	if t.kernel == nil {
		return graph.MatMul(t.b, inner(t.b, x))
	}
	return graph.MatMul(t.kernel, x)
}

// reverse returns (∂L/∂B)ᵀ, given ∂L/∂W. Automatic differentiation runs the steps backwards with B held
// constant. B's own gradient is then a few products of the stacked steps, not a t×t array for each.
func (t *dualTraining) reverse(wAdjoint *graph.Node) *graph.Node {
	adjoints := autodiff.Gradient(graph.ReduceAllSum(graph.Mul(t.w, graph.StopGradient(wAdjoint))), append([]*graph.Node{t.hStart, t.w1}, t.kg...)...)
	gradient := outer(graph.Concatenate([]*graph.Node{t.w1Start, adjoints[1]}, 1), graph.Concatenate([]*graph.Node{adjoints[0], t.alpha}, 1))

	// ∂L/∂K = U·Gᵀ, and K = BBᵀ turns that into Bᵀ(UGᵀ + GUᵀ).
	u, g := graph.Concatenate(adjoints[2:], 1), graph.Concatenate(t.g, 1)
	if t.kernel == nil {
		return graph.Add(gradient, graph.Add(outer(inner(t.b, u), g), outer(inner(t.b, g), u)))
	}
	kernelAdjoint := outer(u, g)
	return graph.Add(gradient, inner(t.b, graph.Add(kernelAdjoint, graph.Transpose(kernelAdjoint, 0, 1))))
}

func softmaxRows(logits *graph.Node) *graph.Node { return graph.Softmax(logits, 1) }

// adamPath trains the inner model with Adam, and returns W₁W₂ as it stood before each step.
func adamPath(b, labels, w1, w2 *graph.Node, steps int) (path []*graph.Node) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	weights := []*graph.Node{w1, w2}
	first, second := []*graph.Node{graph.ZerosLike(w1), graph.ZerosLike(w2)}, []*graph.Node{graph.ZerosLike(w1), graph.ZerosLike(w2)}
	for step := 1.0; step <= float64(steps); step++ {
		w := graph.MatMul(weights[0], weights[1])
		path = append(path, w)
		wGradient := inner(b, graph.DivScalar(graph.Sub(softmaxRows(graph.MatMul(b, w)), labels), b.Shape().Dim(0)))
		for i, g := range []*graph.Node{outer(wGradient, weights[1]), inner(weights[0], wGradient)} {
			first[i] = graph.Add(graph.MulScalar(first[i], beta1), graph.MulScalar(g, 1-beta1))
			second[i] = graph.Add(graph.MulScalar(second[i], beta2), graph.MulScalar(graph.Square(g), 1-beta2))
			size := graph.AddScalar(graph.Sqrt(graph.DivScalar(second[i], 1-math.Pow(beta2, step))), epsilon)
			weights[i] = graph.Sub(weights[i], graph.MulScalar(graph.Div(first[i], size), approximateRate/(1-math.Pow(beta1, step))))
		}
	}
	return path
}
