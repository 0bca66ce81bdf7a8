package attacks_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

var selfTrained = robust.SelfTrain{Base: quick.Surrogate, Teacher: robust.APPNP{Epochs: 20}, Neighbours: 3}

func TestMoleFlipsWhatASearchOfAllPairsWouldAfterEachTraining(t *testing.T) {
	data := kit.Small("binary", 0)
	test, mole := data.Labelled(data.Split.Test), attacks.Mole{Loss: "ce", TrueLabels: true, Round: 0.1, Retrain: 0.2, Teacher: new(2.0)}
	got := kit.Must(attacks.Run(t.Context(), mole, data, against(t, selfTrained, data, 6))).Flips

	var want []graphs.Edge
	var student *gnn.Trained
	for round := range 6 {
		task := data.Task()
		if task.Graph = kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: want})); round%2 == 0 {
			student = kit.Must(kit.Go().Train(t.Context(), selfTrained, task, 0))[0]
		}
		pairs := slices.DeleteFunc(kit.AllPairs(120), func(e graphs.Edge) bool { return slices.Contains(want, e) })
		gains := make([]float32, len(pairs))
		for weight, model := range map[float32]*gnn.Trained{1: student, 2: student.Lesson.Teacher} {
			probe := kit.Must(kit.Go().NewProbe(model, task.Graph, test.Nodes, gnn.CrossEntropy(test.Labels)))
			_, gradient, _ := probe.Gradient(nil)
			for k, slope := range kit.Must(gradient.At(pairs)) {
				gains[k] += weight * slope * task.Graph.Adjacency().Flip(pairs[k].U, pairs[k].V).Value
			}
			probe.Close()
		}
		want = append(want, pairs[slices.Index(gains, slices.Max(gains))])
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSmallLogitsCannotHideAModelFromTheScaledLoss(t *testing.T) {
	data := kit.Small("binary", 0)
	setting := against(t, quick.Surrogate, data, 15)
	shy, victim := setting, *setting.Victim
	shy.Victim, victim.Weights = &victim, maps.Clone(victim.Weights)
	for _, name := range []string{"out.weight", "out.bias"} {
		w := victim.Weights[name]
		w.Values = slices.Clone(w.Values)
		for i := range w.Values {
			w.Values[i] /= 64
		}
		victim.Weights[name] = w
	}
	for loss, wantSame := range map[string]bool{"scaled-ce": true, "masked-ce": false} {
		scout := attacks.Scout{Loss: loss, TrueLabels: true, Block: 500}
		flips := kit.Must(attacks.Run(t.Context(), scout, data, setting)).Flips
		if same := slices.Equal(flips, kit.Must(attacks.Run(t.Context(), scout, data, shy)).Flips); same != wantSame {
			t.Errorf("%s made the same flips: %v", loss, same)
		}
	}
}
