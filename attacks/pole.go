package attacks

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Pole attacks a model that normalises a low-rank adjacency, as SVD on a GCN does. That matrix has negative
// entries, so a few flips can steer one node's row sum d to just above zero, the pole of 1/√d. The
// node's message then drowns all others. A loss's gradient gives no hint of this until d is already small.
//
// It is Newton's method on d, with flips as steps. It needs no labels, and does not apply to other models.
type Pole struct {
	Steps     int       `option:"steps" default:"30" in:"[1,10000]" help:"the most steps, each of up to four flips"`
	Surrogate gnn.Model `option:"surrogate" help:"attack this model and transfer the result (default: the victim under evasion)"`
}

// Needs implements the declaration that NeedsOf reads.
func (a Pole) Needs() Needs { return Needs{Victim: a.Surrogate == nil, Nested: true} }

// nearEnough is a row sum whose pole outweighs entries a million times smaller than an edge.
const nearEnough = 1e-4

type poleState struct {
	Flips []graphs.Edge
	// The first Best flips gave the Lowest positive row sum so far.
	Best   int
	Lowest float32
}

// Perturb implements Attack.
func (a Pole) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	if a = gnn.WithDefaults(a); t.Flips() == 0 {
		return p, nil
	}
	model, err := t.model(ctx, a.Surrogate)
	if err != nil {
		return p, err
	}
	state := poleState{Lowest: math.MaxFloat32}
	err = Iterate(ctx, t, a, a.Steps+1, &state, func(i int) error {
		if state.Lowest < nearEnough {
			return nil
		}
		g, err := t.Graph.Apply(graphs.Perturbation{Flips: state.Flips})
		if err != nil {
			return err
		}
		sums, err := t.Backend.Predict(g, model.SignedDegrees())
		if err != nil {
			return err
		}
		next, node, sum := state, 0, float32(math.MaxFloat32)
		for other := range g.NumNodes() {
			d := sums[0].Logits.Row(other)[0]
			if d > 0 && d < next.Lowest {
				next.Best, next.Lowest = len(state.Flips), d
			}
			if d*d < sum*sum {
				node, sum = other, d
			}
		}
		slopes, err := slopesOfSum(t.Backend, model, g, node, state.Flips, random.Stream(t.Seed, fmt.Sprint("step ", i)))
		if err == nil {
			next.Flips = append(next.Flips, summingTo(slopes, nearEnough/2-sum)...)
			state = next
		}
		return err
	})
	p.Flips = state.Flips[:min(t.Flips(), state.Best)]
	return p, err
}

// slopesOfSum weights the node's own pairs and a uniform sample by how far a flip moves its row sum.
func slopesOfSum(b *gnn.Backend, model *gnn.Trained, g *graphs.Graph, node int, flipped []graphs.Edge, rng *rand.Rand) ([]softFlip, error) {
	probe, err := b.NewProbe(model.Relaxed().SignedDegrees(), g, []int{node}, graph.ReduceAllMean)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	_, gradient, err := probe.Gradient(nil)
	if err != nil {
		return nil, err
	}
	block := slices.DeleteFunc(refill(g, nil, 20_000, rng), func(f softFlip) bool { return int(f.Pair.U) == node || int(f.Pair.V) == node })
	for other := range g.NumNodes() {
		if other != node {
			block = append(block, newSoftFlip(g, graphs.Pair(node, other)))
		}
	}
	block = slices.DeleteFunc(block, func(f softFlip) bool { return slices.Contains(flipped, f.Pair) })
	return block, ascend(block, gradient, 1)
}

// summingTo picks up to four flips, each the nearest to what is left of the wanted change, until a tenth is left.
func summingTo(flips []softFlip, wanted float32) (pairs []graphs.Edge) {
	for left := wanted; len(pairs) < 4 && len(flips) > 0 && left/wanted > 0.1; {
		miss := func(f softFlip) float64 { return math.Abs(float64(left - f.Weight)) }
		best := slices.MinFunc(flips, func(a, b softFlip) int { return cmp.Compare(miss(a), miss(b)) })
		pairs, left = append(pairs, best.Pair), left-best.Weight
		flips = slices.DeleteFunc(flips, func(f softFlip) bool { return f == best })
	}
	return pairs
}
