package gnn_test

import (
	"errors"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// A pupil learns the same labels whatever its teacher predicts.
type pupil struct {
	Base, teacher gnn.Model
	labels        graphs.Labelled
}

func (m pupil) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	p.LearnFrom(m.teacher, func(graphs.Task, gnn.Prediction) graphs.Labelled { return m.labels })
	return m.Base.Forward(p, x, a)
}

func TestALessonTrainsAsTheSameLabelsInTheTaskWould(t *testing.T) {
	data, model, teacher := kit.Small("binary", 0), gnn.GCN{Epochs: 15, Dropout: new(0.0)}, gnn.MLP{Epochs: 3}
	direct := data.Task()
	direct.Train = data.Labelled(data.Split.Test[:40])
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		taught := kit.Must(b.Train(t.Context(), pupil{model, teacher, direct.Train}, data.Task(), 4, 7))
		for r, want := range kit.Must(b.Train(t.Context(), model, direct, 4, 7)) {
			alone := kit.Must(b.Train(t.Context(), teacher, data.Task(), want.Seed))[0]
			for name, weights := range want.Weights {
				kit.Close(t, name, taught[r].Weights[name].Values, weights.Values, 1e-4)
				kit.Close(t, "the teacher's "+name, taught[r].Lesson.Teacher.Weights[name].Values, alone.Weights[name].Values, 1e-6)
			}
		}
	})
}

func TestBadLessonsAreRefused(t *testing.T) {
	task, gcn := kit.Small("binary", 0).Task(), gnn.GCN{Epochs: 2}
	train := func(model gnn.Model) error {
		_, err := kit.Go().Train(t.Context(), model, task, 0)
		return err
	}
	kit.WantError(t, train(pupil{gcn, gcn, graphs.Labelled{}}), "labelled no node")
	kit.WantError(t, train(pupil{gcn, gcn, graphs.Labelled{Nodes: []int{1}, Labels: []int{9}}}), "label 9")
	if err := train(pupil{pupil{gcn, gnn.MLP{}, task.Train}, gcn, task.Train}); !errors.Is(err, gnn.ErrNotApplicable) {
		t.Errorf("with two teachers: %v", err)
	}
}
