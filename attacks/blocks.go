package attacks

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// PRBCD is projected randomised block coordinate descent (Geisler et al., NeurIPS 2021), as PyTorch
// Geometric runs it: PGD on a random block of pairs, whose useless members are redrawn at each step.
// It needs no memory beyond the block. By default it raises the test nodes' probability margin.
type PRBCD struct {
	Objective
	Block    int     `option:"block" in:"[1,1000000000]" help:"pairs considered at a time (default: 250,000, or four times the budget if that is more)"`
	Steps    int     `option:"steps" default:"125" in:"[1,1000000]" help:"steps of ascent"`
	Resample int     `option:"resample" in:"[1,1000000]" help:"steps after which the best block is kept for good (default: four fifths of them)"`
	Rate     float64 `option:"rate" default:"1000" in:"(0,inf)" help:"step size, before it is multiplied by budget/nodes"`
}

type prbcdState struct {
	Block, Best []softFlip
	BestLoss    float64
}

// Perturb implements Attack.
func (a PRBCD) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	a = gnn.WithDefaults(a)
	size, probe, err := prepareBlocks(ctx, t, a.Objective, "probability-margin", a.Block)
	if probe == nil {
		return p, err
	}
	defer probe.Close()

	budget, resampling := t.Flips(), cmp.Or(a.Resample, max(1, a.Steps*4/5))
	state := prbcdState{Block: refill(t.Graph, nil, size, random.Stream(t.Seed, "first block"))}
	err = Iterate(ctx, t, a, a.Steps, &state, func(i int) error {
		probe.Reseed(stepSeed(t, i))
		_, gradient, err := probe.Gradient(changesOf(state.Block))
		if err != nil {
			return err
		}
		rate := a.Rate * float64(budget) / float64(t.Graph.NumNodes()) / math.Sqrt(float64(max(0, i-resampling)+1))
		if err := ascend(state.Block, gradient, rate); err != nil {
			return err
		}
		project(state.Block, budget)
		loss, err := probe.Loss(t.Graph.Adjacency().Flipping(heaviest(state.Block, budget)))
		if i == 0 || loss > state.BestLoss {
			state.Best, state.BestLoss = append(state.Best[:0], state.Block...), loss
		}
		if i < resampling-1 {
			state.Block = refill(t.Graph, heavierHalf(state.Block), size, random.Stream(t.Seed, fmt.Sprint("block ", i)))
		} else if i == resampling-1 {
			state.Block = slices.Clone(state.Best)
		}
		return err
	})
	if err != nil {
		return p, err
	}
	probe.Reseed(stepSeed(t, a.Steps))
	p.Flips, err = round(t, probe, state.Best, random.Stream(t.Seed, "rounding"))
	return p, err
}

// GRBCD is the greedy variant: it spreads the budget over its steps, and at each flips for good the
// pairs of a fresh block with the largest gradients. By default it raises the cross-entropy of the test
// nodes that are still right.
type GRBCD struct {
	Objective
	Block int `option:"block" in:"[1,1000000000]" help:"pairs considered at a time (default: 250,000, or four times the budget if that is more)"`
	Steps int `option:"steps" default:"125" in:"[1,1000000]" help:"rounds of flips"`
}

// Perturb implements Attack.
func (a GRBCD) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	a = gnn.WithDefaults(a)
	size, probe, err := prepareBlocks(ctx, t, a.Objective, "masked-ce", a.Block)
	if probe == nil {
		return p, err
	}
	defer probe.Close()

	budget := t.Flips()
	err = Iterate(ctx, t, a, min(a.Steps, budget), &p.Flips, func(i int) error {
		probe.Reseed(stepSeed(t, i))
		_, gradient, err := probe.Gradient(t.Graph.Adjacency().Flipping(p.Flips))
		if err != nil {
			return err
		}
		block := refill(t.Graph, nil, size, random.Stream(t.Seed, fmt.Sprint("block ", i)))
		if err := ascend(block, gradient, 1); err != nil {
			return err
		}
		for _, flipped := range p.Flips {
			if k, found := slices.BinarySearchFunc(block, flipped.Index(), func(f softFlip, index int64) int { return cmp.Compare(f.Pair.Index(), index) }); found {
				block[k].Weight = 0
			}
		}
		// The remainder of budget/steps goes to the first rounds.
		p.Flips = append(p.Flips, heaviest(block, (budget+a.Steps-1-i)/a.Steps)...)
		return nil
	})
	return p, err
}

// prepareBlocks returns the block's size and a probe, or no probe if there is an error or nothing to do.
func prepareBlocks(ctx context.Context, t Target, o Objective, loss string, block int) (size int, probe *gnn.Probe, err error) {
	budget := t.possibleFlips()
	if size = cmp.Or(block, max(250_000, 4*budget)); size <= budget {
		return 0, nil, fmt.Errorf("its block of %d pairs must be larger than the budget of %d", size, budget)
	}
	if err := requireMemory(100*float64(min(int64(size), graphs.Pairs(t.Graph.NumNodes()))), "a smaller block needs less"); err != nil || budget == 0 {
		return 0, nil, err
	}
	goal, err := o.goal(ctx, t, loss, "test")
	if err != nil {
		return 0, nil, err
	}
	if probe, err = t.Backend.NewProbe(goal.model, t.Graph, goal.nodes, goal.loss); err != nil {
		return 0, nil, err
	}
	return size, probe, nil
}

// heavierHalf drops the flips without weight, or the lighter half if that is more.
func heavierHalf(block []softFlip) []softFlip {
	kept := above(block, 0)
	if len(kept) <= len(block)/2 {
		return kept
	}
	weights := make([]float32, len(kept))
	for i, f := range kept {
		weights[i] = f.Weight
	}
	slices.Sort(weights)
	return above(kept, weights[len(kept)-len(block)/2-1])
}

// refill adds to a block, sorted by pair index, the distinct results of uniform draws with replacement
// until about size are drawn in all. Exponential gaps give those in order, so that nothing is sorted.
func refill(g *graphs.Graph, kept []softFlip, size int, rng *rand.Rand) []softFlip {
	total := graphs.Pairs(g.NumNodes())
	meanGap := float64(total) / float64(max(1, size-len(kept)))
	block := make([]softFlip, 0, min(total, int64(size+size/64)))
	for index := int64(rng.ExpFloat64() * meanGap); index < total; index += 1 + int64(rng.ExpFloat64()*meanGap) {
		for len(kept) > 0 && kept[0].Pair.Index() < index {
			block, kept = append(block, kept[0]), kept[1:]
		}
		if len(kept) == 0 || kept[0].Pair.Index() != index {
			block = append(block, newSoftFlip(g, graphs.NthPair(index)))
		}
	}
	return append(block, kept...)
}
