package attacks

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
)

// Published replays the Metattack graphs that Pro-GNN (Jin et al., KDD 2020) published for the
// benchmarks, at 5, 10, 15, 20 and 25%. They were made for Pro-GNN's split, and fit no other.
type Published struct {
	Nettack bool `option:"nettack" help:"its Nettack graphs instead: 1 to 5 flips for each test node of degree above 10"`
}

// Perturb implements Attack.
func (a Published) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	benchmark, err := benchmarkOf(ctx, t)
	if err == nil && a.Nettack {
		return publishedNettack(ctx, t, benchmark)
	}
	if err != nil || t.Budget.IsZero() {
		return p, err
	}
	i := slices.IndexFunc(loaders.MetattackPercentages, func(percent int) bool {
		return graphs.Percent(float64(percent))[0].Of(t.Graph.NumEdges()) == t.Flips()
	})
	if i < 0 {
		return p, fmt.Errorf("%w: graphs were published for 5, 10, 15, 20 and 25%%, not for %s", gnn.ErrNotApplicable, t.Budget)
	}
	attacked, err := benchmark.Metattacked(ctx, loaders.MetattackPercentages[i])
	if err != nil {
		return p, err
	}
	p.Flips, err = t.Graph.FlipsTo(attacked)
	return p, err
}

func publishedNettack(ctx context.Context, t Target, benchmark loaders.Benchmark) (p graphs.Perturbation, err error) {
	if benchmark == loaders.CoraML || benchmark == loaders.PubMed || !t.Budget.IsZero() && (!t.Budget.IsCount() || t.Flips() > 5) {
		return p, fmt.Errorf("%w: Nettack graphs that fit the split were published for cora, citeseer and polblogs, at 1 to 5 flips for each target", gnn.ErrNotApplicable)
	}
	if p.Targets, err = benchmark.NettackTargets(ctx); err != nil || t.Budget.IsZero() {
		return p, err
	}
	attacked, err := benchmark.Nettacked(ctx, t.Flips())
	if err != nil {
		return p, err
	}
	p.Flips, err = t.Graph.FlipsTo(attacked)
	return p, err
}

// benchmarkOf checks that the target is a benchmark with the graph and split that Pro-GNN attacked.
func benchmarkOf(ctx context.Context, t Target) (loaders.Benchmark, error) {
	benchmark := loaders.Benchmark(t.Name)
	if !benchmark.InProGNN() {
		return "", fmt.Errorf("%w: attacked graphs were published only for cora, citeseer, cora_ml, polblogs and pubmed", gnn.ErrNotApplicable)
	}
	original, err := originalOf(ctx, benchmark)
	if err != nil {
		return "", err
	}
	split := graphs.Split{Train: t.Train.Nodes, Validation: t.Validation.Nodes, Test: t.Test}
	if original != (identity{t.Graph.Adjacency().Hash(), split.Hash()}) {
		return "", fmt.Errorf("%w: the published graphs were made for the clean %s with Pro-GNN's split", gnn.ErrNotApplicable, benchmark)
	}
	return benchmark, nil
}

// An identity holds the hashes of a graph's edges and of its split.
type identity struct{ edges, split string }

// A benchmark's files are pinned, so one load serves every budget.
var (
	originals     = map[loaders.Benchmark]identity{}
	originalsLock sync.Mutex
)

func originalOf(ctx context.Context, benchmark loaders.Benchmark) (identity, error) {
	originalsLock.Lock()
	defer originalsLock.Unlock()
	if _, known := originals[benchmark]; !known {
		data, err := benchmark.Load(ctx)
		if err != nil {
			return identity{}, err
		}
		originals[benchmark] = identity{data.Graph.Adjacency().Hash(), data.Split.Hash()}
	}
	return originals[benchmark], nil
}
