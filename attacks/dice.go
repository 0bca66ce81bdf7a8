package attacks

import (
	"context"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// DICE disconnects internally and connects externally (Waniek et al., 2018): r ~ Binomial(Δ, ½) of its
// flips delete uniform edges within a class, and the rest add uniform edges between classes. It reads
// every true label, and may isolate nodes. When one kind of flip runs out, the other takes its share.
type DICE struct{}

// Needs implements the declaration that NeedsOf reads.
func (DICE) Needs() Needs { return Needs{TrueLabels: true} }

// Perturb implements Attack.
func (DICE) Perturb(ctx context.Context, t Target) (graphs.Perturbation, error) {
	rng := random.Stream(t.Seed, "dice")
	var internal []graphs.Edge
	additions := newExternalPairs(t.Labels, t.Classes)
	for _, e := range t.Graph.Edges() {
		switch a, b := t.Labels[e.U], t.Labels[e.V]; {
		case a == graphs.Unlabelled || b == graphs.Unlabelled:
		case a == b:
			internal = append(internal, e)
		default:
			additions.taken++
		}
	}
	budget := int(min(int64(t.Flips()), int64(len(internal))+additions.free()))
	deletions := 0
	for range budget {
		deletions += rng.IntN(2)
	}
	deletions = int(max(int64(min(deletions, len(internal))), int64(budget)-additions.free()))

	var flips []graphs.Edge
	for _, k := range random.Distinct(rng, int64(len(internal)), deletions) {
		flips = append(flips, internal[k])
	}
	for k := range random.Shuffled(rng, additions.total) {
		if len(flips) == budget || ctx.Err() != nil {
			break
		}
		if pair := additions.nth(k); !t.Graph.Has(pair) {
			flips = append(flips, pair)
		}
	}
	return graphs.Perturbation{Flips: flips}, ctx.Err()
}

// externalPairs numbers the pairs of nodes in different classes, so that they can be drawn uniformly
// however rare they are.
type externalPairs struct {
	// nodes lists the labelled nodes by class, and ends[c] is where class c ends in it.
	nodes, ends  []int
	total, taken int64
}

func newExternalPairs(labels []int, classes int) *externalPairs {
	members := make([][]int, classes)
	for node, label := range labels {
		if label != graphs.Unlabelled {
			members[label] = append(members[label], node)
		}
	}
	p := &externalPairs{}
	for _, class := range members {
		p.total += int64(len(class)) * int64(len(p.nodes))
		p.nodes = append(p.nodes, class...)
		p.ends = append(p.ends, len(p.nodes))
	}
	return p
}

func (p *externalPairs) free() int64 { return p.total - p.taken }

// nth counts each class's pairs with the nodes of all earlier classes.
func (p *externalPairs) nth(k int64) graphs.Edge {
	for class := 1; ; class++ {
		earlier := int64(p.ends[class-1])
		pairs := (int64(p.ends[class]) - earlier) * earlier
		if k < pairs {
			return graphs.Pair(p.nodes[earlier+k/earlier], p.nodes[k%earlier])
		}
		k -= pairs
	}
}
