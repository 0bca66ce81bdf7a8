package robust

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestViewsKeepToTheirBudgetAndScope(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := kit.Small(rapid.SampledFrom([]string{"binary", "real"}).Draw(t, "features"), 0)
		g, percent := data.Graph, rapid.IntRange(10, 90).Draw(t, "percent")
		m := gnn.WithDefaults(AARS{
			Perturb: new(float64(percent) / 100), Scope: rapid.SampledFrom([]string{"subgraph", "graph"}).Draw(t, "scope"),
			Deletions: rapid.SampledFrom([]*float64{nil, new(0.0), new(1.0)}).Draw(t, "deletions"),
		})
		inScope := func(node int32) bool {
			return m.Scope == "graph" || slices.ContainsFunc(data.Split.Train, func(train int) bool { return train == int(node) || g.Has(graphs.Pair(train, int(node))) })
		}
		budget := percent * len(slices.DeleteFunc(g.Edges(), func(e graphs.Edge) bool { return !inScope(e.U) || !inScope(e.V) })) / 100

		view, rng := m.newView(g, g.Adjacency(), data.Split.Train), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		edges, features := view.edgeChanges(rng), view.featureChanges(rng)
		if len(edges) > 2*budget || m.Deletions == nil && len(edges) != 2*budget || len(features) != budget {
			t.Fatalf("%d flips and %d feature changes, for a budget of %d", len(edges)/2, len(features), budget)
		}
		adjacency, x := kit.Must(g.Adjacency().Plus(edges)), kit.Must(g.Features().Plus(features))
		for _, e := range edges {
			now := adjacency.At(int(e.Row), int(e.Col))
			if !inScope(e.Row) || e.Row == e.Col || now != 1-g.Adjacency().At(int(e.Row), int(e.Col)) || now != adjacency.At(int(e.Col), int(e.Row)) ||
				m.Deletions != nil && float64(now) == *m.Deletions {
				t.Fatalf("edge change %v", e)
			}
		}
		for _, e := range features {
			flipped := x.At(int(e.Row), int(e.Col)) == 1-g.Features().At(int(e.Row), int(e.Col))
			if !inScope(e.Row) || flipped != (g.FeatureKind() == graphs.BinaryFeatures) {
				t.Fatalf("feature change %v", e)
			}
		}
		if reflect.DeepEqual(edges, view.edgeChanges(rng)) {
			t.Fatal("the next view is the same")
		}
	})
}
