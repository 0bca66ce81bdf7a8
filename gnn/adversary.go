package gnn

import (
	"context"

	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/progress"
)

// Changes are entries to add to the adjacency and to the features.
type Changes struct{ Edges, Features []graphs.Entry }

// An Adversary attacks a model while it trains. attacks.Adversary makes one of any attack.
type Adversary interface {
	Disturb(ctx context.Context, b *Backend, task graphs.Task, victim *Trained, budget graphs.Budget, seed int) (graphs.Perturbation, error)
}

type adversary struct {
	Adversary
	budget graphs.Budget
	every  int
}

// Attacked returns the features and the adjacency as the adversary leaves them. It attacks the current
// weights anew after every so many epochs; until the first time, nothing is changed.
func (p *Pass) Attacked(x Value, a Operator, by Adversary, budget graphs.Budget, every int) (Value, Operator) {
	if p.tape.adversary != nil || a.fixed != p.tape.intern(p.tape.graph.Adjacency()) || a.changes != nil || x.term.sparse == nil {
		failf("%w: adversarial training attacks the whole model on the graph itself, so it must be the last defence", ErrNotApplicable)
	}
	p.tape.adversary = &adversary{by, budget, every}
	return attackedFeatures(x), attackedEdges(a)
}

func attackedEdges(a Operator) Operator {
	return a.withChanges(func(r *replica) []graphs.Entry { return r.attack.Edges })
}

func attackedFeatures(x Value) Value {
	return x.term.sparse.withChanges(func(r *replica) []graphs.Entry { return r.attack.Features }).asValue()
}

// consultAdversary renews the attack on each of the first replicas, when that is due.
func (t *trainer) consultAdversary(ctx context.Context, epoch, seeds int) {
	a := t.tape.adversary
	if a == nil || epoch == 0 || epoch == t.settings.Epochs || epoch%a.every != 0 {
		return
	}
	for r, replica := range t.batch[:seeds] {
		victim := &Trained{Model: t.model, Weights: replicaWeights(t.weights, r, t.replicas), Classes: t.task.Classes, Seed: replica.seed}
		p, err := a.Disturb(progress.With(ctx, nil), t.backend, t.task, victim, a.budget, replica.stream("adversary").IntN(1<<30))
		must(err)
		replica.attack = Changes{t.task.Graph.Adjacency().Flipping(p.Flips), p.Features}
	}
}

func replicaWeights(all map[*param]*tensors.Tensor, r, replicas int) Weights {
	weights := Weights{}
	for p, tensor := range all {
		tensors.MustConstFlatData(tensor, func(values []float32) { weights[p.name] = replicaOf(values, r, replicas, p.term.width) })
	}
	return weights
}
