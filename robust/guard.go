package robust

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// Guard is GNNGuard (Zhang and Zitnik, NeurIPS 2020) as its authors' code has it. Before each
// convolution, with sᵢⱼ the cosine of that layer's inputs, it prunes the edges with sᵢⱼ below a threshold
// and weights the rest, and each node's loop, by
//
//	wᵢⱼ = exp(sᵢⱼ / Σₖ sᵢₖ).
//
// The layer then propagates by wᵀ, normalised if the base model's own operator is.
type Guard struct {
	Base      gnn.Model
	Threshold float64 `option:"threshold" default:"0.1" in:"(0,1]" tune:"0.02|0.05|0.1|0.2" help:"prune edges whose cosine is below this"`
	Diagonal  string  `option:"diagonal" default:"kept" in:"kept|cleared" help:"count a node's cosine with itself, or give its loop exp(1/(neighbours+1))"`
	Soft      bool    `option:"soft" help:"leave pruned edges at weight 1, as the GINGuard of NoisyGNN's code does"`
	Memory    bool    `option:"memory" help:"mix each layer's weights with the layer before's, by a learnt gate"`
}

// guarded is one layer's w: the edges, and the loops apart.
type guarded struct {
	edges gnn.Operator
	loops gnn.Value
}

// Forward implements gnn.Model.
func (m Guard) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	nodes := withFeatures(p)
	if !m.Soft {
		a = prune(a, nodes.Features().Cosine, m.Threshold)
		p.ReportKept(a)
	}
	var hidden *gnn.Value
	var previous func(gnn.Value) gnn.Value
	remaining := a
	hooked := p.WithHook(func(h gnn.Value) gnn.Value {
		hidden = &h
		return h
	}).WithPropagation(func(base gnn.Operator) func(gnn.Value) gnn.Value {
		var w guarded
		switch {
		case previous == nil:
			w = m.byFeatures(p, nodes.Features(), a)
		case hidden == nil:
			refuse("the base model does not mark its hidden states with Pass.Hidden")
		default:
			w, remaining = m.byHidden(constantInTraining(p, hidden.ReLU()), remaining)
		}
		propagate := w.like(base)
		if earlier, current := previous, propagate; m.Memory && earlier != nil {
			gate := p.Weights("guard.gate", 1, 1, 0.5).Shift(0.5)
			propagate = func(x gnn.Value) gnn.Value { return current(x).Add(earlier(x).Sub(current(x)).Mul(gate)) }
		}
		previous = propagate
		return propagate
	})
	logits := orGCN(m.Base).Forward(hooked, x, a)
	if previous == nil {
		refuse("the base model has no Pass.Conv to guard")
	}
	return logits
}

// own is a node's cosine with itself, as far as it counts in its row's sum.
func (m Guard) own() float64 {
	if m.Diagonal == "kept" {
		return 1
	}
	return 0
}

// byFeatures weights the first layer. Features are wide and never change, so this is done once, on the host.
func (m Guard) byFeatures(p *gnn.Pass, x *graphs.Matrix, a gnn.Operator) guarded {
	similarity := func(i, j int) float64 {
		if s := x.Cosine(i, j); s >= m.Threshold {
			return s
		}
		return 0
	}
	sums, counts := slices.Repeat([]float64{m.own()}, x.Rows()), make([]float64, x.Rows())
	for e := range a.Matrix().All() {
		if s := similarity(int(e.Row), int(e.Col)); s > 0 {
			sums[e.Row], counts[e.Row] = sums[e.Row]+s, counts[e.Row]+1
		}
	}
	return guarded{
		a.Weighted(func(i, j int) float64 { return math.Exp(similarity(i, j) / max(sums[i], similarity(i, j), tiny)) }),
		p.Column(x.Rows(), func(i int) float64 {
			if m.Diagonal == "kept" {
				return math.Exp(1 / sums[i])
			}
			return math.Exp(1 / (counts[i] + 1))
		}),
	}
}

const tiny = 1e-12

// byHidden weights a later layer, and returns the edges that are left for the next.
func (m Guard) byHidden(h gnn.Value, a gnn.Operator) (w guarded, remaining gnn.Operator) {
	unit, width := h.Map(func(h *graph.Node) *graph.Node { return graph.Div(h, root(squaredLength(h))) }), h.Width()
	similarity := func(u, v *graph.Node) (s, kept *graph.Node) {
		s = sumOfRow(graph.Mul(u, v))
		kept = graph.StopGradient(graph.NonNegativeIndicator(graph.AddScalar(s, -m.Threshold)))
		return graph.Mul(s, kept), kept
	}
	remaining = a.Reweighted(unit, unit, func(u, v *graph.Node) *graph.Node { _, kept := similarity(u, v); return kept })
	sums := a.Reweighted(unit, unit, func(u, v *graph.Node) *graph.Node { s, _ := similarity(u, v); return s }).Degrees().Shift(m.own())
	if w.loops = sums; m.Diagonal == "cleared" {
		w.loops = remaining.Degrees().Shift(1)
	}
	w.loops = w.loops.Map(func(x *graph.Node) *graph.Node { return graph.Exp(graph.Reciprocal(x)) })
	w.edges = a.Reweighted(unit.Combine(sums, beside), unit, func(target, v *graph.Node) *graph.Node {
		s, kept := similarity(columns(target, 0, width), v)
		weight := graph.Exp(graph.Div(s, graph.MaxScalar(graph.Max(columns(target, width, width+1), s), tiny)))
		if m.Soft {
			return weight
		}
		return graph.Mul(weight, kept)
	})
	if m.Soft {
		return w, a
	}
	return w, remaining
}

// like returns x → wᵀx in the manner of the base's operator: normalised as a GCN's, or with GIN's second loop.
func (w guarded) like(base gnn.Operator) func(gnn.Value) gnn.Value {
	loops, normalised := base.Recipe()
	diagonal := w.loops.Shift(max(0, loops-1))
	plain := func(x gnn.Value) gnn.Value { return w.edges.Transposed().Mul(x).Add(x.Mul(diagonal)) }
	if !normalised {
		return plain
	}
	scale := w.edges.Degrees().Add(diagonal).InverseRoot()
	return func(x gnn.Value) gnn.Value { return plain(x.Mul(scale)).Mul(scale) }
}
