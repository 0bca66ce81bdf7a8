package gnn

import "fmt"

// Shape holds the options that the plain models share.
type Shape struct {
	Layers  int      `option:"layers" default:"2" in:"[1,1000]" help:"number of layers"`
	Hidden  int      `option:"hidden" default:"16" in:"[1,65536]" tune:"16|32|64" help:"width of the hidden layers"`
	Dropout *float64 `option:"dropout" default:"0.5" in:"[0,1)" tune:"0.2|0.5|0.8" help:"share of hidden units dropped in training"`
}

func layerName(layer int) string { return fmt.Sprint("layer", layer) }

// GCN is the graph convolutional network of Kipf and Welling, as DeepRobust builds it.
// With Â = D^-½(A+I)D^-½ and two layers,
//
//	logits = Â·drop(ReLU(ÂXW₁ + b₁))·W₂ + b₂.
type GCN struct {
	Shape
	Training
}

// Forward implements Model.
func (m GCN) Forward(p *Pass, x Value, a Operator) Value {
	m = WithDefaults(m)
	p.Optimise(m.Training)
	a = a.WithLoops(1).Normalised()
	for layer := 1; layer < m.Layers; layer++ {
		x = p.Dropout(p.Hidden(p.Conv(layerName(layer), a, x, m.Hidden, FanOut)).ReLU(), *m.Dropout)
	}
	return p.Conv("out", a, x, p.Classes(), FanOut)
}

// GIN is the graph isomorphism network of Xu et al., as NoisyGNN's code builds it. With M = A + 2I,
// not normalised, each layer is H ← drop(ReLU(MHW + b)), and a linear readout follows.
type GIN struct {
	Shape
	Training
}

// Forward implements Model.
func (m GIN) Forward(p *Pass, x Value, a Operator) Value {
	m = WithDefaults(m)
	p.Optimise(m.Training)
	a = a.WithLoops(2)
	for layer := 1; layer <= m.Layers; layer++ {
		// Hooks act between two ReLUs, where NoisyGIN has its noise. Without hooks the second costs nothing.
		x = p.Dropout(p.Hidden(p.Conv(layerName(layer), a, x, m.Hidden, FanIn).ReLU()).ReLU(), *m.Dropout)
	}
	return p.Linear("out", x, p.Classes(), FanIn)
}

// MLP is a GCN that ignores the edges. No attack on them can move it, which makes it the floor that a
// defence must stay above to be worth having.
type MLP struct {
	Shape
	Training
}

// Forward implements Model.
func (m MLP) Forward(p *Pass, x Value, _ Operator) Value {
	m = WithDefaults(m)
	p.Optimise(m.Training)
	for layer := 1; layer < m.Layers; layer++ {
		x = p.Dropout(p.Hidden(p.Linear(layerName(layer), x, m.Hidden, FanOut)).ReLU(), *m.Dropout)
	}
	return p.Linear("out", x, p.Classes(), FanOut)
}
