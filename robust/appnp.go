package robust

import (
	"cmp"
	"math"

	"github.com/gauntlet/gauntlet/gnn"
)

// APPNP ("Predict then Propagate", ICLR 2019) smooths an MLP's logits F⁰ by personalised PageRank:
//
//	F ← (1−α)·D⁻¹(A+I)·F + α·F⁰.
//
// The paper normalises symmetrically, which gives a neighbour of low degree more weight, and so
// gives an attacker more for each flip. The defaults are those chosen for SelfTrain.
type APPNP struct {
	Steps        int      `option:"steps" default:"4" in:"[1,1000]" tune:"2|4|10" help:"steps of smoothing"`
	Teleport     float64  `option:"teleport" default:"0.2" in:"(0,1]" tune:"0.1|0.2|0.5" help:"α, the weight of a node's own logits"`
	Symmetric    bool     `option:"symmetric" help:"normalise as a GCN does, as in the paper"`
	Length       float64  `option:"length" default:"8" in:"(0,inf)" tune:"4|8|16" help:"each node's features are scaled to this length, so that one weight decay suits any graph"`
	Hidden       int      `option:"hidden" default:"16" in:"[1,65536]" tune:"16|32|64" help:"width of the MLP"`
	Dropout      *float64 `option:"dropout" default:"0.5" in:"[0,1)" help:"share of hidden units dropped in training"`
	gnn.Training `defaults:"epochs=100,rate=0.02,decay=0.005"`
}

// Forward implements gnn.Model.
func (m APPNP) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	features := p.Nodes().Features()
	toLength := p.Column(x.Rows(), func(node int) float64 { return m.Length / cmp.Or(math.Sqrt(features.Dot(node, node)), m.Length) })
	bound, _ := gnn.FanOut(x.Width(), m.Hidden)
	h := x.MatMul(p.Weights("layer1.weight", x.Width(), m.Hidden, bound)).Mul(toLength).Add(p.Weights("layer1.bias", 1, m.Hidden, bound))
	own := p.Linear("out", p.Dropout(p.Hidden(h).ReLU(), *m.Dropout), p.Classes(), gnn.FanOut)

	if a = a.WithLoops(1); m.Symmetric {
		a = a.Normalised()
	} else {
		scale := a.Degrees().InverseRoot()
		a = a.Scaled(scale.Mul(scale), gnn.Value{})
	}
	f := own
	for range m.Steps {
		f = a.Mul(f).Scale(1 - m.Teleport).Add(own.Scale(m.Teleport))
	}
	return f
}
