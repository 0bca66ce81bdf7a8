package gnn_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestASeedIgnoresItsBatchAtAnyShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := kit.Small(rapid.SampledFrom([]string{"binary", "real", "none"}).Draw(t, "features"), 0)
		shape := gnn.Shape{Layers: rapid.IntRange(1, 3).Draw(t, "layers"), Hidden: rapid.IntRange(1, 70).Draw(t, "hidden")}
		training := gnn.Training{Epochs: 3}
		model := rapid.SampledFrom([]gnn.Model{
			gnn.GCN{shape, training}, gnn.GIN{shape, training}, gnn.MLP{shape, training}, smoothModels["reweighted"], smoothModels["low rank"],
		}).Draw(t, "model")
		seeds := rapid.SliceOfN(rapid.IntRange(-2, 9), 2, 7).Draw(t, "seeds")
		place := rapid.IntRange(0, len(seeds)-1).Draw(t, "place")

		batch := kit.Must(kit.Go().Train(context.Background(), model, data.Task(), seeds...))
		alone := kit.Must(kit.Go().Train(context.Background(), model, data.Task(), seeds[place]))[0]
		if !reflect.DeepEqual(alone.Weights, batch[place].Weights) || !reflect.DeepEqual(alone.History, batch[place].History) {
			t.Fatal("training differs")
		}
		if !reflect.DeepEqual(kit.Must(kit.Go().Predict(data.Graph, alone))[0], kit.Must(kit.Go().Predict(data.Graph, batch...))[place]) {
			t.Fatal("prediction differs")
		}
	})
}

func TestSelectionKeepsTheLastRecordEpoch(t *testing.T) {
	data := kit.Small("real", 1)
	for _, rule := range []string{"either", "loss", "accuracy", "last"} {
		for _, run := range kit.Must(kit.Go().Train(t.Context(), gnn.MLP{Epochs: 60, Rate: 0.05, Select: rule}, data.Task(), 0, 1, 2)) {
			lowest, highest, want := math.Inf(1), -1.0, map[string]int{"last": 60}
			for i, epoch := range run.History {
				if epoch.ValidationLoss < lowest {
					lowest, want["loss"], want["either"] = epoch.ValidationLoss, i+1, i+1
				}
				if epoch.ValidationAccuracy > highest {
					highest, want["accuracy"], want["either"] = epoch.ValidationAccuracy, i+1, i+1
				}
			}
			if run.Selected != want[rule] || len(run.History) != 60 {
				t.Errorf("%s: selected %d of %d epochs, want %d", rule, run.Selected, len(run.History), want[rule])
			}
			stopped := kit.Must(kit.Go().Train(t.Context(), gnn.MLP{Epochs: run.Selected, Rate: 0.05, Select: "last"}, data.Task(), run.Seed))[0]
			if !reflect.DeepEqual(stopped.Weights, run.Weights) {
				t.Errorf("%s: the kept weights are not those of epoch %d", rule, run.Selected)
			}
			scores := kit.Must(kit.Go().Predict(data.Graph, run))[0].Score(data.Task().Validation)
			if recorded := run.History[run.Selected-1].ValidationAccuracy; scores.Accuracy != recorded {
				t.Errorf("%s: history has validation accuracy %v, the weights give %v", rule, recorded, scores.Accuracy)
			}
		}
	}
}

func TestWithoutValidationTheLastWeightsAreKept(t *testing.T) {
	task := kit.Small("binary", 0).Task()
	task.Validation = graphs.Labelled{}
	if run := kit.Must(kit.Go().Train(t.Context(), gnn.GCN{Epochs: 7}, task, 0))[0]; run.Selected != 7 {
		t.Errorf("selected epoch %d", run.Selected)
	}
}

// meanOf returns the mean of a value at each of 50 training steps, averaged.
func meanOf(t *testing.T, value func(p *gnn.Pass, x gnn.Value) gnn.Value) (mean float64) {
	model := forward(func(p *gnn.Pass, x gnn.Value, _ gnn.Operator) gnn.Value {
		p.Optimise(gnn.Training{Epochs: 50})
		v := value(p, x)
		p.Penalise(v, 1/float64(v.Rows()*v.Width()))
		return p.Linear("out", x, p.Classes(), gnn.Glorot).Scale(0)
	})
	for _, epoch := range kit.Must(kit.Go().Train(t.Context(), model, kit.Small("none", 0).Task(), 0))[0].History {
		mean += (epoch.Loss - math.Log(3)) / 50
	}
	return mean
}

