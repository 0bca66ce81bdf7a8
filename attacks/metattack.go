package attacks

import (
	"context"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Metattack poisons a graph by meta-gradients (Zügner and Günnemann, ICLR 2019). For each flip it trains
// the linear model Â²XW₁W₂ afresh, differentiates
//
//	L = λ·CE(training nodes) + (1−λ)·CE(other nodes, against a surrogate's clean predictions)
//
// through all of that training, and flips the pair with the largest (1−2A)·∂L/∂A. The gradient is
// exact, but no n×n array is ever formed.
type Metattack struct {
	Lambda      float64   `option:"lambda" default:"0" in:"[0,1]" help:"weight of the training loss: 0 is Meta-Self, 1 is Meta-Train"`
	Approximate bool      `option:"approximate" help:"sum the gradients along a training with Adam, without differentiating through it"`
	DegreeTest  bool      `option:"degree-test" help:"allow only flips that keep the degree distribution"`
	Singletons  bool      `option:"singletons" help:"allow deletions that isolate a node"`
	Steps       int       `option:"steps" default:"100" in:"[1,1000]" help:"steps of the inner training"`
	Hidden      int       `option:"hidden" default:"16" in:"[1,1024]" help:"width of the inner model"`
	Surrogate   gnn.Model `option:"surrogate" help:"the model that labels the other nodes (default: a GCN)"`
}

// Needs implements the declaration that NeedsOf reads.
func (Metattack) Needs() Needs { return Needs{Nested: true} }

// Perturb implements Attack.
func (a Metattack) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	resolved := gnn.WithDefaults(a)
	if err := requireMemory(resolved.bytes(t), useBlocks); err != nil {
		return p, err
	}
	var meta *metaGradient
	var release func()
	t.Backend, release = t.Backend.Exclusive()
	defer release()
	defer func() { meta.close() }()

	p.Flips, err = Greedy(ctx, t, a, func(earlier []graphs.Edge) (flip graphs.Edge, found bool, err error) {
		if meta == nil {
			labels, err := resolved.pseudoLabels(ctx, t)
			if err != nil {
				return flip, false, err
			}
			meta = newMetaGradient(resolved, t, labels)
		}
		w1, w2 := resolved.initialWeights(t, len(earlier))
		return meta.bestFlip(earlier, w1, w2)
	})
	return p, err
}

// bytes estimates the peak memory, most of which is a few arrays with a row for each node.
func (a Metattack) bytes(t Target) float64 {
	n, train, d := float64(t.Graph.NumNodes()), float64(len(t.Train.Nodes)), float64(t.Graph.Features().Cols())
	if a.Approximate {
		return 4 * (24*n*float64(a.Steps*t.Classes) + 4*train*d)
	}
	return 4 * (4*n*train + 8*train*d)
}

// pseudoLabels come from a surrogate trained without the validation nodes.
func (a Metattack) pseudoLabels(ctx context.Context, t Target) ([]int, error) {
	task := t.Task
	task.Validation = graphs.Labelled{}
	if a.Surrogate == nil {
		a.Surrogate = gnn.GCN{}
	}
	surrogate, err := t.train(ctx, a.Surrogate, task)
	if err != nil {
		return nil, err
	}
	return t.selfLabels(surrogate)
}

// initialWeights are drawn anew for each flip, within ±1/√(columns).
func (a Metattack) initialWeights(t Target, flip int) (w1, w2 gnn.Tensor) {
	rng := random.Stream(t.Seed, fmt.Sprint("inner weights ", flip))
	draw := func(rows, cols int) gnn.Tensor {
		bound, _ := gnn.FanOut(rows, cols)
		w := gnn.Tensor{Rows: rows, Cols: cols, Values: make([]float32, rows*cols)}
		for i := range w.Values {
			w.Values[i] = float32(bound) * (2*rng.Float32() - 1)
		}
		return w
	}
	return draw(t.Graph.Features().Cols(), a.Hidden), draw(a.Hidden, t.Classes)
}

// lossWeights returns each node's share of L, at its label, as a nodes×classes array.
func (a Metattack) lossWeights(t Target, labels []int) []float32 {
	weights := make([]float32, len(labels)*t.Classes)
	others := slices.Concat(t.Validation.Nodes, t.Test)
	for _, node := range others {
		weights[node*t.Classes+labels[node]] = float32((1 - a.Lambda) / float64(len(others)))
	}
	for _, node := range t.Train.Nodes {
		weights[node*t.Classes+labels[node]] = float32(a.Lambda / float64(len(t.Train.Nodes)))
	}
	return weights
}
