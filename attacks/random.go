package attacks

import (
	"context"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Random flips distinct uniform pairs. Any attack worth its name does more harm.
type Random struct {
	Kind string `option:"kind" default:"add" in:"add|remove|flip" help:"choose among non-edges, among edges, or among all pairs"`
}

// Perturb implements Attack.
func (a Random) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	a = gnn.WithDefaults(a)
	count, nth := graphs.Pairs(t.Graph.NumNodes()), graphs.NthPair
	if a.Kind == "remove" {
		edges := t.Graph.Edges()
		count, nth = int64(len(edges)), func(k int64) graphs.Edge { return edges[k] }
	}
	for k := range random.Shuffled(random.Stream(t.Seed, "random"), count) {
		if len(p.Flips) == t.Flips() || ctx.Err() != nil {
			break
		}
		if pair := nth(k); a.Kind != "add" || !t.Graph.Has(pair) {
			p.Flips = append(p.Flips, pair)
		}
	}
	return p, ctx.Err()
}