func TestDropoutAndNoiseHaveTheRightMoments(t *testing.T) {
	ones := func(p *gnn.Pass) gnn.Value {
		return p.Random(100, 33, func(_ *rand.Rand, dst []float32) {
			for i := range dst {
				dst[i] = 1
			}
		})
	}
	for name, c := range map[string]struct {
		value func(p *gnn.Pass, x gnn.Value) gnn.Value
		want  float64
	}{
		"dropout mean":   {func(p *gnn.Pass, _ gnn.Value) gnn.Value { return p.Dropout(ones(p), 0.3) }, 1},
		"dropout square": {func(p *gnn.Pass, _ gnn.Value) gnn.Value { return p.Dropout(ones(p), 0.3).Map(graph.Square) }, 1 / 0.7},
		"sparse dropout": {func(p *gnn.Pass, x gnn.Value) gnn.Value { return p.Dropout(x, 0.2).Map(graph.Square).Scale(120) }, 1 / 0.8},
		"noise square":   {func(p *gnn.Pass, _ gnn.Value) gnn.Value { return p.Noise(ones(p), 0.5).Map(graph.Square) }, 1.25},
	} {
		kit.Close(t, name, []float64{meanOf(t, c.value)}, []float64{c.want}, 0.015)
	}
}

func TestMistakesInAModelAreErrors(t *testing.T) {
	task := kit.Small("binary", 0).Task()
	after := func(change func(p *gnn.Pass, logits gnn.Value) gnn.Value) forward {
		return func(p *gnn.Pass, x gnn.Value, _ gnn.Operator) gnn.Value {
			return change(p, p.Linear("out", x, p.Classes(), gnn.Glorot))
		}
	}
	mapped := func(fn func(*graph.Node) *graph.Node) forward {
		return after(func(_ *gnn.Pass, v gnn.Value) gnn.Value { return v.Map(fn) })
	}
	for _, c := range []struct {
		model gnn.Model
		want  string
	}{
		{mapped(graph.Log), "loss is not finite"},
		{mapped(func(x *graph.Node) *graph.Node { return graph.Softmax(x, 0) }), "mixes them"},
		{mapped(graph.ReduceAllSum), "must turn [rows, width]"},
		{mapped(func(x *graph.Node) *graph.Node { return graph.MatMul(x, x) }), "contracting"},
		{after(func(p *gnn.Pass, v gnn.Value) gnn.Value { return p.Linear("wide", v, 9, gnn.Glorot) }), "must return 120×3 logits"},
		{after(func(p *gnn.Pass, v gnn.Value) gnn.Value { return p.Linear("out", v, 3, gnn.Glorot) }), "give each layer its own name"},
		{after(func(*gnn.Pass, gnn.Value) gnn.Value { return gnn.Value{} }), "an empty Value"},
		{gnn.GCN{Dropout: new(1.0)}, "dropout must be in [0,1)"},
		{gnn.GIN{Hidden: -1}, "hidden must be in"},
		{gnn.GIN{Rate: 1e30}, "loss is not finite"},
	} {
		_, err := kit.Go().Train(t.Context(), c.model, task, 0)
		kit.WantError(t, err, c.want)
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	steps := 0
	model := forward(func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
		if p.Training() {
			a = p.Perturb(a, func(*rand.Rand) []graphs.Entry {
				if steps++; steps == 3 {
					cancel()
				}
				return nil
			})
		}
		return gnn.GCN{}.Forward(p, x, a)
	})
	if _, err := kit.Go().Train(ctx, model, kit.Small("binary", 0).Task(), 0); !errors.Is(err, context.Canceled) || steps != 3 {
		t.Errorf("after %d steps: %v", steps, err)
	}
}

func TestBackendNames(t *testing.T) {
	_, err := gnn.OpenBackend("tpu")
	kit.WantError(t, err, `"tpu"`, "xla:cpu")
	t.Setenv("GOMLX_BACKEND", "nonsense")
	_, err = gnn.OpenBackend("")
	kit.WantError(t, err, "nonsense")
	if name := kit.Must(gnn.OpenBackend("go")).Name(); name != "go" {
		t.Errorf("opened %s", name)
	}
}
