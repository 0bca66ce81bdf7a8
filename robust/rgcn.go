package robust

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
)

// RGCN (Zhu et al., KDD 2019) gives each node a Gaussian for its hidden state, and lets a neighbour count
// less the larger its variance. With Â₂ = D⁻¹(A+I)D⁻¹, a layer is
//
//	μ = ELU(M·W_μ),  v = ReLU(V·W_v),  a = exp(−v),  M′ = Â(μ∘a),  V′ = Â₂(v∘a∘a).
//
// Training samples the logits from N(M′, V′), and penalises the first layer's distance from N(0, 1).
type RGCN struct {
	Hidden       int      `option:"hidden" default:"64" in:"[1,65536]" tune:"16|32|64" help:"width of the means, and of the variances"`
	Dropout      *float64 `option:"dropout" default:"0.6" in:"[0,1)" tune:"0.4|0.6" help:"share of each layer's inputs dropped in training"`
	Penalty      *float64 `option:"penalty" default:"0.0005" in:"[0,inf)" help:"weight of the first layer's KL divergence and squared weights"`
	Sample       string   `option:"sample" default:"training" in:"training|always|never" help:"when the logits are sampled; DeepRobust always does"`
	gnn.Training `defaults:"decay=0"`
}

// Forward implements gnn.Model.
func (m RGCN) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	mean, variance := m.moments(p, x, a)
	if m.Sample == "never" || m.Sample == "training" && !p.Training() {
		return mean
	}
	return mean.Add(p.Noise(mean.Scale(0), 1).Mul(variance.Shift(1e-8).Map(root)))
}

func (m RGCN) moments(p *gnn.Pass, x gnn.Value, a gnn.Operator) (mean, variance gnn.Value) {
	a = a.WithLoops(1)
	scale := a.Degrees().InverseRoot()
	spread := func(mu, v gnn.Value) (mean, variance gnn.Value) {
		attention := v.Map(func(v *graph.Node) *graph.Node { return graph.Exp(graph.Neg(v)) })
		return a.Scaled(scale, scale).Mul(mu.Mul(attention)), a.Scaled(scale.Mul(scale), scale.Mul(scale)).Mul(v.Mul(attention).Mul(attention))
	}
	weights := func(name string, in, out int) gnn.Value {
		bound, _ := gnn.Glorot(in, out)
		return p.Weights(name, in, out, bound)
	}

	// One product serves both halves of the first layer, which share their dropout mask.
	first := weights("mean1", x.Width(), m.Hidden).Combine(weights("variance1", x.Width(), m.Hidden), beside)
	both := p.Dropout(x, *m.Dropout).MatMul(first)
	mu := p.Hidden(both.Map(func(x *graph.Node) *graph.Node { return columns(x, 0, m.Hidden) })).Map(elu)
	v := both.Map(func(x *graph.Node) *graph.Node { return columns(x, m.Hidden, 2*m.Hidden) }).ReLU()
	p.Penalise(mu.Combine(v, func(mu, v *graph.Node) *graph.Node {
		return graph.Sub(graph.Add(graph.Square(mu), v), graph.Log(graph.AddScalar(v, 1e-8)))
	}), *m.Penalty/float64(2*m.Hidden))
	p.Penalise(first.Mul(first), *m.Penalty)

	mean, variance = spread(mu, v)
	return spread(p.Dropout(mean, *m.Dropout).MatMul(weights("mean2", m.Hidden, p.Classes())).Map(elu),
		p.Dropout(variance, *m.Dropout).MatMul(weights("variance2", m.Hidden, p.Classes())).ReLU())
}

func elu(x *graph.Node) *graph.Node {
	negative := graph.IsNegative(x)
	return graph.Where(negative, graph.MinusOne(graph.Exp(graph.Where(negative, x, graph.ZerosLike(x)))), x)
}
