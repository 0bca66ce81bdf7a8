package attacks_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
)

// Chain joins consecutive training nodes of different classes.
type Chain struct{}

func (Chain) Perturb(_ context.Context, t attacks.Target) (p graphs.Perturbation, err error) {
	for i := 1; i < len(t.Train.Nodes) && len(p.Flips) < t.Flips(); i++ {
		if pair := graphs.Pair(t.Train.Nodes[i-1], t.Train.Nodes[i]); t.Train.Labels[i-1] != t.Train.Labels[i] && !t.Graph.Has(pair) {
			p.Flips = append(p.Flips, pair)
		}
	}
	return p, nil
}

func Example() {
	ctx := context.Background()
	data, _ := loaders.Synthetic{}.Load(ctx)
	p, err := attacks.Run(ctx, Chain{}, data, attacks.Setting{Budget: graphs.Percent(1)[0]})
	added, removed := p.Count(data.Graph)
	fmt.Println(added, removed, err)
	// Output: 50 0 <nil>
}
