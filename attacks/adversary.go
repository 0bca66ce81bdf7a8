package attacks

import (
	"context"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
)

// Adversary lets any attack that needs no test labels serve in robust.AdvTrain. To it, the test nodes
// are all those without a label.
type Adversary struct{ Attack Attack }

// Name is the attack's.
func (a Adversary) Name() string { return options.Describe(a.Attack) }

// Disturb implements gnn.Adversary.
func (a Adversary) Disturb(ctx context.Context, b *gnn.Backend, task graphs.Task, victim *gnn.Trained, budget graphs.Budget, seed int) (graphs.Perturbation, error) {
	if NeedsOf(a.Attack).TrueLabels {
		return graphs.Perturbation{}, fmt.Errorf("%w: %s reads test labels, which training may not see", gnn.ErrNotApplicable, a.Name())
	}
	labelled := make([]bool, task.Graph.NumNodes())
	for _, node := range slices.Concat(task.Train.Nodes, task.Validation.Nodes) {
		labelled[node] = true
	}
	t := Target{Setting: Setting{Budget: budget, Seed: seed, Backend: b, Evasion: true, Victim: victim}, Task: task}
	for node, isLabelled := range labelled {
		if !isLabelled {
			t.Test = append(t.Test, node)
		}
	}
	p, err := t.give(ctx, a.Attack)
	if err == nil {
		_, err = task.Graph.Apply(p)
	}
	return p, err
}
