package attacks_test

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestDICEFlipsByClass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, budget := kit.GoldenGraph(), rapid.IntRange(0, 500).Draw(t, "budget")
		setting := attacks.Setting{Budget: graphs.Count(budget)[0], Seed: rapid.Int().Draw(t, "seed"), Backend: kit.Go()}
		p := kit.Must(attacks.Run(context.Background(), attacks.DICE{}, data, setting))
		harms := func(e graphs.Edge) bool { return data.Graph.Has(e) == (data.Labels[e.U] == data.Labels[e.V]) }
		possible := len(slices.DeleteFunc(kit.AllPairs(30), func(e graphs.Edge) bool { return !harms(e) }))
		if len(p.Flips) != min(budget, possible) || slices.ContainsFunc(p.Flips, func(e graphs.Edge) bool { return !harms(e) }) {
			t.Fatalf("%d flips of %d possible: %v", len(p.Flips), possible, p.Flips)
		}
	})
}

func TestDICEDeletesHalf(t *testing.T) {
	data := kit.Must(loaders.Synthetic{}.Load(t.Context()))
	added, removed := kit.Must(attacks.Run(t.Context(), attacks.DICE{}, data, attacks.Setting{Budget: graphs.Percent(40)[0]})).Count(data.Graph)
	if added+removed != 2000 || removed < 920 || removed > 1080 {
		t.Errorf("added %d and removed %d", added, removed)
	}
}

func TestPublishedGraphsHaveTheirKnownFlips(t *testing.T) {
	for benchmark, want := range map[loaders.Benchmark][][2]int{
		loaders.Cora:     {{0, 0}, {253, 0}, {502, 4}, {750, 10}, {992, 21}, {1222, 45}},
		loaders.CiteSeer: {{0, 0}, {183, 0}, {365, 1}, {539, 11}, {720, 13}, {899, 18}},
		loaders.CoraML:   {{0, 0}, {396, 3}, {750, 48}, {1040, 157}, {1317, 279}, {1646, 349}},
		loaders.PolBlogs: {{0, 0}, {735, 100}, {1385, 286}, {1962, 545}, {2211, 1131}, {2550, 1628}},
	} {
		data := kit.Benchmark(t, benchmark)
		for i, budget := range graphs.Percent(0, 5, 10, 15, 20, 25) {
			if added, removed := kit.Must(attacks.Run(t.Context(), attacks.Published{}, data, attacks.Setting{Budget: budget})).Count(data.Graph); [2]int{added, removed} != want[i] {
				t.Errorf("%s at %s: added %d and removed %d, want %v", benchmark, budget, added, removed, want[i])
			}
		}
		_, err := attacks.Run(t.Context(), attacks.Published{}, data, attacks.Setting{Budget: graphs.Percent(7)[0]})
		kit.WantError(t, err, "not for 7%")
		data.Split = graphs.RandomSplit(data.Labels, 0)
		_, err = attacks.Run(t.Context(), attacks.Published{}, data, attacks.Setting{Budget: graphs.Percent(5)[0]})
		kit.WantError(t, err, "Pro-GNN's split")
	}
}

func TestPublishedNettackGraphsLoad(t *testing.T) {
	for benchmark, want := range map[loaders.Benchmark][3]int{loaders.Cora: {393, 22, 83}, loaders.CiteSeer: {305, 10, 63}, loaders.PolBlogs: {2479, 215, 540}} {
		data := kit.Benchmark(t, benchmark)
		p := kit.Must(attacks.Run(t.Context(), attacks.Published{Nettack: true}, data, attacks.Setting{Budget: graphs.Count(5)[0]}))
		if added, removed := p.Count(data.Graph); [3]int{added, removed, len(p.Targets)} != want {
			t.Errorf("%s: added %d and removed %d for %d targets, want %v", benchmark, added, removed, len(p.Targets), want)
		}
	}
}
