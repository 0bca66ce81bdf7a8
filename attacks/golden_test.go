package attacks

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

func targetOf(data *graphs.Dataset, b *gnn.Backend) Target {
	return Target{Setting: Setting{Backend: b}, Task: data.Task(), Test: data.Split.Test}
}

// everyPair expands a meta-gradient without the pruning.
func everyPair(p *pairGradient) [][]float32 {
	var nodes []int32
	for i := range p.s {
		nodes = append(nodes, int32(i))
	}
	var gradient [][]float32
	for chunk := range slices.Chunk(nodes, columnsPerCall) {
		p.eachColumn(chunk, func(u gnn.Tensor) {
			for place, i := range chunk {
				row := make([]float32, len(nodes))
				for j := range row {
					row[j] = p.s[i]*p.s[j]*u.Row(j)[place] - p.c[i] - p.c[j]
				}
				gradient = append(gradient, row)
			}
		})
	}
	return gradient
}

func TestMetaGradientsMatchDeepRobust(t *testing.T) {
	data, pairs := kit.GoldenGraph(), kit.AllPairs(30)
	for name, approximate := range map[string]bool{"metattack": false, "meta_approx": true} {
		golden := kit.Golden[struct {
			Weights kit.GoldenWeights
			Labels  []int `json:"pseudo_labels"`
			Cases   []struct {
				Lambda    float64
				PairGrad  [][]float32 `json:"pair_grad"`
				FirstFlip [2]int      `json:"first_flip"`
			}
		}](name)
		w1, w2 := kit.Tensor(golden.Weights.W1), kit.Tensor(golden.Weights.W2)
		kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
			for _, want := range golden.Cases {
				meta := newMetaGradient(gnn.WithDefaults(Metattack{Lambda: want.Lambda, Approximate: approximate}), targetOf(data, b), golden.Labels)
				kit.Close(t, name, kit.AtPairs(everyPair(kit.Must(meta.at(nil, w1, w2))), pairs), kit.AtPairs(want.PairGrad, pairs), 1e-4)
				if flip, _, err := meta.bestFlip(nil, w1, w2); err != nil || flip != graphs.Pair(want.FirstFlip[0], want.FirstFlip[1]) {
					t.Errorf("%s, λ = %v: flipped %v (%v), want %v", name, want.Lambda, flip, err, want.FirstFlip)
				}
				meta.close()
			}
		})
	}
}

// Zero columns change nothing, but decide whether the training keeps its t×t kernel.
func TestBothFormsOfTheInnerTrainingAgree(t *testing.T) {
	data := kit.Small("real", 0)
	var gradients [][]float32
	for _, width := range []int{4, 40} {
		entries := slices.DeleteFunc(data.Graph.Features().Entries(), func(e graphs.Entry) bool { return e.Col >= 4 })
		target := targetOf(data, kit.Go())
		target.Graph = kit.Must(graphs.New(120, data.Graph.Edges(), kit.Must(graphs.NewMatrix(120, width, entries))))
		a := gnn.WithDefaults(Metattack{Lambda: 0.3, Steps: 30})
		w1, _ := a.initialWeights(target, 0)
		_, w2 := a.initialWeights(targetOf(data, nil), 0)
		gradients = append(gradients, slices.Concat(everyPair(kit.Must(newMetaGradient(a, target, data.Labels).at(nil, w1, w2)))...))
	}
	kit.Close(t, "gradient", gradients[0], gradients[1], 1e-4)
}

// The search runs on the clean graph with a list of flips, and prunes. The check rebuilds the graph and looks at every pair.
func TestMetattacksSearchFindsTheBestAdmissiblePair(t *testing.T) {
	for seed, a := range []Metattack{{}, {Lambda: 1, DegreeTest: true}, {Lambda: 0.5, Singletons: true}, {Approximate: true}} {
		a.Steps = 20
		a, data := gnn.WithDefaults(a), kit.Small([]string{"binary", "real", "none"}[seed%3], seed)
		target := targetOf(data, kit.Go())
		meta, flips := newMetaGradient(a, target, data.Labels), slices.Clone(data.Graph.Edges()[:40])
		if a.DegreeTest {
			flips = nil // After so many deletions it would allow nothing.
		}
		for step := range 12 {
			w1, w2 := a.initialWeights(target, step)
			got, _, _ := meta.bestFlip(flips, w1, w2)

			rebuilt := target
			rebuilt.Graph = kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: flips}))
			gradient, allowed := everyPair(kit.Must(newMetaGradient(a, rebuilt, data.Labels).at(nil, w1, w2))), admissible(data.Graph, rebuilt.Graph, a.DegreeTest, a.Singletons)
			score := func(e graphs.Edge) float32 { return newSoftFlip(rebuilt.Graph, e).Sign * gradient[e.U][e.V] }
			best := float32(math.Inf(-1))
			for _, pair := range kit.AllPairs(120) {
				if !slices.Contains(flips, pair) && allowed(pair) {
					best = max(best, score(pair))
				}
			}
			if slices.Contains(flips, got) || !allowed(got) || score(got) < best*(1-1e-4) {
				t.Fatalf("%+v, step %d: %v scores %v, and the best is %v", a, step, got, score(got), best)
			}
			flips = append(flips, got)
		}
	}
}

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
		for range 3 {
			_, gradient, _ := probe.Gradient(changesOf(sparse))
			sparse = kit.Must(ascendAll(t.Context(), target, sparse, gradient, 50))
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
