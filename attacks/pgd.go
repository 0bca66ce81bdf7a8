package attacks

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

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

// An ascent takes projected steps on every pair of a graph.
type ascent struct {
	edges  []graphs.Edge
	budget int
	// listed has a bit for each pair, set if the step has it among the known flips.
	listed []uint64
	// flips is memory for a step's candidates.
	flips []softFlip
}

func newAscent(g *graphs.Graph, budget int) *ascent {
	return &ascent{edges: g.Edges(), budget: budget, listed: make([]uint64, graphs.Pairs(g.NumNodes())/64+1)}
}

func (a *ascent) bit(pair graphs.Edge) (word *uint64, mask uint64) {
	k := uint64(pair.Index())
	return &a.listed[k/64], 1 << (k % 64)
}

// known lists the current flips, and then the other edges.
func (a *ascent) known(current []softFlip) []softFlip {
	clear(a.listed)
	flips := append(a.flips[:0], current...)
	for _, f := range current {
		word, mask := a.bit(f.Pair)
		*word |= mask
	}
	for _, edge := range a.edges {
		if word, mask := a.bit(edge); *word&mask == 0 {
			*word |= mask
			flips = append(flips, softFlip{Pair: edge, Sign: -1})
		}
	}
	return flips
}

// step returns the pairs left with s > 0.
//
// The pairs that are edges or already have weight are few, and give a floor for the projection's shift.
// Any other pair matters only if its step exceeds that floor, so a scan keeps just those.
func (a *ascent) step(ctx context.Context, current []softFlip, gradient *gnn.EdgeGradient, rate float64) ([]softFlip, error) {
	flips := a.known(current)
	if err := ascend(flips, gradient, rate); err != nil {
		return nil, err
	}

	var mutex sync.Mutex
	const coarse = 0.02
	floor, _ := shift(flips, a.budget, coarse)
	known, limit := len(flips), len(flips)*3/2
	threshold := func() float32 {
		mutex.Lock()
		defer mutex.Unlock()
		return 0.999 * floor / float32(rate) // The margin keeps rounding in the division from hiding a pair.
	}
	err := gradient.Above(ctx, threshold, func(pairs []graphs.Edge, slopes []float32) {
		mutex.Lock()
		defer mutex.Unlock()
		for i, pair := range pairs {
			if word, mask := a.bit(pair); *word&mask == 0 && float32(rate)*slopes[i] > floor {
				flips = append(flips, softFlip{pair, 1, float32(rate) * slopes[i]})
			}
		}
		if len(flips) > limit {
			floor, _ = shift(flips, a.budget, coarse)
			flips = flips[:known+len(keepAbove(flips[known:], floor))]
			limit = max(limit, len(flips)*3/2)
		}
	})
	if a.flips = flips; err != nil {
		return nil, err
	}
	project(flips, a.budget)
	// Pairs arrive in any order, and the result must not depend on it.
	joined := keepAbove(flips[known:], 0)
	slices.SortFunc(joined, func(a, b softFlip) int { return cmp.Compare(a.Pair.Index(), b.Pair.Index()) })
	return slices.Concat(keepAbove(flips[:known], 0), joined), nil
}
