package graphs_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestMatrixSumsItsEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var entries []graphs.Entry
		want := make([]float32, 4*5)
		for _, k := range rapid.SliceOf(rapid.IntRange(0, 19)).Draw(t, "places") {
			value := float32(rapid.IntRange(-2, 2).Draw(t, "value"))
			entries, want[k] = append(entries, graphs.Entry{Row: int32(k / 5), Col: int32(k % 5), Value: value}), want[k]+value
		}
		m := kit.Must(graphs.NewMatrix(4, 5, entries))
		if !slices.Equal(m.Dense(), want) || !m.Equal(kit.Must(graphs.DenseMatrix(4, 5, want))) || m.At(2, 3) != want[13] {
			t.Fatalf("got %v, want %v", m.Dense(), want)
		}
	})
	_, err := graphs.NewMatrix(2, 2, []graphs.Entry{{Row: 1, Col: 0, Value: float32(math.NaN())}})
	kit.WantError(t, err, "(1, 0)", "NaN")
	_, err = graphs.NewMatrix(2, 2, []graphs.Entry{{Row: 0, Col: 2, Value: 1}})
	kit.WantError(t, err, "outside")
}

func TestSimilaritiesByHand(t *testing.T) {
	m := kit.Must(graphs.DenseMatrix(3, 4, []float32{3, 4, 0, 0, 0, 2, 1, 2, 0, 0, 0, 0}))
	got := []float64{m.Dot(0, 1), m.Jaccard(0, 1), m.Cosine(0, 1), m.Jaccard(2, 2), m.Cosine(0, 2)}
	kit.Close(t, "similarities", got, []float64{8, 1.0 / 4, 8.0 / 15, 0, 0}, 1e-12)
}

func TestFlipsAreRecoveredAndUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pairs := rapid.SliceOfDistinct(rapid.SampledFrom(kit.AllPairs(8)), rapid.ID)
		g, p := kit.Must(graphs.New(8, pairs.Draw(t, "edges"), nil)), graphs.Perturbation{Flips: pairs.Draw(t, "flips")}
		changed := kit.Must(g.Apply(p))
		added, removed := p.Count(g)
		switch {
		case !slices.Equal(kit.Must(g.FlipsTo(changed)), slices.SortedFunc(slices.Values(p.Flips), graphs.CompareEdges)):
			t.Fatal("other flips came back")
		case changed.NumEdges() != g.NumEdges()+added-removed:
			t.Fatal("miscounted")
		case kit.Must(changed.Apply(p)).Hash() != g.Hash() || (changed.Hash() == g.Hash()) != (len(p.Flips) == 0):
			t.Fatal("the hash does not follow the content")
		}
	})
}

func TestPairsAreNumberedOnHugeGraphs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.IntRange(1, math.MaxInt32-1).Draw(t, "v")
		for _, u := range []int{0, v / 2, v - 1} {
			if got := graphs.NthPair(graphs.Pairs(v) + int64(u)); got != graphs.Pair(u, v) {
				t.Fatalf("got %v, want (%d, %d)", got, u, v)
			}
		}
	})
}

func TestPerturbationsAreChecked(t *testing.T) {
	data := kit.Small("binary", 0)
	for want, flips := range map[string][]graphs.Edge{"self-loop": {{U: 1, V: 1}}, "twice": {{U: 1, V: 2}, {U: 2, V: 1}}, "outside": {{U: 1, V: 120}}} {
		_, err := data.Graph.Apply(graphs.Perturbation{Flips: flips})
		kit.WantError(t, err, want)
	}
	p := graphs.Perturbation{Origin: data.Origin(0)}
	_, err := kit.Small("binary", 1).Perturbed(p)
	kit.WantError(t, err, "another graph")
	data.Split = graphs.RandomSplit(data.Labels, 5)
	_, err = data.Perturbed(p)
	kit.WantError(t, err, "another split")
	_, err = kit.Small("none", 0).Graph.Apply(graphs.Perturbation{Features: []graphs.Entry{{Value: 1}}})
	kit.WantError(t, err, "no features")
}

func TestBudgets(t *testing.T) {
	for text, want := range map[string]int{"5%": 500, "0.57 %": 57, "0.579%": 57, "253": 253, "0": 0, "150%": 15000} {
		if got := kit.Must(graphs.ParseBudget(text)).Of(10_000); got != want {
			t.Errorf("%q of 10000 is %d, want %d", text, got, want)
		}
	}
	for text, want := range map[string]string{"0.05": "ambiguous", "5.0": "ambiguous", "-1": "between", "NaN%": "between", "five": "neither", "": "neither"} {
		_, err := graphs.ParseBudget(text)
		kit.WantError(t, err, want)
	}
}

func TestRandomSplitIsAStratifiedPartition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.SliceOfN(rapid.IntRange(graphs.Unlabelled, 3), 0, 300).Draw(t, "labels")
		split := graphs.RandomSplit(labels, rapid.Int().Draw(t, "seed"))
		var labelled []int
		sizes, trained := map[int]float64{}, map[int]float64{}
		for node, label := range labels {
			if label != graphs.Unlabelled {
				labelled = append(labelled, node)
				sizes[label]++
			}
		}
		if all := slices.Sorted(slices.Values(slices.Concat(split.Train, split.Validation, split.Test))); !slices.Equal(all, labelled) {
			t.Fatalf("the split covers %v", all)
		}
		for _, node := range split.Train {
			trained[labels[node]]++
		}
		for class, size := range sizes {
			if trained[class] != max(1, math.Round(size/10)) {
				t.Fatalf("class %d trains on %v of %v nodes", class, trained[class], size)
			}
		}
	})
}

func TestLargestComponentKeepsTheOrder(t *testing.T) {
	g := kit.Must(graphs.New(6, []graphs.Edge{{U: 0, V: 2}, {U: 5, V: 1}, {U: 3, V: 5}, {U: 5, V: 3}, {U: 4, V: 4}}, nil))
	nodes := g.LargestComponent()
	if sub := g.Subgraph(nodes); fmt.Sprint(nodes, sub.Edges(), sub.Features().At(1, 3)) != "[1 3 5] [{0 2} {1 2}] 1" {
		t.Error(nodes, sub.Edges())
	}
}
