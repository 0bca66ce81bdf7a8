package attacks

import (
	"math"
	"reflect"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

func TestProjectionMatchesDeepRobust(t *testing.T) {
	golden := kit.Golden[struct {
		Input []float32
		Cases []struct {
			Budget int
			Output []float32
		}
	}]("pgd")
	for _, want := range golden.Cases {
		flips, got := make([]softFlip, len(golden.Input)), []float32{}
		for i, weight := range golden.Input {
			flips[i].Weight = weight
		}
		project(flips, want.Budget)
		for _, f := range flips {
			got = append(got, f.Weight)
		}
		kit.Close(t, "projection", got, want.Output, 1e-4)
	}
}

// PGD keeps only the pairs that can survive the projection. A step on all of them must give the same.
func TestASparseStepOfPGDEqualsADenseOne(t *testing.T) {
	data := kit.Must(loaders.Synthetic{Nodes: 700}.Load(t.Context()))
	for _, model := range []gnn.Model{gnn.GCN{Epochs: 20}, robust.AARS{Base: gnn.GIN{Epochs: 20}, K: 3}} {
		target := targetOf(data, kit.Go())
		target.Budget = graphs.Count(30)[0]
		goal := kit.Must(Objective{Surrogate: model}.goal(t.Context(), target, "ce", "test"))
		probe := kit.Must(kit.Go().NewProbe(goal.model, data.Graph, goal.nodes, goal.loss))
		var sparse, dense []softFlip
		for _, pair := range kit.AllPairs(700) {
			dense = append(dense, newSoftFlip(data.Graph, pair))
		}
		ascent := newAscent(data.Graph, 30)
		for _, guess := range []float32{0, 1e-9, 1e9} { // The last is far too high.
			ascent.shifts = [2]float32{guess, guess}
			_, gradient, _ := probe.Gradient(changesOf(sparse))
			sparse = kit.Must(ascent.step(t.Context(), sparse, gradient, 50))
			kit.Must(0, ascend(dense, gradient, 50))
			project(dense, 30)
		}
		probe.Close()
		got, want := make([]float32, len(dense)), make([]float32, len(dense))
		for _, f := range sparse {
			got[f.Pair.Index()] = f.Weight
		}
		for i, f := range dense {
			want[i] = f.Weight
		}
		kit.Close(t, "weights", got, want, 1e-4)
	}
}

func TestHeaviestEqualsSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var flips []softFlip
		for k, weight := range rapid.SliceOfN(rapid.IntRange(-2, 20), 0, 400).Draw(t, "weights") {
			flips = append(flips, softFlip{Pair: graphs.NthPair(int64(k)), Weight: float32(weight)})
		}
		count, all := rapid.IntRange(1, 9).Draw(t, "count"), heaviest(flips, len(flips))
		if got := heaviest(flips, count); !reflect.DeepEqual(got, all[:min(count, len(all))]) {
			t.Fatalf("got %v of %v", got, all)
		}
	})
}

func TestLossesByHand(t *testing.T) {
	// The first node is right by a margin of ln 3, and the second wrong by ln 2.
	logits := [][]float32{{float32(math.Log(6)), float32(math.Log(2)), float32(math.Log(2))}, {float32(math.Log(2)), float32(math.Log(4)), 0}}
	for name, want := range map[string]float64{
		"ce": (math.Log(10.0/6) + math.Log(3.5)) / 2, "masked-ce": math.Log(10.0 / 6), "cw": -math.Log(3) / 2, "margin": math.Log(2.0/3) / 2,
		"tanh-margin": (0.6 - 0.8) / 2, "probability-margin": (2.0/7 - 0.4) / 2,
	} {
		got := graph.MustExecOnce(kit.Go().Engine(), (func(*graph.Node) *graph.Node)(lossNamed(name, []int{0, 0})), logits)
		kit.Close(t, name, []float32{got.Value().(float32)}, []float64{want}, 1e-5)
	}
}
