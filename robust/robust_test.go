package robust_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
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

func TestSenselessCompositionsAreRefusedWithTheReason(t *testing.T) {
	for _, c := range [][3]string{
		{"jaccard", "none", "without features"}, {"gin+guard", "none", "without features"}, {"mlp+guard", "binary", "no Pass.Conv"},
		{"guard+guard", "binary", "both replace"}, {"gcn+jaccard+svd", "binary", "another order"}, {"softmedian+svd", "binary", "another order"},
		{"gcn+svd+aars:k=2", "binary", "symmetric"}, {"rgcn+lipschitz", "binary", "Pass.Conv or Pass.Linear"}, {"smoothed:on=features", "real", "binary"},
		{"advtrain+jaccard:threshold=0.2", "binary", "last defence"}, {"advtrain:attack=dice", "binary", "test labels"},
	} {
		_, err := kit.Go().Train(t.Context(), kit.Must(experiment.ParseModel(c[0])), kit.Small(c[1], 0).Task(), 0)
		if kit.WantError(t, err, c[2]); !errors.Is(err, gnn.ErrNotApplicable) {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

// fixedAttack adds the same edges whenever it is asked, and notes the victims.
type fixedAttack struct{ victims *[]gnn.Weights }

func (a fixedAttack) Disturb(_ context.Context, _ *gnn.Backend, _ graphs.Task, victim *gnn.Trained, _ graphs.Budget, _ int) (graphs.Perturbation, error) {
	*a.victims = append(*a.victims, victim.Weights)
	return graphs.Perturbation{Flips: kit.AllPairs(30)}, nil
}

func TestAdversarialTrainingAttacksTheCurrentWeightsAndLearnsFromTheResult(t *testing.T) {
	data, base := kit.Small("binary", 0), gnn.GCN{Dropout: new(0.0), Epochs: 7, Select: "last"}
	var victims []gnn.Weights
	history := train(t, robust.AdvTrain{Base: base, Attack: fixedAttack{&victims}, Every: 3, Lambda: 2}, "binary").History
	if len(victims) != 2 {
		t.Fatalf("it attacked %d times", len(victims))
	}
	attacked := data.Task()
	attacked.Graph = kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: kit.AllPairs(30)}))
	lossOn := func(task graphs.Task) float64 {
		return kit.Must(kit.Go().TrainFrom(t.Context(), base, task, 0, victims[1])).History[0].Loss
	}
	kit.Close(t, "loss", []float64{history[6].Loss}, []float64{lossOn(data.Task()) + 2*lossOn(attacked)}, 1e-5)
}
