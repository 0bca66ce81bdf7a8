package robust_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

// operatorOf is a model whose logits are the operator that it is given.
type operatorOf struct{}

func (operatorOf) Forward(p *gnn.Pass, _ gnn.Value, a gnn.Operator) gnn.Value {
	return a.WithLoops(1).Mul(p.Constant(graphs.Diagonal(p.Graph().NumNodes(), 1)))
}

// star joins node 0 to nodes 1 to 4. It shares 2, 1, 1 and 0 of its words with them.
func star() *graphs.Graph {
	features := kit.Must(graphs.DenseMatrix(5, 4, []float32{1, 1, 1, 0, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1}))
	return kit.Must(graphs.New(5, []graphs.Edge{{U: 0, V: 1}, {U: 0, V: 2}, {U: 0, V: 3}, {U: 0, V: 4}}, features))
}

func attended(m robust.AARS) gnn.Tensor {
	m.Base, m.Beta = operatorOf{}, new(0.0)
	return kit.Must(kit.Go().Predict(star(), &gnn.Trained{Model: m, Classes: 5}))[0].Logits
}

func ExampleAARS() {
	// The centre of a star drops the leaf with which it shares no word, then keeps its two best.
	fmt.Println(attended(robust.AARS{K: 2}).Row(0))
	// Output: [1 1 1 0 0]
}

func TestAttentionByHand(t *testing.T) {
	for _, c := range []struct {
		model robust.AARS
		want  string // The rows of nodes 0, 3 and 4.
	}{
		{robust.AARS{}, "[1 1 1 1 0] [1 0 0 1 0] [0 0 0 0 1]"},
		{robust.AARS{K: 2}, "[1 1 1 0 0] [1 0 0 1 0] [0 0 0 0 1]"},
		{robust.AARS{K: 3, Threshold: new(0.0)}, "[1 1 1 1 0] [1 0 0 1 0] [1 0 0 0 1]"},
		{robust.AARS{Threshold: new(0.3)}, "[1 1 0 1 0] [1 0 0 1 0] [0 0 0 0 1]"},
		{robust.AARS{K: 1, NoAttention: true}, "[1 1 1 1 1] [1 0 0 1 0] [1 0 0 0 1]"},
		{robust.AARS{Scores: "sqrt-d"}, "[0 1 0.5 0.5 0] [0.5 0 0 0 0] [0 0 0 0 0]"},
		{robust.AARS{Scores: "d"}, "[0 0.5 0.25 0.25 0] [0.25 0 0 0 0] [0 0 0 0 0]"},
	} {
		a := attended(c.model)
		if got := fmt.Sprint(a.Row(0), a.Row(3), a.Row(4)); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.model, got, c.want)
		}
	}
}

func train(t *testing.T, model gnn.Model, kind string) *gnn.Trained {
	return kit.Must(kit.Go().Train(t.Context(), model, kit.Small(kind, 0).Task(), 0))[0]
}

func TestDefencesReduceToTheirBase(t *testing.T) {
	for _, c := range []struct {
		kind        string
		model, same gnn.Model
	}{
		{"binary", robust.Noisy{Base: gin, Beta: new(0.0)}, gin},
		{"binary", robust.AARS{Base: gcn, NoView: true, NoAttention: true}, robust.Noisy{Base: gcn}},
		{"none", robust.AARS{Base: gcn, K: 1}, robust.AARS{Base: gcn, NoAttention: true}},
	} {
		if !reflect.DeepEqual(train(t, c.model, c.kind).Weights, train(t, c.same, c.kind).Weights) {
			t.Errorf("%+v differs from %+v", c.model, c.same)
		}
	}
}

func TestTheHybridLossAddsTheView(t *testing.T) {
	base := gnn.GCN{Dropout: new(0.0), Epochs: 1}
	loss := func(m robust.AARS) float64 {
		m.Base, m.Beta = base, new(0.0)
		return train(t, m, "binary").History[0].Loss
	}
	clean, still, half, whole := loss(robust.AARS{NoView: true}), loss(robust.AARS{Perturb: new(0.0)}), loss(robust.AARS{}), loss(robust.AARS{Lambda: new(1.0)})
	kit.Close(t, "losses", []float64{still, whole - clean}, []float64{1.5 * clean, 2 * (half - clean)}, 1e-6)
	if math.Abs(half-still) < 1e-5 {
		t.Error("the view is the clean graph")
	}
}

func TestNoiseAtInferenceIsAnOption(t *testing.T) {
	g, run := kit.Small("binary", 0).Graph, train(t, gcn, "binary")
	logits := func(model gnn.Model) gnn.Tensor {
		return kit.Must(kit.Go().Predict(g, &gnn.Trained{Model: model, Weights: run.Weights, Classes: 3}))[0].Logits
	}
	if !reflect.DeepEqual(logits(robust.Noisy{Base: gcn}), logits(gcn)) || reflect.DeepEqual(logits(robust.Noisy{Base: gcn, Inference: true}), logits(gcn)) {
		t.Error("noise must be off at inference unless asked for")
	}
	if reflect.DeepEqual(train(t, robust.Noisy{Base: gcn}, "binary").Weights, run.Weights) {
		t.Error("training had no noise")
	}
}

func TestDefencesRefuseWhatTheyCannotDo(t *testing.T) {
	_, err := kit.Go().Train(t.Context(), robust.Noisy{Base: gnn.GCN{Layers: 1}}, kit.Small("binary", 0).Task(), 0)
	kit.WantError(t, err, "no hidden layer")
	if _, err = kit.Go().Train(t.Context(), robust.AARS{Scores: "d"}, kit.Small("none", 0).Task(), 0); !errors.Is(err, gnn.ErrNotApplicable) {
		t.Errorf("got %v", err)
	}
}
