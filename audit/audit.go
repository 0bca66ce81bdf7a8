// Package audit tells how robust a model is against an attacker who knows it (Mujkanovic et al., NeurIPS 2022).
//
// It trains each model, flips edges at random, by attacks transferred from a plain GCN, and by attacks that
// differentiate through the model itself, and keeps the worst case at each budget. The attacks may use a
// relaxation, but what is scored is always the model as it is. They read the test labels.
//
//	report, err := audit.Audit{Data: loaders.Cora, Models: []gnn.Model{robust.Jaccard{}}}.Run(ctx)
//
// An attack that fails proves nothing: every accuracy here is an upper bound on the true worst case.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

// A Threat says when the attacker acts, and what the model has seen.
type Threat string

const (
	// Evasion attacks a model that trained on the clean graph.
	Evasion Threat = "evasion"
	// Poisoning makes the flips against that model, and scores one trained anew on the result.
	Poisoning Threat = "poisoning"
	// Inductive is evasion of a model that trained without the test nodes' edges and features.
	Inductive Threat = "inductive"
)

// An Audit describes an adaptive evaluation. Only Data and Models are required.
type Audit struct {
	Data   loaders.Source
	Models []gnn.Model
	Labels []string
	// Threat is Evasion by default.
	Threat Threat
	// Budgets are 1, 2.5, 5, 10 and 15% by default. RAUC is taken up to the largest.
	Budgets []graphs.Budget

	// Losses each get a transferred and an adaptive attack. The default is DefaultLosses.
	Losses []string
	// Round is the option of attacks.Scout: larger is faster, and a little weaker.
	Round float64
	// Attacks are further attacks on the edges. One that needs the victim counts as adaptive, any other as transferred.
	Attacks []attacks.Attack

	// Floor is the accuracy, as a fraction, above which RAUC counts. By default an MLP's is measured.
	Floor *float64
	// Certify, if set, also certifies each model, trained anew under the certifier's noise.
	Certify *robust.Certifier

	// Seeds is the number of trainings, 3 by default, with seeds from FirstSeed up. Each has its own attacks.
	Seeds, FirstSeed int
	// Backend and NoCache are as in an experiment.Grid.
	Backend string
	NoCache bool
}

// DefaultLosses returns the losses that an audit tries unless told otherwise.
func DefaultLosses() []string {
	return []string{"masked-ce", "scaled-ce", "probability-margin", "tanh-margin"}
}

func (a Audit) withDefaults() Audit {
	a.Threat, a.Seeds = cmp.Or(a.Threat, Evasion), cmp.Or(a.Seeds, 3)
	if len(a.Budgets) == 0 {
		a.Budgets = graphs.Percent(1, 2.5, 5, 10, 15)
	}
	if len(a.Losses) == 0 {
		a.Losses = DefaultLosses()
	}
	return a
}

// Validate reports the first mistake in the description, before any work is done.
func (a Audit) Validate() error {
	a = a.withDefaults()
	switch {
	case a.Data == nil || len(a.Models) == 0:
		return errors.New("an audit needs Data and Models")
	case !slices.Contains([]Threat{Evasion, Poisoning, Inductive}, a.Threat):
		return fmt.Errorf("unknown threat %q: choose evasion, poisoning or inductive", a.Threat)
	case a.Floor != nil && !(*a.Floor >= 0 && *a.Floor < 1):
		return fmt.Errorf("the floor is an accuracy as a fraction below 1, such as 0.65, not %v", *a.Floor)
	case slices.ContainsFunc(a.Attacks, func(extra attacks.Attack) bool { return attacks.NeedsOf(extra).NoBudget }):
		return errors.New("an audit's attacks must flip edges within a budget")
	case a.Certify != nil:
		_, _, err := a.Certify.Chances()
		if err = cmp.Or(err, options.Check(*a.Certify)); err != nil {
			return err
		}
	}
	grid := a.grid(a.Data, a.Models...)
	grid.Labels, grid.Budgets, grid.Attacks = a.Labels, a.Budgets, a.suite(0)
	return grid.Validate()
}

func (a Audit) grid(data loaders.Source, models ...gnn.Model) experiment.Grid {
	return experiment.Grid{
		Data: []loaders.Source{data}, Models: models, Seeds: a.Seeds, FirstSeed: a.FirstSeed,
		Backend: a.Backend, NoCache: a.NoCache, KeepWeights: true,
	}
}

// Run computes what the store lacks, on all cores. If it is interrupted, a later call resumes.
func (a Audit) Run(ctx context.Context) (*Report, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	a = a.withDefaults()
	data, err := a.Data.Load(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Data: data.Title(), Split: data.Split.String(), Edges: data.Graph.NumEdges(), Threat: a.Threat, Seeds: a.Seeds}
	if err := report.setBudgets(a.Budgets); err != nil {
		return nil, err
	}
	r := &runner{Audit: a, data: data, budgets: report.Budgets}
	trained, err := r.train(ctx)
	if err != nil {
		return nil, err
	}
	rows, gcn, mlp := trained.Rows[:len(a.Models)], trained.Rows[len(a.Models)], trained.Rows[len(a.Models)+1]
	if !slices.ContainsFunc(rows, func(row experiment.Row) bool { return row.NotApplicable == "" }) {
		return nil, errors.New(rows[0].NotApplicable)
	}
	report.Backend, report.FloorMeasured = trained.Backend, a.Floor == nil
	var gcnErr, mlpErr error
	report.GCNAccuracy, gcnErr = r.cleanAccuracy(gcn)
	report.Floor, mlpErr = r.cleanAccuracy(mlp)
	if err := cmp.Or(gcnErr, mlpErr); err != nil {
		return nil, err
	}
	report.Floor = *cmp.Or(a.Floor, &report.Floor)

	evidence, err := r.attackAll(ctx, rows)
	if err != nil {
		return nil, err
	}
	for m, row := range rows {
		result := Result{Model: row.Model, NotApplicable: row.NotApplicable}
		if row.NotApplicable == "" {
			result.Findings = report.findings(data, evidence[m])
		}
		report.Results = append(report.Results, result)
	}
	if a.Certify != nil {
		if err := r.certify(ctx, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// setBudgets puts them in order after a zero, once each.
func (r *Report) setBudgets(budgets []graphs.Budget) error {
	budgets = slices.DeleteFunc(slices.Clone(budgets), graphs.Budget.IsZero)
	slices.SortFunc(budgets, func(a, b graphs.Budget) int { return cmp.Compare(a.Amount(), b.Amount()) })
	r.Budgets = append([]graphs.Budget{{}}, slices.Compact(budgets)...)
	if largest := r.Budgets[len(r.Budgets)-1]; r.Edges == 0 || largest.Of(r.Edges) == 0 {
		return fmt.Errorf("there is nothing to audit: %s has %d edges, and the largest budget is %s", r.Data, r.Edges, largest)
	}
	return nil
}
