package attacks

import (
	"context"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/progress"
)

// Mole is Scout for poisoning. Now and then it trains the model anew on the graph as it has left it, so that
// it aims at what the model will learn. If the model has a teacher, it raises
//
//	L(model) + weight·L(teacher)
//
// on the test nodes, each on the edges that it sees, so that the pseudo-labels follow the errors and do not mend them.
type Mole struct {
	Scout
	Retrain float64  `option:"retrain" default:"5" in:"(0,100]" help:"flips between trainings, as a percentage of the edges"`
	Teacher *float64 `option:"teacher-weight" default:"0.3" in:"[0,inf)" help:"weight of a teacher's loss"`
}

// Perturb implements Attack.
func (a Mole) Perturb(ctx context.Context, t Target) (graphs.Perturbation, error) {
	a = gnn.WithDefaults(a)
	rounds := int(math.Min(math.Ceil(a.Retrain/a.Round), math.MaxInt32))
	return a.run(ctx, t, a, "scaled-ce", rounds, func(clean goal, flips []graphs.Edge) (goals []goal, err error) {
		task := t.Task
		if task.Graph, err = t.Graph.Apply(graphs.Perturbation{Flips: flips}); err != nil {
			return nil, err
		}
		runs, err := t.Backend.Train(progress.With(ctx, nil), clean.model.Model, task, clean.model.Seed)
		if err != nil {
			return nil, err
		}
		goals = []goal{{runs[0], clean.nodes, clean.loss}}
		teachersLoss := func(logits *graph.Node) *graph.Node { return graph.MulScalar(clean.loss(logits), *a.Teacher) }
		for lesson := runs[0].Lesson; lesson != nil && *a.Teacher > 0; lesson = lesson.Teacher.Lesson {
			goals = append(goals, goal{lesson.Teacher, clean.nodes, teachersLoss})
		}
		return goals, nil
	})
}
