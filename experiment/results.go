package experiment

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// Results hold a row for each data set, attack, budget and model, in that order.
type Results struct {
	// Format is that of the saved files.
	Format int `json:"format"`
	// Version is Gauntlet's. Code is a hash of its source and toolchain, which tells unreleased builds apart.
	Version string `json:"version"`
	Code    string `json:"code"`
	Backend string `json:"backend"`
	Evasion bool   `json:"evasion"`
	Rows    []Row  `json:"results"`
	// Failed holds the rows that have an Error in place of scores. Only a grid with KeepGoing has any.
	Failed []Row `json:"failed,omitempty"`
}

func (r *Results) failure() error {
	if len(r.Failed) == 0 {
		return nil
	}
	text := fmt.Sprintf("%d of %d cells failed:", len(r.Failed), len(r.Failed)+len(r.Rows))
	for _, row := range r.Failed {
		text += fmt.Sprintf("\n  %s on %s%s: %s", row.Model, row.Data, row.under(), row.Error)
	}
	return errors.New(text)
}

// under names the row's attack and budget, as the end of a phrase.
func (r Row) under() string {
	switch {
	case r.Attack == "":
		return ""
	case r.NoBudget:
		return " under " + r.Attack
	}
	return fmt.Sprintf(" under %s at %s", r.Attack, r.Budget)
}

// A Row is one model's scores on the test nodes, over all seeds.
type Row struct {
	Data   string `json:"data"`
	Split  string `json:"split"`
	Attack string `json:"attack,omitempty"`
	// AttackOptions is the attack with every option spelt out.
	AttackOptions string        `json:"attack_options,omitempty"`
	Budget        graphs.Budget `json:"budget"`
	// NoBudget says that the attack's options set its size, so that Budget means nothing.
	NoBudget bool `json:"no_budget,omitempty"`
	// WhiteBox says that each trained model was attacked itself, and not through a surrogate.
	WhiteBox bool `json:"white_box,omitempty"`
	// UsesTestLabels says that the attack read labels that a real attacker would not have.
	UsesTestLabels bool   `json:"attack_uses_test_labels,omitempty"`
	Model          string `json:"model"`
	// NotApplicable gives the reason if the combination makes no sense. Such a row has no runs.
	NotApplicable string `json:"not_applicable,omitempty"`
	Error         string `json:"error,omitempty"`

	Accuracy Summary `json:"accuracy,omitzero"`
	F1       Summary `json:"f1,omitzero"`
	AUC      Summary `json:"auc,omitzero"`
	// ValidationAccuracy is the one to compare when choosing among models or options.
	ValidationAccuracy Summary `json:"validation_accuracy,omitzero"`

	Runs []Run `json:"details,omitempty"`
}

// A Run is one training.
type Run struct {
	// DataHash covers the clean graph, its labels and the split.
	DataHash   string `json:"data_hash"`
	Split      string `json:"split"`
	AttackSeed int    `json:"attack_seed"`
	Seed       int    `json:"seed"`
	// Options is the model that was trained, with every option spelt out.
	Options string `json:"model_options"`
	// Tuned holds the options that the tuner chose, as in "beta=0.05".
	Tuned      string     `json:"tuned,omitempty"`
	Selected   int        `json:"selected_epoch"`
	Validation gnn.Scores `json:"validation"`
	Test       gnn.Scores `json:"test"`
	// EdgesKept is the share of the edges that a pruning defence left in training.
	EdgesKept *float64 `json:"edges_kept,omitempty"`
	// Targets is set if the attack had any. Test then scores only that many nodes.
	Targets int         `json:"targets,omitempty"`
	History []gnn.Epoch `json:"-"`
	// Trained is nil unless the grid has KeepWeights.
	Trained *gnn.Trained `json:"-"`
}

// A Summary describes one score over the runs. Std is the sample standard deviation, 0 for one run.
type Summary struct {
	Mean float64   `json:"mean"`
	Std  float64   `json:"std"`
	Runs []float64 `json:"runs"`
}

// Summarise describes one or more values.
func Summarise(values []float64) Summary {
	mean, std := stat.MeanStdDev(values, nil)
	if len(values) == 1 {
		std = 0
	}
	return Summary{mean, std, values}
}

func summarise(runs []Run, score func(Run) float64) Summary {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = score(run)
	}
	return Summarise(values)
}

func (r *Row) setRuns(runs []Run) {
	r.Runs = runs
	r.Accuracy = summarise(runs, func(run Run) float64 { return run.Test.Accuracy })
	r.F1 = summarise(runs, func(run Run) float64 { return run.Test.F1 })
	r.AUC = summarise(runs, func(run Run) float64 { return run.Test.AUC })
	r.ValidationAccuracy = summarise(runs, func(run Run) float64 { return run.Validation.Accuracy })
}

// Best returns the run with the highest validation accuracy, the first among equals.
func (r Row) Best() Run {
	scores := make([]gnn.Scores, len(r.Runs))
	for i, run := range r.Runs {
		scores[i] = run.Validation
	}
	return r.Runs[bestOf(scores)]
}
