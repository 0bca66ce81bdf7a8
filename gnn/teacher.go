package gnn

import (
	"context"
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/progress"
)

// A Lesson is what a model learnt from in place of the training nodes.
type Lesson struct {
	Teacher *Trained
	// Labels are the pseudo-labels.
	Labels graphs.Labelled
}

type teaching struct {
	teacher Model
	label   func(graphs.Task, Prediction) graphs.Labelled
}

// LearnFrom has the teacher trained first, on the same task and seed. The model's cross-entropy is then
// taken against what label makes of the teacher's prediction, in place of the training nodes' labels.
func (p *Pass) LearnFrom(teacher Model, label func(task graphs.Task, teachers Prediction) graphs.Labelled) {
	if earlier := p.tape.teaching; earlier != nil && !sameModel(earlier.teacher, teacher) {
		failf("%w: the model has two teachers, %s and %s", ErrNotApplicable, options.Describe(earlier.teacher), options.Describe(teacher))
	}
	p.tape.teaching = &teaching{teacher, label}
}

// teach trains a teacher for each run, and sets the replicas' targets from their lessons.
func (t *trainer) teach(ctx context.Context, runs []*Trained, seeds []int) {
	teachers, err := t.backend.Train(progress.With(ctx, nil), t.tape.teaching.teacher, t.task, seeds...)
	must(err)
	predictions, err := t.backend.Predict(t.task.Graph, teachers...)
	must(err)
	n, classes := t.task.Graph.NumNodes(), t.task.Classes
	targets := make([]float32, n*t.replicas*classes)
	for r, run := range runs {
		labels := t.tape.teaching.label(t.task, predictions[r])
		if len(labels.Nodes) == 0 {
			must(errors.New("its teacher labelled no node"))
		}
		must(graphs.Task{Graph: t.task.Graph, Classes: classes, Train: labels}.Validate())
		run.Lesson = &Lesson{teachers[r], graphs.Labelled{Nodes: slices.Clone(labels.Nodes), Labels: slices.Clone(labels.Labels)}}
		for i, node := range labels.Nodes {
			targets[(node*t.replicas+r)*classes+labels.Labels[i]] = -1 / float32(len(labels.Nodes))
		}
	}
	t.targets = tensors.FromFlatDataAndDimensions(targets, n, t.replicas, classes)
}

// taughtLoss returns each node's share of the mean cross-entropy against the lessons, as [nodes, replicas].
func (t *trainer) taughtLoss(b *builder, logits *graph.Node) *graph.Node {
	targets := b.input(logits.Shape(), func() any { return t.targets })
	return graph.ReduceSum(graph.Mul(graph.LogSoftmax(logits, 2), targets), 2)
}
