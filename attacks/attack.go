// Package attacks holds the attacks. An attack is one method, from a Target to a graphs.Perturbation,
// so one typed in a notebook cell works wherever these do.
//
// A Target holds only what the threat model allows. Test labels and the victim's weights are absent
// unless the attack asks for them through Needs, and then its results say so.
package attacks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gomlx/gomlx/support/exceptions"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
)

// An Attack proposes changes to a graph. Its result must depend on nothing but the target and its own fields.
type Attack interface {
	Perturb(ctx context.Context, t Target) (graphs.Perturbation, error)
}

// Needs declares what an attack requires beyond the usual Target. An attack with any has a method
//
//	func (MyAttack) Needs() attacks.Needs
type Needs struct {
	// TrueLabels asks for every node's label, those of the test nodes too.
	TrueLabels bool
	// Victim asks, under evasion, for the trained model that will be scored. The attack then runs once for each.
	Victim bool
	// NoBudget marks an attack whose size is set by its options alone.
	NoBudget bool
	// Nested marks an attack whose flips at one budget begin with those at any smaller one.
	Nested bool
}

// NeedsOf returns what the attack declares.
func NeedsOf(attack Attack) Needs {
	if declaring, ok := attack.(interface{ Needs() Needs }); ok {
		return declaring.Needs()
	}
	return Needs{}
}

// A Setting is how one attack is run.
type Setting struct {
	Budget graphs.Budget
	// Seed is the attack's own, apart from those of the split and the model.
	Seed int
	// Backend runs the attack's computations. Nil means gnn.OpenBackend("").
	Backend *gnn.Backend
	// Evasion says that the model will have trained on the clean graph. It is false for poisoning.
	Evasion bool
	// Victim is that model. It reaches only an attack that needs it, and may be nil.
	Victim *gnn.Trained
	// Memory, if set, lets a long attack resume after an interrupt.
	Memory Memory
}

// A Target is all that an attack may see.
type Target struct {
	Setting
	// Task has the clean graph, and the labels of the training and validation nodes.
	graphs.Task
	Test []int
	// Name is the data set's.
	Name string
	// Labels is nil unless the attack needs TrueLabels.
	Labels []int
}

// Flips returns how many pairs the attack may flip.
func (t Target) Flips() int { return t.Budget.Of(t.Graph.NumEdges()) }

// possibleFlips is Flips, or the number of pairs if that is less.
func (t Target) possibleFlips() int {
	return int(min(int64(t.Flips()), graphs.Pairs(t.Graph.NumNodes())))
}

// FeatureFlips returns how many entries of the feature matrix it may change. A share is of all n·d.
func (t Target) FeatureFlips() int {
	return t.Budget.Of(t.Graph.NumNodes() * t.Graph.Features().Cols())
}

// FlipsAt returns how many changes a targeted attack may make for one node. A share is of its degree.
func (t Target) FlipsAt(node int) int { return t.Budget.Of(t.Graph.Degree(node)) }

// Run attacks a data set. It checks the result, and ties it to the graph and split.
func Run(ctx context.Context, attack Attack, data *graphs.Dataset, setting Setting) (graphs.Perturbation, error) {
	if attack == nil {
		return graphs.Perturbation{}, errors.New("no attack was given")
	}
	p, err := run(ctx, attack, data, setting)
	if err != nil {
		return graphs.Perturbation{}, fmt.Errorf("attacking %s with %s: %w", data.Title(), options.Describe(attack), err)
	}
	return p, nil
}

func run(ctx context.Context, attack Attack, data *graphs.Dataset, setting Setting) (p graphs.Perturbation, err error) {
	if err := cmp.Or(data.Validate(), setting.Budget.Validate(), options.Check(attack)); err != nil {
		return p, err
	}
	if setting.Backend == nil {
		if setting.Backend, err = gnn.OpenBackend(""); err != nil {
			return p, err
		}
	}
	t := Target{Setting: setting, Task: data.Task(), Test: data.Split.Test, Name: data.Name, Labels: data.Labels}
	if panicked := exceptions.TryCatch[error](func() { p, err = t.give(ctx, attack) }); panicked != nil || err != nil {
		return p, cmp.Or(panicked, err)
	}
	if p.Origin == (graphs.Origin{}) {
		p.Origin = data.Origin(setting.Seed)
	}
	_, err = data.Perturbed(p)
	return p, err
}

// give runs an attack on as much of the target as it declares a need for, and holds it to its budget.
func (t Target) give(ctx context.Context, attack Attack) (graphs.Perturbation, error) {
	needs := NeedsOf(attack)
	if !needs.TrueLabels {
		t.Labels = nil
	}
	if !needs.Victim || !t.Evasion {
		t.Victim = nil
	}
	p, err := attack.Perturb(ctx, t)
	if _, checkedInParts := attack.(Combined); err != nil || needs.NoBudget || checkedInParts {
		return p, err
	}
	flips, changes := t.Flips(), t.FeatureFlips()
	if len(p.Targets) > 0 {
		flips = 0
		for _, node := range p.Targets {
			flips += t.FlipsAt(node)
		}
		changes = flips - len(p.Flips)
	}
	if len(p.Flips) > flips || len(p.Features) > changes {
		return p, fmt.Errorf("it flipped %d pairs and changed %d features, over its budget of %s", len(p.Flips), len(p.Features), t.Budget)
	}
	return p, nil
}
