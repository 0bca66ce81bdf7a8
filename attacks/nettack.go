package attacks

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// Nettack (Zügner, Akbarnejad and Günnemann, KDD 2018) greedily makes the change that leaves the target
// with the lowest margin z_y − max_{c≠y} z_c under a linear surrogate, z = Â²XW. It reads the target's
// true label. Its flips never isolate a node, and keep the degree distribution.
type Nettack struct {
	Targeting
	Change       string `option:"change" default:"structure" in:"structure|features|both" help:"what it may change; features must be binary"`
	Influencers  int    `option:"influencers" default:"0" in:"[0,inf)" help:"attack indirectly, through this many of the target's neighbours"`
	NoDegreeTest bool   `option:"no-degree-test" help:"allow flips that change the degree distribution"`
}

// Needs implements the declaration that NeedsOf reads.
func (Nettack) Needs() Needs { return Needs{TrueLabels: true} }

// linearGCN is the surrogate: a GCN without its ReLU, biases and weight decay.
type linearGCN struct{ hidden int }

func (m linearGCN) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	first, _ := gnn.FanOut(x.Width(), m.hidden)
	second, _ := gnn.FanOut(m.hidden, p.Classes())
	p.Optimise(gnn.Training{Decay: new(0.0)})
	a = a.WithLoops(1).Normalised()
	h := p.Dropout(a.Mul(x.MatMul(p.Weights("w1", x.Width(), m.hidden, first))), 0.5)
	return a.Mul(h).MatMul(p.Weights("w2", m.hidden, p.Classes(), second))
}

// Perturb implements Attack.
func (a Nettack) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	a = gnn.WithDefaults(a)
	var words *cooccurrence
	if a.Change != "structure" {
		if words, err = newCooccurrence(t.Graph); err != nil {
			return p, err
		}
	}
	targets, err := a.targets(ctx, t)
	if err != nil {
		return p, err
	}
	surrogate, err := t.train(ctx, linearGCN{hidden: 16}, t.Task)
	if err != nil {
		return p, err
	}
	w := weightProduct(surrogate.Weights["w1"], surrogate.Weights["w2"])
	return inSequence(ctx, t, a, targets, func(current *graphs.Graph, node, budget int) (*graphs.Graph, error) {
		var attackers []int32
		for ; budget > 0 && ctx.Err() == nil; budget-- {
			target := newLinearTarget(current, w, node, t.Labels[node])
			if attackers == nil {
				attackers = a.attackers(target)
			}
			change, margin := a.bestChange(t.Graph, target, attackers, words)
			if math.IsInf(margin, 1) {
				break
			}
			if current, err = current.Apply(change); err != nil {
				return nil, err
			}
		}
		return current, ctx.Err()
	})
}

// attackers are the nodes whose pairs and features may change: the target, or else the neighbours whose
// loss would harm it most.
func (a Nettack) attackers(target *linearTarget) []int32 {
	if a.Influencers == 0 {
		return []int32{target.node}
	}
	neighbours := slices.Clone(target.graph.Neighbours(int(target.node)))
	slices.SortStableFunc(neighbours, func(i, j int32) int {
		return cmp.Compare(target.marginAfter(target.node, i), target.marginAfter(target.node, j))
	})
	return neighbours[:min(a.Influencers, len(neighbours))]
}

// bestChange returns one flip of a pair or a feature, and the margin after it: +∞ if none is allowed.
func (a Nettack) bestChange(clean *graphs.Graph, target *linearTarget, attackers []int32, words *cooccurrence) (best graphs.Perturbation, lowest float64) {
	lowest = math.Inf(1)
	allowed := admissible(clean, target.graph, !a.NoDegreeTest, false)
	for _, attacker := range attackers {
		for other := int32(0); a.Change != "features" && int(other) < clean.NumNodes(); other++ {
			if other == attacker || other == target.node {
				continue
			}
			pair := graphs.Pair(int(attacker), int(other))
			if margin := target.marginAfter(attacker, other); margin < lowest && allowed(pair) {
				best, lowest = graphs.Perturbation{Flips: []graphs.Edge{pair}}, margin
			}
		}
		for feature := int32(0); words != nil && int(feature) < clean.Features().Cols(); feature++ {
			flip := target.graph.Features().Flip(attacker, feature)
			if margin := target.marginAfterFeature(flip); margin < lowest && (flip.Value < 0 || words.allows(attacker, feature)) {
				best, lowest = graphs.Perturbation{Features: []graphs.Entry{flip}}, margin
			}
		}
	}
	return best, lowest
}

// cooccurrence says which features have been seen together on a node of the clean graph.
type cooccurrence struct {
	features *graphs.Matrix
	together []big.Int
	degrees  []float64
}

func newCooccurrence(g *graphs.Graph) (*cooccurrence, error) {
	x := g.Features()
	if err := cmp.Or(requireBinary(g), requireMemory(float64(x.Cols())*float64(x.Cols())/8, "change=structure needs none of it")); err != nil {
		return nil, err
	}
	c := &cooccurrence{x, make([]big.Int, x.Cols()), make([]float64, x.Cols())}
	for e := range x.All() {
		others, _ := x.Row(int(e.Row))
		for _, other := range others {
			if seen := &c.together[e.Col]; other != e.Col && seen.Bit(int(other)) == 0 {
				seen.SetBit(seen, int(other), 1)
				c.degrees[e.Col]++
			}
		}
	}
	return c, nil
}

// allows reports whether a node's own features lead to the new one: those that co-occur with it must
// hold over half of Σ 1/degree.
func (c *cooccurrence) allows(node, feature int32) bool {
	var reaching, all float64
	own, _ := c.features.Row(int(node))
	for _, f := range own {
		share := 1 / max(c.degrees[f], 1)
		all += share
		reaching += share * float64(c.together[f].Bit(int(feature)))
	}
	return reaching > all/2
}
