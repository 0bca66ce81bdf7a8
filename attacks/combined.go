package attacks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
)

// Combined runs attacks in turn, each on the graph that the one before left, and each with the whole
// budget in its own unit. At most one may flip edges: the point is to join a structure and a feature attack.
type Combined []Attack

// Name joins the parts with "+", as the command line does.
func (c Combined) Name() string {
	var names []string
	for _, part := range c {
		names = append(names, options.Describe(part))
	}
	return strings.Join(names, "+")
}

// Needs is what any part needs.
func (c Combined) Needs() Needs {
	some := func(has func(Needs) bool) bool {
		return slices.ContainsFunc(c, func(part Attack) bool { return has(NeedsOf(part)) })
	}
	return Needs{
		TrueLabels: some(func(n Needs) bool { return n.TrueLabels }),
		Victim:     some(func(n Needs) bool { return n.Victim }),
		Nested:     some(func(n Needs) bool { return n.Nested }),
		NoBudget:   !some(func(n Needs) bool { return !n.NoBudget }),
	}
}

// Perturb implements Attack.
func (c Combined) Perturb(ctx context.Context, t Target) (all graphs.Perturbation, err error) {
	clean := t.Graph
	for _, part := range c {
		p, err := t.give(ctx, part)
		if err != nil {
			return all, fmt.Errorf("%s: %w", options.Describe(part), err)
		}
		if len(p.Flips) > 0 && len(all.Flips) > 0 || len(p.Features) > 0 && len(all.Features) > 0 {
			return all, errors.New("two parts change the same thing, which would double the budget: combine a structure attack with a feature attack")
		}
		all.Flips, all.Features, all.Targets = append(all.Flips, p.Flips...), append(all.Features, p.Features...), append(all.Targets, p.Targets...)
		if t.Graph, err = clean.Apply(all); err != nil {
			return all, err
		}
	}
	return all, nil
}

// Fixed is a perturbation made earlier or elsewhere, such as one from loaders.ReadPerturbation.
type Fixed struct {
	Label        string
	Perturbation graphs.Perturbation
}

// Name labels it in results.
func (f Fixed) Name() string { return f.Label }

// Needs implements the declaration that NeedsOf reads.
func (Fixed) Needs() Needs { return Needs{NoBudget: true} }

// Perturb implements Attack.
func (f Fixed) Perturb(context.Context, Target) (graphs.Perturbation, error) {
	return f.Perturbation, nil
}
