package attacks

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// An ascent takes projected steps on every pair of a graph.
type ascent struct {
	edges         []graphs.Edge
	nodes, budget int
	// listed has a bit for each pair, set if the step has it among the known flips.
	listed []uint64
	// flips is memory for a step's candidates.
	flips []softFlip
	// shifts holds the last two steps' shifts, per unit of rate. They affect the time, never the result.
	shifts [2]float32
}

func newAscent(g *graphs.Graph, budget int) *ascent {
	return &ascent{edges: g.Edges(), nodes: g.NumNodes(), budget: budget, listed: make([]uint64, graphs.Pairs(g.NumNodes())/64+1)}
}

func (a *ascent) bit(pair graphs.Edge) (word *uint64, mask uint64) {
	k := uint64(pair.Index())
	return &a.listed[k/64], 1 << (k % 64)
}

// known lists the current flips, and then the other edges.
func (a *ascent) known(current []softFlip) []softFlip {
	clear(a.listed)
	flips := a.flips[:0]
	for _, f := range current {
		word, mask := a.bit(f.Pair)
		*word |= mask
		flips = append(flips, f)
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
// A pair that is no edge and has no weight matters only if its step exceeds the projection's shift. That
// changes slowly, so a guess at a floor for it is tried first, and stands if the shift turns out above it.
func (a *ascent) step(ctx context.Context, current []softFlip, gradient *gnn.EdgeGradient, rate float64) ([]softFlip, error) {
	for guess := 0.92 * float32(rate) * min(a.shifts[0], a.shifts[1]); ; guess = 0 {
		known, joined, err := a.candidates(ctx, current, gradient, rate, guess)
		if err != nil {
			return nil, err
		}
		if floor := project(a.flips, a.budget); floor >= guess {
			a.shifts = [2]float32{a.shifts[1], floor / float32(rate)}
			// Pairs arrive in any order, and the result must not depend on it.
			joined = a.sortedBy(keepAbove(joined, 0), func(pair graphs.Edge) int32 { return pair.U })
			joined = a.sortedBy(joined, func(pair graphs.Edge) int32 { return pair.V })
			return slices.Concat(keepAbove(known, 0), joined), nil
		}
	}
}

// candidates takes the step on the known flips and, meanwhile, on the other pairs that it lifts above a floor.
// Both make up a.flips. The floor is the guess, or the shift that the pairs so far need if that is more.
func (a *ascent) candidates(ctx context.Context, current []softFlip, gradient *gnn.EdgeGradient, rate float64, guess float32) (known, joined []softFlip, err error) {
	a.flips = a.known(current)
	known = a.flips
	var mutex sync.Mutex
	var stepped []softFlip
	limit, floor := len(known), guess
	raise := func() {
		low, _ := shift(slices.Concat(stepped, joined), a.budget, 0.02)
		floor = max(floor, low)
		joined = keepAbove(joined, floor)
		limit = max(limit, len(joined)*2)
	}
	var group errgroup.Group
	group.Go(func() error {
		err := ascend(known, gradient, rate)
		mutex.Lock()
		defer mutex.Unlock()
		stepped = known
		raise()
		return err
	})
	threshold := func() float32 {
		mutex.Lock()
		defer mutex.Unlock()
		return 0.999 * floor / float32(rate) // The margin keeps rounding in the division from hiding a pair.
	}
	err = gradient.Above(ctx, threshold, func(pairs []graphs.Edge, slopes []float32) {
		mutex.Lock()
		defer mutex.Unlock()
		for i, pair := range pairs {
			if word, mask := a.bit(pair); *word&mask == 0 && float32(rate)*slopes[i] > floor {
				joined = append(joined, softFlip{pair, 1, float32(rate) * slopes[i]})
			}
		}
		if len(joined) > limit {
			raise()
		}
	})
	err = cmp.Or(group.Wait(), err)
	a.flips = append(a.flips, joined...)
	return a.flips[:len(known)], a.flips[len(known):], err
}

// sortedBy is a stable counting sort by one end of each pair.
func (a *ascent) sortedBy(flips []softFlip, end func(graphs.Edge) int32) []softFlip {
	next, sorted := make([]int32, a.nodes+1), make([]softFlip, len(flips))
	for _, f := range flips {
		next[end(f.Pair)+1]++
	}
	for node := range a.nodes {
		next[node+1] += next[node]
	}
	for _, f := range flips {
		node := end(f.Pair)
		sorted[next[node]] = f
		next[node]++
	}
	return sorted
}
