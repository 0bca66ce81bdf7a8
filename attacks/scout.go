package attacks

import (
	"cmp"
	"context"
	"fmt"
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
func (a Scout) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	a = gnn.WithDefaults(a)
	budget, each := t.possibleFlips(), max(1, graphs.Percent(a.Round)[0].Of(t.Graph.NumEdges()))
	size := cmp.Or(a.Block, max(8000, 200*each))
	if err := requireMemory(300*float64(size), "a smaller block needs less"); err != nil || budget == 0 {
		return p, err
	}
	goal, err := a.goal(ctx, t, "masked-ce", "test")
	if err != nil {
		return p, err
	}
	goal.model = goal.model.Relaxed()
	follower := &follower{Target: t, goal: goal}
	defer follower.close()

	var state scoutState
	err = Iterate(ctx, t, a, (budget+each-1)/each, &state, func(i int) error {
		gradient, err := follower.gradient(state.Flips, stepSeed(t, i*a.Draws))
		if err != nil {
			return err
		}
		leads, err := search(t.Graph, gradient, state, size, random.Stream(t.Seed, fmt.Sprint("round ", i)))
		for draw := 1; draw < a.Draws && err == nil && follower.probe.Random(); draw++ {
			if gradient, err = follower.gradient(state.Flips, stepSeed(t, i*a.Draws+draw)); err == nil {
				err = ascend(leads, gradient, 1)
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
func search(g *graphs.Graph, gradient *gnn.EdgeGradient, state scoutState, size int, rng *rand.Rand) (leads []softFlip, err error) {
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
		if err := ascend(block, gradient, 1); err != nil {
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

// A follower gives a goal's gradient as flips accumulate. It makes a new probe for each set of them if
// the model's probes are only true near their own graph.
type follower struct {
	Target
	goal  goal
	probe *gnn.Probe
	// made counts the flips that the probe's graph already has.
	made int
}

func (f *follower) gradient(flips []graphs.Edge, seed int) (*gnn.EdgeGradient, error) {
	if f.probe == nil {
		if err := f.moveTo(nil); err != nil {
			return nil, err
		}
	}
	if f.probe.Local() && f.made != len(flips) {
		if err := f.moveTo(flips); err != nil {
			return nil, err
		}
	}
	f.probe.Reseed(seed)
	_, gradient, err := f.probe.Gradient(f.Graph.Adjacency().Flipping(flips[f.made:]))
	return gradient, err
}

func (f *follower) moveTo(flips []graphs.Edge) error {
	g, err := f.Graph.Apply(graphs.Perturbation{Flips: flips})
	if err != nil {
		return err
	}
	probe, err := f.Backend.NewProbe(f.goal.model, g, f.goal.nodes, f.goal.loss)
	if err == nil {
		f.close()
		f.probe, f.made = probe, len(flips)
	}
	return err
}

func (f *follower) close() {
	if f.probe != nil {
		f.probe.Close()
	}
}
