package robust_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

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

// Every model and composition passes the same suite. Add yours here.
var models = []gnn.Model{
	gcn, gin, gnn.MLP{Epochs: 40}, gnn.GCN{Layers: 3, Hidden: 24, Epochs: 40},
	robust.Noisy{Base: gcn}, robust.Noisy{Base: gin, Inference: true},
	robust.AARS{Base: gcn}, robust.AARS{Base: gin, Scope: "graph", Deletions: new(0.5)},
}

func TestModelsLearnRepeatAndReload(t *testing.T) {
	for i, model := range models {
		data := kit.Small([]string{"binary", "real"}[i%2], 0)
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
				kit.Must(0, alone.Checkpoint(data.ClassNames).Save(dir))
				reloaded := kit.Must(kit.Must(gnn.LoadCheckpoint(dir)).Restore(model))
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
			if err != nil {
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
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		original := kit.Must(kit.Go().Predict(data.Graph, run))[0].Logits
		var want []float32
		for _, node := range order {
			want = append(want, original.Row(node)...)
		}
		kit.Close(t, options.Describe(model), kit.Must(kit.Go().Predict(data.Graph.Subgraph(order), run))[0].Logits.Values, want, 1e-5)
	}
}
