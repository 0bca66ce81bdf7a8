package attacks

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// A softFlip is a pair flipped to a degree s in [0, 1]: A′ = A + (1−2A)∘s.
type softFlip struct {
	Pair graphs.Edge
	// Sign is 1−2A.
	Sign, Weight float32
}

func newSoftFlip(g *graphs.Graph, pair graphs.Edge) softFlip {
	return softFlip{Pair: pair, Sign: g.Adjacency().Flip(pair.V, pair.U).Value}
}

// changesOf returns what the flips add to the adjacency.
func changesOf(flips []softFlip) []graphs.Entry {
	changes := make([]graphs.Entry, 0, 2*len(flips))
	for _, f := range flips {
		if value := f.Sign * f.Weight; value != 0 {
			changes = append(changes, graphs.Entry{Row: f.Pair.U, Col: f.Pair.V, Value: value}, graphs.Entry{Row: f.Pair.V, Col: f.Pair.U, Value: value})
		}
	}
	return changes
}

// ascend adds rate·∂L/∂s to each weight.
func ascend(flips []softFlip, gradient *gnn.EdgeGradient, rate float64) error {
	pairs := make([]graphs.Edge, len(flips))
	for i, f := range flips {
		pairs[i] = f.Pair
	}
	slopes, err := gradient.At(pairs)
	for i, slope := range slopes {
		flips[i].Weight += float32(rate) * flips[i].Sign * slope
	}
	return err
}

// shift brackets, to a relative precision, the least μ ≥ 0 for which Σ clamp(s − μ, 0, 1) is within the budget.
func shift(flips []softFlip, budget int, precision float32) (low, high float32) {
	// Weights that the search has passed drop out, so it soon runs on a short list.
	weights, top := make([]float32, 0, len(flips)), float32(0)
	for _, f := range flips {
		if f.Weight > 0 {
			weights, top = append(weights, min(f.Weight, 1e9)), max(top, min(f.Weight, 1e9))
		}
	}
	fits := func(mu float32) bool {
		const one = 1 << 32 // Whole numbers add up the same in any order.
		var sum int64
		for _, w := range weights {
			sum += min(max(int64((w-mu)*one), 0), one)
		}
		return sum <= int64(budget)*one
	}
	if fits(0) {
		return 0, 0
	}
	for high = top; ; {
		switch middle := low + (high-low)/2; {
		case middle <= low || middle >= high || high-low <= precision*high:
			return low, high
		case fits(middle):
			high = middle
		default:
			low, weights = middle, keep(weights, func(w float32) bool { return w > middle })
		}
	}
}

// project moves the weights to the nearest point of {s ∈ [0,1]ⁿ: Σs ≤ budget}. It returns a number just
// below the shift, or 0: more flips with at most that weight would have made no difference.
func project(flips []softFlip, budget int) (floor float32) {
	floor, mu := shift(flips, budget, 1e-6)
	for i, f := range flips {
		if flips[i].Weight = 0; f.Weight > mu {
			flips[i].Weight = min(f.Weight-mu, 1)
		}
	}
	return floor
}

// above returns the flips with a weight over the threshold.
func above(flips []softFlip, threshold float32) (kept []softFlip) {
	for _, f := range flips {
		if f.Weight > threshold {
			kept = append(kept, f)
		}
	}
	return kept
}

// keepAbove is above in place.
func keepAbove(flips []softFlip, threshold float32) []softFlip {
	return keep(flips, func(f softFlip) bool { return f.Weight > threshold })
}

// keep is slices.DeleteFunc's opposite, without a branch that the processor would guess wrong.
func keep[T any](list []T, wanted func(T) bool) []T {
	count := 0
	for _, item := range list {
		if list[count] = item; wanted(item) {
			count++
		}
	}
	return list[:count]
}

// heaviest returns the pairs of up to count flips with the largest positive weights, largest first.
func heaviest(flips []softFlip, count int) (pairs []graphs.Edge) {
	if flips = above(flips, 0); len(flips) > 4*count && count > 0 {
		// Any sample's count-th largest weight is a floor, which spares sorting the rest.
		sample := make([]float32, max(count, len(flips)/16))
		for i := range sample {
			sample[i] = flips[i*len(flips)/len(sample)].Weight
		}
		slices.Sort(sample)
		flips = slices.DeleteFunc(flips, func(f softFlip) bool { return f.Weight < sample[len(sample)-count] })
	}
	slices.SortFunc(flips, heavierFirst)
	return pairsOf(flips[:min(count, len(flips))])
}

func heavierFirst(a, b softFlip) int {
	return cmp.Or(cmp.Compare(b.Weight, a.Weight), graphs.CompareEdges(a.Pair, b.Pair))
}

func pairsOf(flips []softFlip) (pairs []graphs.Edge) {
	for _, f := range flips {
		pairs = append(pairs, f.Pair)
	}
	return pairs
}

// round returns, of the heaviest flips and of 20 draws with the weights as probabilities, the set
// within the budget that has the highest loss.
func round(t Target, probe *gnn.Probe, flips []softFlip, rng *rand.Rand) (best []graphs.Edge, err error) {
	best, flips = heaviest(flips, t.Flips()), above(flips, 0)
	highest, err := probe.Loss(t.Graph.Adjacency().Flipping(best))
	for draw := 0; draw < 20 && err == nil; draw++ {
		var sample []graphs.Edge
		for _, f := range flips {
			if rng.Float32() < f.Weight {
				sample = append(sample, f.Pair)
			}
		}
		if len(sample) > t.Flips() {
			continue
		}
		var loss float64
		if loss, err = probe.Loss(t.Graph.Adjacency().Flipping(sample)); loss > highest {
			best, highest = sample, loss
		}
	}
	return best, err
}
