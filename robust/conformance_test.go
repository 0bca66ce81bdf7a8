package robust_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

var (
	gcn = gnn.GCN{Epochs: 40}
	gin = gnn.GIN{Epochs: 40}
)

// Every registered model passes the same suite. List one here only to try other options or a composition.
var models = withRegistered([]gnn.Model{
	gcn, gin, gnn.MLP{Epochs: 40}, gnn.GCN{Layers: 3, Hidden: 24, Epochs: 40},
	robust.Noisy{Base: gcn}, robust.Noisy{Base: gin, Inference: true},
	robust.AARS{Base: gcn}, robust.AARS{Base: gin, Scope: "graph", Deletions: new(0.5)},
	robust.Jaccard{Base: robust.Noisy{Base: gcn}}, robust.Jaccard{Base: robust.AARS{Base: gin}},
	robust.SVD{Base: gcn, Rank: 10}, robust.SVD{Base: gin, Rank: 10, Binarise: 0.2},
	robust.Noisy{Base: robust.Guard{Base: gin}}, robust.Guard{Base: gnn.GCN{Layers: 3, Epochs: 40}, Diagonal: "cleared", Memory: true},
	robust.RGCN{Hidden: 16, Epochs: 40}, robust.GCNK{Hidden: 16, Epochs: 40}, robust.AirGNN{K: 3, Hidden: 16, Dropout: new(0.3), Rate: 0.05, Epochs: 40},
	robust.MidGCN{Hidden: 16, Rate: 0.05, Epochs: 40}, robust.RUNG{Steps: 3, Hidden: 16, Epochs: 40}, robust.SoftMedian{K: 8, Hidden: 8, Epochs: 40},
	robust.Lipschitz{Base: gin}, robust.Lipschitz{Base: gcn, Penalty: "gradient"},
	robust.AdvTrain{Base: gcn, Attack: attacks.Adversary{Attack: attacks.GRBCD{Steps: 2}}},
	robust.APPNP{Epochs: 40}, selfTrain, robust.AARS{Base: selfTrain}, robust.SelfTrain{Base: robust.Guard{Base: gin}, Teacher: selfTrain},
	robust.Smoothed{Base: gcn, On: "features"}, robust.Smoothed{Base: robust.Jaccard{Base: gcn}},
})

func withRegistered(list []gnn.Model) []gnn.Model {
	covered := map[string]bool{}
	for _, model := range list {
		for part := any(model); part != nil; part = options.Base(part) {
			covered[options.Name(part)] = true
		}
	}
	for _, method := range experiment.Methods() {
		if (method.Kind == experiment.Base || method.Kind == experiment.Defence) && !covered[method.Name] {
			list = append(list, kit.Must(experiment.ParseModel(method.Name)))
		}
	}
	return list
}

// A kink of a ReLU or a threshold may lie within a step, so the slopes on its two sides must agree for a pair to count.
func TestEdgeGradientsAgreeWithFiniteDifferencesWhereSmooth(t *testing.T) {
	data := kit.GoldenGraph()
	train, pairs := data.Task().Train, data.Graph.Edges()
	for _, model := range models {
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		probe := kit.Must(kit.Go().NewProbe(run, data.Graph, data.Split.Test, gnn.CrossEntropy(slices.Repeat(train.Labels[:1], len(data.Split.Test)))))
		lossAt := func(pair graphs.Edge, amount float32) float64 {
			probe.Reseed(0)
			return kit.Must(probe.Loss([]graphs.Entry{{Row: pair.U, Col: pair.V, Value: amount}, {Row: pair.V, Col: pair.U, Value: amount}}))
		}
		here := lossAt(pairs[0], 0)
		probe.Reseed(0)
		_, gradient, _ := probe.Gradient(nil)
		var got, want []float64
		for k, slope := range kit.Must(gradient.At(pairs)) {
			const step = 0.01
			if up, down := (lossAt(pairs[k], step)-here)/step, (here-lossAt(pairs[k], -step))/step; math.Abs(up-down) <= 0.03*math.Abs(up)+2e-4 {
				got, want = append(got, float64(slope)), append(want, (up+down)/2)
			}
		}
		probe.Close()
		if kit.Close(t, options.Describe(model), got, want, 0.02); len(got) < len(pairs)/2 {
			t.Errorf("%s is smooth at only %d pairs", options.Describe(model), len(got))
		}
	}
}

