package robust

import (
	"github.com/gauntlet/gauntlet/gnn"
)

// MidGCN (after huangJC0429/Mid-GCN) replaces a GCN's low-pass filter by a mid-pass one. With S = D^-½·A·D^-½,
// without loops, M = (αI − S)(I + S), and X̄ the features with rows that sum to one,
//
//	logits = M·drop(ReLU(M·drop(X̄)·W₁))·W₂ + b₂.
type MidGCN struct {
	Alpha        *float64 `option:"alpha" default:"0.5" in:"[0,2]" tune:"0.2|0.3|0.5|0.55|2" help:"where the filter crosses zero"`
	Hidden       int      `option:"hidden" default:"256" in:"[1,65536]" tune:"64|256" help:"width of the hidden layer"`
	Dropout      *float64 `option:"dropout" default:"0.6" in:"[0,1)" help:"share of each layer's inputs dropped in training"`
	gnn.Training `defaults:"select=accuracy"`
}

// Forward implements gnn.Model.
func (m MidGCN) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	s := a.Normalised()
	filter := func(x gnn.Value) gnn.Value {
		x = x.Add(s.Mul(x))
		return x.Scale(*m.Alpha).Sub(s.Mul(x))
	}
	first, _ := gnn.FanOut(x.Width(), m.Hidden)
	second, _ := gnn.FanOut(m.Hidden, p.Classes())
	h := filter(p.Dropout(x, *m.Dropout).MatMul(p.Weights("layer1.weight", x.Width(), m.Hidden, first)).Mul(inverseRowSums(p)))
	h = p.Dropout(p.Hidden(h).ReLU(), *m.Dropout)
	return filter(h.MatMul(p.Weights("out.weight", m.Hidden, p.Classes(), second))).Add(p.Weights("out.bias", 1, p.Classes(), second))
}
