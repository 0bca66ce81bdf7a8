package attacks

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestNettackMatchesDeepRobust(t *testing.T) {
	golden := kit.Golden[struct {
		Weights kit.GoldenWeights
		Target  int
		Cases   []struct {
			DegreeTest bool `json:"degree_test"`
			Flips      [][2]int
			Margins    []float64
		}
	}]("nettack")
	data, w1, w2 := kit.GoldenGraph(), kit.Tensor(golden.Weights.W1), kit.Tensor(golden.Weights.W2)
	label := data.Labels[golden.Target]
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		for _, want := range golden.Cases {
			a, current := gnn.WithDefaults(Nettack{NoDegreeTest: !want.DegreeTest}), data.Graph
			var flips []graphs.Edge
			var margins, onBackend []float64
			for range want.Flips {
				change, margin := a.bestChange(data.Graph, newLinearTarget(current, weightProduct(w1, w2), golden.Target, label), []int32{int32(golden.Target)}, nil)
				flips, margins, current = append(flips, change.Flips...), append(margins, margin), kit.Must(current.Apply(change))
				surrogate := &gnn.Trained{Model: linearGCN{w1.Cols}, Weights: gnn.Weights{"w1": w1, "w2": w2}, Classes: 3}
				z := kit.Must(b.Predict(current, surrogate))[0].Logits.Row(golden.Target)
				onBackend = append(onBackend, marginOf([]float64{float64(z[0]), float64(z[1]), float64(z[2])}, label))
			}
			if !slices.Equal(flips, kit.Edges(want.Flips)) {
				t.Errorf("flipped %v, want %v", flips, want.Flips)
			}
			kit.Close(t, "margins", margins, want.Margins, 1e-5)
			kit.Close(t, "the surrogate's margins", onBackend, want.Margins, 1e-5)
		}
	})
}

func TestNettacksShortcutAgreesWithRecomputing(t *testing.T) {
	g, rng := kit.GoldenGraph().Graph, rand.New(rand.NewPCG(1, 1))
	w := mat.NewDense(16, 3, nil)
	w.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, w)
	for node := range 10 {
		recomputed := func(p graphs.Perturbation) float64 {
			after := newLinearTarget(kit.Must(g.Apply(p)), w, node, 1)
			return after.scale(int32(node), 0) * marginOf(after.total, 1)
		}
		target := newLinearTarget(g, w, node, 1)
		var got, want []float64
		for _, pair := range kit.AllPairs(30) {
			feature := g.Features().Flip(pair.V, pair.U%16)
			got = append(got, target.marginAfter(pair.U, pair.V), target.marginAfterFeature(feature))
			want = append(want, recomputed(graphs.Perturbation{Flips: []graphs.Edge{pair}}), recomputed(graphs.Perturbation{Features: []graphs.Entry{feature}}))
		}
		kit.Close(t, "margins", got, want, 1e-10)
	}
}

func TestCooccurrenceByHand(t *testing.T) {
	// Node 0 has features 0 (seen with 1 and 2) and 1 (seen with 0, 3 and 4), which weigh 1/2 and 1/3.
	x := kit.Must(graphs.DenseMatrix(3, 6, []float32{1, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 1, 0}))
	words := kit.Must(newCooccurrence(kit.Must(graphs.New(3, nil, x))))
	if !words.allows(0, 2) || words.allows(0, 3) || words.allows(0, 5) {
		t.Error("only feature 2 is reached with over half the weight")
	}
}

func TestFGAMatchesDeepRobust(t *testing.T) {
	golden := kit.Golden[struct {
		Weights kit.GoldenWeights
		Target  int
		Flips   [][2]int
	}]("fga")
	victim := &gnn.Trained{Model: gnn.GCN{Hidden: 8}, Weights: golden.Weights.Named("layer1", "out"), Classes: 3}
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		for count := 1; count <= len(golden.Flips); count++ {
			setting := Setting{Budget: graphs.Count(count)[0], Backend: b, Evasion: true, Victim: victim}
			got := kit.Must(Run(t.Context(), FGA{Node: &golden.Target}, kit.GoldenGraph(), setting)).Flips
			if want := slices.SortedFunc(slices.Values(kit.Edges(golden.Flips[:count])), graphs.CompareEdges); !slices.Equal(got, want) {
				t.Errorf("flipped %v, want %v", got, want)
			}
		}
	})
}
