package robust_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

var selfTrain = robust.SelfTrain{Base: gcn, Teacher: robust.APPNP{Epochs: 20}}

func TestFlipsAtTrainingNodesCannotChangeWhatTheTeacherLearns(t *testing.T) {
	data, model := kit.Small("binary", 0), selfTrain
	model.Teacher = robust.APPNP{Epochs: 20, Select: "last"}
	weightsAfterFlipsAt := func(nodes []int) gnn.Weights {
		var p graphs.Perturbation
		for i, node := range nodes {
			p.Flips = append(p.Flips, graphs.Pair(node, data.Split.Test[i]))
		}
		task := data.Task()
		task.Graph = kit.Must(data.Graph.Apply(p))
		return kit.Must(kit.Go().Train(t.Context(), model, task, 0))[0].Lesson.Teacher.Weights
	}
	clean := weightsAfterFlipsAt(nil)
	if !reflect.DeepEqual(weightsAfterFlipsAt(data.Split.Train), clean) {
		t.Error("flips at training nodes reached the teacher")
	}
	if reflect.DeepEqual(weightsAfterFlipsAt(data.Split.Validation), clean) {
		t.Error("other flips did not reach the teacher")
	}
}

// With one feature for each node, no two are similar, which leaves the teacher's views as two plain graphs.
func TestTheTeacherPredictsByTheMeanOfBothViews(t *testing.T) {
	data := kit.Small("binary", 0)
	task, n := data.Task(), data.Graph.NumNodes()
	task.Graph = kit.Must(graphs.New(n, data.Graph.Edges(), graphs.Diagonal(n, 1)))
	cut := kit.Must(graphs.New(n, slices.DeleteFunc(slices.Clone(data.Graph.Edges()), func(e graphs.Edge) bool {
		return slices.Contains(data.Split.Train, int(e.U)) || slices.Contains(data.Split.Train, int(e.V))
	}), task.Graph.Features()))

	teacher := kit.Must(kit.Go().Train(t.Context(), selfTrain, task, 0))[0].Lesson.Teacher
	base, want := *teacher, make([]float64, n*task.Classes)
	base.Model = selfTrain.Teacher
	for _, view := range []*graphs.Graph{cut, task.Graph} {
		for i, logit := range kit.Must(kit.Go().Predict(view, &base))[0].Logits.Values {
			want[i] += float64(logit) / 2
		}
	}
	kit.Close(t, "logits", kit.Must(kit.Go().Predict(task.Graph, teacher))[0].Logits.Values, want, 1e-5)
}

func TestPseudoLabelsAreEachClasssSurestUnlabelledNodes(t *testing.T) {
	data, model := kit.Small("binary", 0), selfTrain
	model.Share = 0.5
	lesson := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0].Lesson
	teachers := kit.Must(kit.Go().Predict(data.Graph, lesson.Teacher))[0]
	var want []int
	for _, node := range data.Split.Test {
		class, alike, surer := teachers.Class(node), 0, 0
		for _, other := range data.Split.Test {
			if teachers.Class(other) == class {
				if alike++; teachers.Probabilities(other)[class] > teachers.Probabilities(node)[class] {
					surer++
				}
			}
		}
		if 2*surer < alike {
			want = append(want, node)
		}
	}
	if got := slices.Sorted(slices.Values(lesson.Labels.Nodes)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for i, node := range lesson.Labels.Nodes {
		if lesson.Labels.Labels[i] != teachers.Class(node) {
			t.Errorf("node %d has another class than the teacher's", node)
		}
	}
}

func TestSelfTrainingSaysWhyItCannotRun(t *testing.T) {
	data := kit.Small("binary", 0)
	featureless, allLabelled := data.Task(), data.Task()
	featureless.Graph = kit.Must(graphs.New(120, data.Graph.Edges(), nil))
	allLabelled.Train = data.Labelled(slices.Concat(data.Split.Train, data.Split.Test))
	for reason, task := range map[string]graphs.Task{"without features": featureless, "none to pseudo-label": allLabelled} {
		_, err := kit.Go().Train(t.Context(), selfTrain, task, 0)
		if kit.WantError(t, err, reason); !errors.Is(err, gnn.ErrNotApplicable) {
			t.Errorf("a grid would stop at: %v", err)
		}
	}
}

// On the path 0–1–2, the MLP gives each node the logits (its first feature at length 5, 0).
func TestAPPNPByHand(t *testing.T) {
	g := kit.Must(graphs.New(3, []graphs.Edge{{U: 0, V: 1}, {U: 1, V: 2}}, kit.Must(graphs.DenseMatrix(3, 2, []float32{30, 40, 0, 0, 0.1, 0}))))
	weights := gnn.Weights{
		"layer1.weight": kit.Tensor([][]float32{{1}, {0}}), "layer1.bias": kit.Tensor([][]float32{{0}}),
		"out.weight": kit.Tensor([][]float32{{1, 0}}), "out.bias": kit.Tensor([][]float32{{0, 0}}),
	}
	for symmetric, middle := range map[bool]float64{false: (3.0 + 5) / 3, true: (3 + 5) / math.Sqrt(6)} {
		model := robust.APPNP{Steps: 1, Teleport: 0.25, Length: 5, Hidden: 1, Symmetric: symmetric}
		got := kit.Must(kit.Go().Predict(g, &gnn.Trained{Model: model, Weights: weights, Classes: 2}))[0].Logits.Values
		kit.Close(t, "logits", got, []float64{0.75*3/2 + 0.25*3, 0, 0.75 * middle, 0, 0.75*5/2 + 0.25*5, 0}, 1e-6)
	}
}
