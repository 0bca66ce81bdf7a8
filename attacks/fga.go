package attacks

import (
	"context"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// FGA is the fast gradient attack (Chen et al., 2018). For a target u it keeps flipping the pair (u, v)
// with the largest (1−2A)·∂CE/∂A, against the model's clean prediction for u. It may undo its own flips.
// True labels serve only to choose the targets by margin.
type FGA struct {
	Targeting
	Surrogate gnn.Model `option:"surrogate" help:"attack this model and transfer the result (default: the victim under evasion, else a GCN)"`
}

// Needs implements the declaration that NeedsOf reads.
func (a FGA) Needs() Needs {
	return Needs{TrueLabels: a.Node == nil && a.Nodes == nil && a.Select != "degree", Victim: a.Surrogate == nil}
}

// Perturb implements Attack.
func (a FGA) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	targets, err := a.targets(ctx, t)
	if err != nil {
		return p, err
	}
	model, err := t.model(ctx, a.Surrogate)
	if err != nil {
		return p, err
	}
	labels, err := t.selfLabels(model)
	if err != nil {
		return p, err
	}
	return inSequence(ctx, t, a, targets, func(current *graphs.Graph, node, budget int) (*graphs.Graph, error) {
		flips, err := fgaFlips(ctx, t.Backend, model, current, node, labels[node], budget)
		if err != nil {
			return nil, err
		}
		return current.Apply(graphs.Perturbation{Flips: flips})
	})
}

// fgaFlips returns the flips that stand at the end, in the order made.
func fgaFlips(ctx context.Context, b *gnn.Backend, model *gnn.Trained, g *graphs.Graph, node, label, budget int) (flips []graphs.Edge, err error) {
	probe, err := b.NewProbe(model, g, []int{node}, gnn.CrossEntropy([]int{label}))
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	for ; budget > 0 && ctx.Err() == nil; budget-- {
		var candidates []softFlip
		for other := range g.NumNodes() {
			if candidate := newSoftFlip(g, graphs.Pair(node, other)); other != node {
				if slices.Contains(flips, candidate.Pair) {
					candidate.Sign *= -1
				}
				candidates = append(candidates, candidate)
			}
		}
		_, gradient, err := probe.Gradient(g.Adjacency().Flipping(flips))
		if err == nil {
			err = ascend(candidates, gradient, 1)
		}
		if err != nil {
			return nil, err
		}
		best := heaviest(candidates, 1)
		if len(best) == 0 {
			break
		}
		if i := slices.Index(flips, best[0]); i >= 0 {
			flips = slices.Delete(flips, i, i+1)
		} else {
			flips = append(flips, best[0])
		}
	}
	return flips, ctx.Err()
}
