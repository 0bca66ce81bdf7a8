package gnn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

type goldenModel struct {
	Weights, Grad kit.GoldenWeights
	Logits        [][]float32
	Loss          float64
	PairGrad      [][]float32 `json:"pair_grad"`
	Adam          struct {
		Rate        float64
		WeightDecay float64 `json:"weight_decay"`
		Losses      []float64
		FinalLogits [][]float32 `json:"final_logits"`
	}
}

func TestGCNMatchesDeepRobust(t *testing.T) {
	data, want := kit.GoldenGraph(), kit.Golden[goldenModel]("gcn")
	run := &gnn.Trained{Model: gnn.GCN{Hidden: 8}, Weights: want.Weights.Named("layer1", "out"), Classes: 3}
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		kit.Close(t, "logits", kit.Must(b.Predict(data.Graph, run))[0].Logits.Values, slices.Concat(want.Logits...), 1e-5)

		train := data.Task().Train
		probe := kit.Must(b.NewProbe(run, data.Graph, train.Nodes, gnn.CrossEntropy(train.Labels)))
		defer probe.Close()
		loss, gradient, err := probe.Gradient(nil)
		if err != nil {
			t.Fatal(err)
		}
		pairs := kit.AllPairs(data.Graph.NumNodes())
		kit.Close(t, "loss", []float64{loss}, []float64{want.Loss}, 1e-5)
		kit.Close(t, "pair_grad", kit.Must(gradient.At(pairs)), kit.AtPairs(want.PairGrad, pairs), 1e-5)
	})
}

func TestAdamMatchesPyTorch(t *testing.T) {
	data, want := kit.GoldenGraph(), kit.Golden[goldenModel]("gcn")
	start := want.Weights.Named("layer1", "out")
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		model := gnn.GCN{Hidden: 8, Dropout: new(0.0), Epochs: 20, Rate: want.Adam.Rate, Decay: &want.Adam.WeightDecay, Select: "last"}
		run := kit.Must(b.TrainFrom(t.Context(), model, data.Task(), 0, start))
		var losses []float64
		for _, epoch := range run.History {
			losses = append(losses, epoch.Loss)
		}
		kit.Close(t, "losses", losses, want.Adam.Losses, 1e-4)
		kit.Close(t, "final logits", kit.Must(b.Predict(data.Graph, run))[0].Logits.Values, slices.Concat(want.Adam.FinalLogits...), 1e-4)
	})
}

// scaledLoss is a GCN whose loss is so small that Adam's ε outweighs it, which makes the first step
// proportional to the gradient.
type scaledLoss struct{ gnn.GCN }

const lossScale = 1e-8

func (m scaledLoss) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	logits := m.GCN.Forward(p, x, a)
	p.Supervise(logits, lossScale)
	return logits.Detached()
}

func TestWeightGradientsMatchDeepRobust(t *testing.T) {
	data, want := kit.GoldenGraph(), kit.Golden[goldenModel]("gcn")
	start := want.Weights.Named("layer1", "out")
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		const rate = 100
		model := scaledLoss{gnn.GCN{Hidden: 8, Dropout: new(0.0), Epochs: 1, Rate: rate, Decay: new(0.0)}}
		run := kit.Must(b.TrainFrom(t.Context(), model, data.Task(), 0, start))
		for name, gradient := range want.Grad.Named("layer1", "out") {
			var got []float64
			for i, before := range start[name].Values {
				step := float64(before-run.Weights[name].Values[i]) / rate // g/(|g| + 1), as the loss is scaled by ε.
				got = append(got, step/(1-math.Abs(step)))
			}
			kit.Close(t, name, got, gradient.Values, 1e-5)
		}
	})
}

func TestGINMatchesNoisyGNNsCode(t *testing.T) {
	data, want := kit.GoldenGraph(), kit.Golden[goldenModel]("gin")
	run := &gnn.Trained{Model: gnn.GIN{Hidden: 8}, Weights: want.Weights.Named("layer1", "layer2", "out"), Classes: 3}
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		kit.Close(t, "logits", kit.Must(b.Predict(data.Graph, run))[0].Logits.Values, slices.Concat(want.Logits...), 1e-5)
	})
}

func TestScoresMatchScikitLearn(t *testing.T) {
	golden := kit.Golden[struct {
		Labels []int
		Cases  []struct {
			Probabilities [][]float64
			Predictions   []int
			Accuracy      float64
			Macro         float64 `json:"f1_macro"`
			Weighted      float64 `json:"f1_weighted"`
			AUC           float64 `json:"auc_macro"`
		}
	}]("metrics")
	if len(golden.Cases) == 0 {
		t.Fatal("no cases")
	}
	for _, want := range golden.Cases {
		got := gnn.Score(want.Probabilities, golden.Labels)
		kit.Close(t, "scores", []float64{got.Accuracy, got.F1, got.WeightedF1, got.AUC}, []float64{want.Accuracy, want.Macro, want.Weighted, want.AUC}, 1e-7)
		for node, row := range want.Probabilities {
			p := gnn.Prediction{Logits: kit.Tensor([][]float32{{float32(row[0]), float32(row[1]), float32(row[2])}})}
			if p.Class(0) != want.Predictions[node] {
				t.Errorf("scores %v: class %d, want %d", row, p.Class(0), want.Predictions[node])
			}
		}
	}
}
