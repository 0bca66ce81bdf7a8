package experiment

import (
	"gonum.org/v1/gonum/stat"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// Results hold a row for each data set, attack, budget and model, in that order.
type Results struct {
	Backend string `json:"backend"`
	Evasion bool   `json:"evasion"`
	Rows    []Row  `json:"results"`
}

// A Row is one model's scores on the test nodes, over all seeds.
type Row struct {
	Data   string        `json:"data"`
	Split  string        `json:"split"`
	Attack string        `json:"attack,omitempty"`
	Budget graphs.Budget `json:"budget"`
	// NoBudget says that the attack's options set its size, so that Budget means nothing.
	NoBudget bool `json:"no_budget,omitempty"`
	// WhiteBox says that each trained model was attacked itself, and not through a surrogate.
	WhiteBox bool `json:"white_box,omitempty"`
	// UsesTestLabels says that the attack read labels that a real attacker would not have.
	UsesTestLabels bool   `json:"attack_uses_test_labels,omitempty"`
	Model          string `json:"model"`
	// NotApplicable gives the reason if the combination makes no sense. Such a row has no runs.
	NotApplicable string `json:"not_applicable,omitempty"`

	Accuracy Summary `json:"accuracy,omitzero"`
	F1       Summary `json:"f1,omitzero"`
	AUC      Summary `json:"auc,omitzero"`
	// ValidationAccuracy is the one to compare when choosing among models or options.
	ValidationAccuracy Summary `json:"validation_accuracy,omitzero"`

	Runs []Run `json:"details,omitempty"`
}

// A Run is one training.
type Run struct {
	Split      string `json:"split"`
	AttackSeed int    `json:"attack_seed"`
	Seed       int    `json:"seed"`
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
