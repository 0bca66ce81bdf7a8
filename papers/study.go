package papers

import (
	"errors"
	"slices"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// A Cell is one model's result under one attack.
type Cell struct {
	Data   string        `json:"data"`
	Attack string        `json:"attack"`
	Budget graphs.Budget `json:"budget"`
	Model  string        `json:"model"`
	// Missing stands in the table if there are no runs, and Reason says more.
	Missing string `json:"missing,omitempty"`
	Reason  string `json:"reason,omitempty"`

	Accuracy  experiment.Summary `json:"accuracy,omitzero"`
	F1        experiment.Summary `json:"f1,omitzero"`
	AUC       experiment.Summary `json:"auc,omitzero"`
	Published *Published         `json:"published,omitempty"`
	// Agrees is set if there are both runs and a published figure.
	Agrees *bool `json:"agrees,omitempty"`

	validation experiment.Summary
	split      string
}

// A threat is an attack at some percentages. The clean graph has no spec.
type threat struct {
	method
	percents []float64
}

var (
	clean     = threat{method: method{label: "Clean"}}
	metattack = threat{method: method{"Metattack", "metattack"}}
	dice      = threat{method: method{"DICE", "dice"}}
	pgd       = threat{method: method{"PGD", "pgd"}}
)

func (t threat) at(percents ...float64) threat {
	t.percents = percents
	return t
}

// A study is the grid behind a table.
type study struct {
	threats []threat
	models  []method
	// build, if set, makes a model for a data set. It returns nil for a method that has no implementation.
	build   func(data dataset, m method) gnn.Model
	evasion bool
	// draw seeds the attack, and moves the model seeds.
	draw int
}

// measure returns a cell for each data set, threat, budget and model, in that order.
func (r run) measure(s study, data ...dataset) (cells []Cell) {
	for _, d := range data {
		for _, t := range s.threats {
			cells = append(cells, r.measureThreat(s, d, t)...)
		}
	}
	return cells
}

func (r run) measureThreat(s study, data dataset, t threat) (cells []Cell) {
	grid := r.grid(data.Dataset)
	grid.FirstSeed = s.draw * r.Seeds
	for _, percent := range t.percents {
		grid.Budgets = append(grid.Budgets, r.budget(percent))
	}
	var rows []experiment.Row
	var err error
	if data.Dataset != nil {
		rows, err = r.rows(grid, s, data, t)
	}
	if !errors.Is(err, attacks.ErrTooLarge) {
		must(rows, err)
	}
	budgets := grid.Budgets
	if budgets == nil {
		budgets = graphs.Percent(0)
	}
	for _, budget := range budgets {
		for _, m := range s.models {
			cell := Cell{Data: data.title, Attack: t.label, Budget: budget, Model: m.label}
			if figure := r.published(data, t.label, budget.String(), m.label); figure != nil {
				cell.Published = &Published{figure.Mean / 100, figure.Std / 100}
			}
			switch i := slices.IndexFunc(rows, func(row experiment.Row) bool { return row.Model == m.label && row.Budget == budget }); {
			case data.Dataset == nil:
				cell.Missing = unavailable
			case err != nil:
				cell.Missing, cell.Reason = "not run: too large", err.Error()
			case i < 0:
				cell.Missing, cell.Reason = "no code", m.label+" has no public description or code"
			default:
				cell.take(rows[i])
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

func (r run) rows(grid experiment.Grid, s study, data dataset, t threat) ([]experiment.Row, error) {
	for _, m := range s.models {
		var model gnn.Model
		if s.build != nil {
			model = s.build(data, m)
		} else {
			model = r.model(m)
		}
		if model != nil {
			grid.Models, grid.Labels = append(grid.Models, model), append(grid.Labels, m.label)
		}
	}
	if t.spec != "" {
		grid.Attacks, grid.AttackSeeds, grid.Evasion = []attacks.Attack{r.attack(t)}, []int{s.draw}, s.evasion
	}
	results, err := grid.Run(r.ctx)
	if err != nil {
		return nil, err
	}
	return results.Rows, nil
}

// attack parses a threat. A quick run shortens the attacks that take a fixed number of steps.
func (r run) attack(t threat) attacks.Attack {
	attack := must(experiment.ParseAttack(t.spec))
	switch short := attack.(type) {
	case attacks.PGD:
		short.Steps = r.sized(short.Steps, 5)
		return short
	case attacks.FeaturePGD:
		short.Steps = r.sized(short.Steps, 1)
		return short
	}
	return attack
}

func (c *Cell) take(row experiment.Row) {
	if c.split = row.Split; row.NotApplicable != "" {
		c.Missing, c.Reason = "n/a", row.NotApplicable
		return
	}
	c.Accuracy, c.F1, c.AUC, c.validation = row.Accuracy, row.F1, row.AUC, row.ValidationAccuracy
	if c.Published != nil {
		c.Agrees = new(c.Published.Agrees(c.Accuracy))
	}
}

// only returns the cells of some models.
func only(cells []Cell, models ...method) []Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool {
		return !slices.ContainsFunc(models, func(m method) bool { return m.label == c.Model })
	})
}
