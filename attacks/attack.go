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

// Run attacks a data set. It checks the result, and ties it to the graph and split.
func Run(ctx context.Context, attack Attack, data *graphs.Dataset, setting Setting) (graphs.Perturbation, error) {
	if attack == nil {
		return graphs.Perturbation{}, errors.New("no attack was given")
	}
	p, err := run(ctx, attack, data, setting)
	if err != nil {
		return graphs.Perturbation{}, fmt.Errorf("attacking %s with %s: %w", data.Title(), options.Describe(attack), err)
	}
	p.Origin = data.Origin(setting.Seed)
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
	t := Target{Setting: setting, Task: data.Task(), Test: data.Split.Test, Name: data.Name}
	if NeedsOf(attack).TrueLabels {
		t.Labels = data.Labels
	}
	if p, err = attack.Perturb(ctx, t); err != nil {
		return p, err
	}
	if len(p.Flips) > t.Flips() {
		return p, fmt.Errorf("it made %d flips, over its budget of %d", len(p.Flips), t.Flips())
	}
	_, err = data.Graph.Apply(p)
	return p, err
}
