package robust

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
)

// AirGNN (Liu et al., NeurIPS 2021) smooths an MLP's logits H⁰, but lets a node leave them only by as
// much as its neighbours disagree beyond τ = λ/(2(1−λ)). K times,
//
//	R = ÂH − H⁰,  Hᵢ = H⁰ᵢ + max(0, 1 − τ/‖Rᵢ‖)·Rᵢ.
type AirGNN struct {
	K            int      `option:"k" default:"10" in:"[1,1000]" help:"steps of smoothing"`
	Lambda       float64  `option:"lambda" default:"0.1" in:"(0,1)" tune:"0.1|0.3|0.5|0.7" help:"pull towards a node's own logits"`
	Hidden       int      `option:"hidden" default:"64" in:"[1,65536]" help:"width of the MLP"`
	Dropout      *float64 `option:"dropout" default:"0.8" in:"[0,1)" tune:"0.5|0.8" help:"share of each layer's inputs dropped in training"`
	Raw          bool     `option:"raw" help:"do not divide each node's features by their sum"`
	gnn.Training `defaults:"epochs=1000,select=loss"`
}

// Forward implements gnn.Model.
func (m AirGNN) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	bound, _ := gnn.FanIn(x.Width(), m.Hidden)
	h := p.Dropout(x, *m.Dropout).MatMul(p.Weights("layer1.weight", x.Width(), m.Hidden, bound))
	if !m.Raw {
		h = h.Mul(inverseRowSums(p))
	}
	h = p.Hidden(h.Add(p.Weights("layer1.bias", 1, m.Hidden, bound))).ReLU()
	own := p.Linear("out", p.Dropout(h, *m.Dropout), p.Classes(), gnn.FanIn)

	a, h = a.WithLoops(1).Normalised(), own
	tau := m.Lambda / (2 * (1 - m.Lambda))
	for range m.K {
		h = own.Add(a.Mul(h).Sub(own).Map(func(r *graph.Node) *graph.Node {
			return graph.Mul(r, graph.OneMinus(graph.MulScalar(graph.Rsqrt(graph.MaxScalar(squaredLength(r), tau*tau)), tau)))
		}))
	}
	return h
}
