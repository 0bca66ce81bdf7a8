package attacks

import (
	"math"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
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

func TestOnlyADeletionThatIsolatesANodeBreaksTheSingletonRule(t *testing.T) {
	path := kit.Must(graphs.New(5, []graphs.Edge{{U: 0, V: 1}, {U: 1, V: 2}, {U: 2, V: 3}}, nil))
	refused := func(singletons bool) []graphs.Edge {
		return slices.DeleteFunc(kit.AllPairs(5), admissible(path, path, false, singletons))
	}
	if !slices.Equal(refused(false), []graphs.Edge{{U: 0, V: 1}, {U: 2, V: 3}}) || len(refused(true)) > 0 {
		t.Errorf("refused %v, and with singletons allowed %v", refused(false), refused(true))
	}
}