func TestModelsLearnRepeatAndReload(t *testing.T) {
	for i, model := range models {
		data := kit.Small([]string{"binary", "real"}[i%2], 0)
		if _, smoothed := model.(robust.Smoothed); smoothed {
			data = kit.Small("binary", 0)
		}
		t.Run(options.Describe(model), func(t *testing.T) {
			kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
				batch := kit.Must(b.Train(t.Context(), model, data.Task(), 5, 0, 3))
				predictions := kit.Must(b.Predict(data.Graph, batch...))
				if accuracy := predictions[1].Score(data.Labelled(data.Split.Test)).Accuracy; accuracy < 0.55 {
					t.Errorf("accuracy is %v, and guessing gives 0.33", accuracy)
				}
				if reflect.DeepEqual(predictions[0], predictions[1]) {
					t.Error("two seeds gave one result")
				}

				alone, dir := kit.Must(b.Train(t.Context(), model, data.Task(), 0))[0], t.TempDir()
				if !reflect.DeepEqual(alone, batch[1]) {
					t.Error("a seed's result depends on its batch")
				}
				kit.Must(0, alone.Checkpoint(data).Save(dir))
				checkpoint := kit.Must(gnn.LoadCheckpoint(dir))
				reloaded := kit.Must(checkpoint.Restore(kit.Must(experiment.ParseModel(checkpoint.Model))))
				if !reflect.DeepEqual(kit.Must(b.Predict(data.Graph, reloaded))[0], predictions[1]) {
					t.Error("the checkpoint predicts something else")
				}
			})
		})
	}
}

func TestModelsSurviveDegenerateGraphs(t *testing.T) {
	data := kit.Small("binary", 0)
	g, bare := data.Graph, data.Split.Train[:3]
	isBare := func(node int32) bool { return slices.Contains(bare, int(node)) || node%10 == 0 }
	edges := slices.DeleteFunc(g.Edges(), func(e graphs.Edge) bool { return isBare(e.U) || isBare(e.V) })
	features := kit.Must(graphs.NewMatrix(120, 200, slices.DeleteFunc(g.Features().Entries(), func(e graphs.Entry) bool { return isBare(e.Row) || e.Row%7 == 0 })))
	for name, g := range map[string]*graphs.Graph{
		"isolated nodes and empty rows": kit.Must(graphs.New(120, edges, features)),
		"no edges":                      kit.Must(graphs.New(120, nil, features)),
		"zero features":                 kit.Must(graphs.New(120, edges, kit.Must(graphs.NewMatrix(120, 5, nil)))),
		"featureless":                   kit.Must(graphs.New(120, edges, nil)),
	} {
		task := data.Task()
		task.Graph = g
		for _, model := range models {
			runs, err := kit.Go().Train(t.Context(), model, task, 0, 1)
			if err == nil {
				_, err = kit.Go().Predict(g, runs...) // Both refuse values that are not finite.
			}
			if err != nil && (name != "featureless" || !errors.Is(err, gnn.ErrNotApplicable)) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestModelsAreEquivariantToNodeOrder(t *testing.T) {
	data := kit.Small("real", 0)
	order := rand.New(rand.NewPCG(1, 1)).Perm(120)
	for _, model := range models {
		if noisy, ok := model.(robust.Noisy); ok && noisy.Inference {
			continue // Its noise is drawn in node order.
		}
		if smoothed, ok := model.(robust.Smoothed); ok {
			model = smoothed.Base // It differs only in training.
		}
		if median, ok := model.(robust.SoftMedian); ok {
			median.K = 120 // Ties for the last place go by node order.
			model = median
		}
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		original := kit.Must(kit.Go().Predict(data.Graph, run))[0].Logits
		var want []float32
		for _, node := range order {
			want = append(want, original.Row(node)...)
		}
		kit.Close(t, options.Describe(model), kit.Must(kit.Go().Predict(data.Graph.Subgraph(order), run))[0].Logits.Values, want, 1e-4)
	}
}
