package robust

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
)

// RUNG (after chris-hzc/RUNG) smooths an MLP's logits F⁰ over weights that fall to zero for edges whose
// ends disagree. With yᵢⱼ = ‖Fᵢ/√dᵢ − Fⱼ/√dⱼ‖, zᵢⱼ = √(yᵢⱼ + 0.01) and λ = 1/λ̂ − 1, each step is
//
//	wᵢⱼ = max(0, 1/(2zᵢⱼ) − 1/(2γ)),  Fᵢ ← (Σⱼ wᵢⱼÂᵢⱼFⱼ + λF⁰ᵢ) / (Σⱼ wᵢⱼAᵢⱼ/dᵢ + λ).
type RUNG struct {
	Gamma        float64  `option:"gamma" default:"6" in:"(0,inf)" tune:"0.5|1|3|6" help:"edges are cut at z = γ"`
	Lambda       float64  `option:"lambda" default:"0.9" in:"(0,1)" tune:"0.7|0.8|0.9" help:"λ̂, the weight of the neighbours"`
	Steps        int      `option:"steps" default:"10" in:"[1,1000]" help:"steps of smoothing"`
	Squared      bool     `option:"squared" help:"take z = √(y² + 0.01), as its penalty implies and its code does not"`
	Hidden       int      `option:"hidden" default:"64" in:"[1,65536]" help:"width of the MLP"`
	Dropout      *float64 `option:"dropout" default:"0.5" in:"[0,1)" help:"share of hidden units dropped in training"`
	gnn.Training `defaults:"epochs=300,rate=0.05,select=last"`
}

// Forward implements gnn.Model.
func (m RUNG) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	h := p.Hidden(p.Linear("layer1", x, m.Hidden, gnn.FanIn)).ReLU()
	own := p.Linear("out", p.Dropout(h, *m.Dropout), p.Classes(), gnn.FanIn)

	f, lambda, scale := own, 1/m.Lambda-1, a.WithLoops(1).Degrees().InverseRoot()
	for range m.Steps {
		scaled := f.Mul(scale)
		w := a.Reweighted(constantInTraining(p, scaled), constantInTraining(p, scaled), m.weight)
		f = w.Mul(scaled).Mul(scale).Add(own.Scale(lambda)).Combine(w.Degrees().Mul(scale).Mul(scale).Shift(lambda), graph.Div)
	}
	return f
}

func (m RUNG) weight(u, v *graph.Node) *graph.Node {
	y := squaredLength(graph.Sub(u, v))
	if !m.Squared {
		y = root(y)
	}
	return graph.MaxScalar(graph.MulScalar(graph.AddScalar(graph.Rsqrt(graph.AddScalar(y, 0.01)), -1/m.Gamma), 0.5), 0)
}
