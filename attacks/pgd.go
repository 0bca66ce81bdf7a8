package attacks

import (
	"cmp"
	"context"
	"math"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// PGD is the topology attack of Xu et al. (IJCAI 2019): projected gradient ascent on a weight s ∈ [0,1]
// for every pair, with Σs ≤ Δ, then rounding by sampling.
//
//	s ← project(s + rate·∇L/√(t+1))
//
// Under poisoning it raises the training nodes' cross-entropy by default. Under evasion it raises the test
// nodes' probability margin, since cross-entropy spends the budget on nodes that are already wrong.
type PGD struct {
	Objective
	Steps int     `option:"steps" default:"200" in:"[1,1000000]" help:"steps of ascent"`
	Rate  float64 `option:"rate" default:"200" in:"(0,inf)" help:"size of the first step"`
}

// MinMax is PGD against a model that keeps learning: before each ascent it takes one step of Adam
// against the same loss (Xu et al., IJCAI 2019). That anticipates retraining, so it suits poisoning.
type MinMax PGD

// Perturb implements Attack.
func (a PGD) Perturb(ctx context.Context, t Target) (graphs.Perturbation, error) {
	return gnn.WithDefaults(a).run(ctx, t, a, 0)
}

// Perturb implements Attack.
func (a MinMax) Perturb(ctx context.Context, t Target) (graphs.Perturbation, error) {
	return PGD(gnn.WithDefaults(a)).run(ctx, t, a, 0.01)
}

type pgdState struct {
	// Flips holds the pairs with s > 0. Projection leaves few.
	Flips  []softFlip
	Learnt gnn.Learnt
}

func (a PGD) run(ctx context.Context, t Target, self Attack, learningRate float64) (p graphs.Perturbation, err error) {
	if t.Flips() == 0 {
		return p, nil
	}
	// A model that filters edges has its verdict on every pair kept.
	if err := requireMemory(8*float64(graphs.Pairs(t.Graph.NumNodes())), useBlocks); err != nil {
		return p, err
	}
	loss, nodes := "ce", "train"
	if t.Evasion {
		loss, nodes = "probability-margin", "test"
	}
	goal, err := a.goal(ctx, t, loss, nodes)
	if err != nil {
		return p, err
	}
	probe, err := t.Backend.NewLearningProbe(goal.model, t.Graph, goal.nodes, goal.loss, learningRate)
	if err != nil {
		return p, err
	}
	defer probe.Close()

	var state pgdState
	ascent := newAscent(t.Graph, t.Flips())
	err = Iterate(ctx, t, self, a.Steps, &state, func(i int) error {
		if err := requireMemory(2000*float64(len(state.Flips)), "at this rate very many pairs keep a weight, so raise it"); err != nil {
			return err
		}
		next, changes := pgdState{}, changesOf(state.Flips)
		probe.Reseed(stepSeed(t, i))
		if learningRate > 0 {
			if err := cmp.Or(probe.Recall(state.Learnt), probe.Descend(changes)); err != nil {
				return err
			}
			next.Learnt = probe.Learnt()
		}
		_, gradient, err := probe.Gradient(changes)
		if err != nil {
			return err
		}
		if next.Flips, err = ascent.step(ctx, state.Flips, gradient, a.Rate/math.Sqrt(float64(i+1))); err == nil {
			state = next
		}
		return err
	})
	if err = cmp.Or(err, probe.Recall(state.Learnt)); err != nil {
		return p, err
	}
	probe.Reseed(stepSeed(t, a.Steps))
	p.Flips, err = round(t, probe, state.Flips, random.Stream(t.Seed, "rounding"))
	return p, err
}

// stepSeed gives a random model fresh noise at each step, so that the attack averages over it.
func stepSeed(t Target, step int) int { return random.Stream(t.Seed, "steps").IntN(1<<30) + step }
