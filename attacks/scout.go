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

// Scout is the greedy attack of an audit. Each round it takes the gradient on the graph as it now is,
// through the model's relaxation if it has one, and flips the best pairs that share no node. It finds
// them without a pass over all pairs, by recombining the ends of the best so far. What the model computes
// from the edges on the host is computed anew each round. By default it raises the cross-entropy of the
// test nodes that are still right.
type Scout struct {
	Objective
	Round float64 `option:"round" default:"0.25" in:"(0,100]" help:"flips in each round, as a percentage of the edges"`
	Block int     `option:"block" in:"[16,1000000000]" help:"pairs tried in each of a round's three generations (default: 8,000, or 200 for each flip if that is more)"`
	Draws int     `option:"draws" default:"4" in:"[1,1000]" help:"draws of a random model's noise that a round averages over"`
}

// Needs implements the declaration that NeedsOf reads.
func (a Scout) Needs() Needs {
	needs := a.Objective.Needs()
	needs.Nested = true
	return needs
}

type scoutState struct {
	Flips []graphs.Edge
	// Leads are the best pairs of the last round, from which the next search starts.
	Leads []graphs.Edge
}

// Perturb implements Attack.
func (a Scout) Perturb(ctx context.Context, t Target) (graphs.Perturbation, error) {
	return gnn.WithDefaults(a).run(ctx, t, a, "masked-ce", math.MaxInt32, func(clean goal, _ []graphs.Edge) ([]goal, error) {
		return []goal{clean}, nil
	})
}

// run raises the sum of the goals that aim returns for the flips so far, which it asks for after every so many rounds.
func (a Scout) run(ctx context.Context, t Target, self Attack, loss string, rounds int,
	aim func(clean goal, flips []graphs.Edge) ([]goal, error),
) (p graphs.Perturbation, err error) {
	budget, each := t.possibleFlips(), max(1, graphs.Percent(a.Round)[0].Of(t.Graph.NumEdges()))
	size := cmp.Or(a.Block, max(8000, 200*each))
	if err := requireMemory(300*float64(size), "a smaller block needs less"); err != nil || budget == 0 {
		return p, err
	}
	clean, err := a.goal(ctx, t, loss, "test")
	if err != nil {
		return p, err
	}
	var team followers
	defer func() { team.close() }()

	var state scoutState
	err = Iterate(ctx, t, self, (budget+each-1)/each, &state, func(i int) error {
		if team == nil || i%rounds == 0 {
			goals, err := aim(clean, state.Flips[:min(len(state.Flips), (i-i%rounds)*each)])
			if err != nil {
				return err
			}
			team.close()
			team = follow(t, goals)
		}
		addSlopes, err := team.climb(state.Flips, stepSeed(t, i*a.Draws))
		if err != nil {
			return err
		}
		leads, err := search(t.Graph, addSlopes, state, size, random.Stream(t.Seed, fmt.Sprint("round ", i)))
		for draw := 1; draw < a.Draws && err == nil && team.random(); draw++ {
			if addSlopes, err = team.climb(state.Flips, stepSeed(t, i*a.Draws+draw)); err == nil {
				err = addSlopes(leads)
			}
		}
		if err != nil {
			return err
		}
		// Two flips at one node each count on the other not being made, so those come last.
		first, rest := apart(above(leads, 0), 1)
		state.Leads = pairsOf(slices.Concat(first, rest))
		state.Flips = append(state.Flips, state.Leads[:min(each, len(state.Leads))]...)
		return nil
	})
	p.Flips = state.Flips[:min(budget, len(state.Flips))]
	return p, err
}

// search returns the pairs with the steepest slopes that it finds, other than those already flipped.
// It tries the edges and the earlier leads, and then pairs made of a lead's end and any node, or of two leads' ends.
func search(g *graphs.Graph, addSlopes climb, state scoutState, size int, rng *rand.Rand) (leads []softFlip, err error) {
	const generations, leadsPerNode = 3, 4
	seen := make(map[graphs.Edge]bool, g.NumEdges()+generations*size)
	for _, flip := range state.Flips {
		seen[flip] = true
	}
	var block []softFlip
	try := func(u, v int32) {
		if pair := graphs.Pair(int(u), int(v)); u != v && !seen[pair] {
			seen[pair], block = true, append(block, newSoftFlip(g, pair))
		}
	}
	anyNode := func() int32 { return rng.Int32N(int32(g.NumNodes())) }
	leadsEnd := func() int32 {
		if len(leads) == 0 {
			return anyNode()
		}
		x := rng.Float64() // Its square favours the best.
		lead := leads[int(x*x*float64(len(leads)))].Pair
		return [2]int32{lead.U, lead.V}[rng.IntN(2)]
	}

	for _, pair := range slices.Concat(state.Leads, g.Edges()) {
		try(pair.U, pair.V)
	}
	for range generations {
		for range size / 2 {
			try(leadsEnd(), anyNode())
			try(leadsEnd(), leadsEnd())
		}
		if err := addSlopes(block); err != nil {
			return nil, err
		}
		leads, _ = apart(append(leads, above(block, 0)...), leadsPerNode)
		leads, block = leads[:min(len(leads), size/16)], block[:0]
	}
	return leads, nil
}

// apart sorts the flips, heaviest first, and sets aside those at a node that already has the most allowed.
func apart(flips []softFlip, most int) (kept, rest []softFlip) {
	slices.SortFunc(flips, heavierFirst)
	used := map[int32]int{}
	for _, f := range flips {
		if max(used[f.Pair.U], used[f.Pair.V]) >= most {
			rest = append(rest, f)
			continue
		}
		kept = append(kept, f)
		used[f.Pair.U]++
		used[f.Pair.V]++
	}
	return kept, rest
}
