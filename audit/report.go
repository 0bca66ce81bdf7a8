package audit

import (
	"slices"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
)

// A Report is what an audit found. Accuracies are fractions, on the test nodes.
type Report struct {
	Data    string `json:"data"`
	Split   string `json:"split"`
	Edges   int    `json:"edges"`
	Backend string `json:"backend"`
	Threat  Threat `json:"threat"`
	Seeds   int    `json:"seeds"`
	// Budgets ascend from zero. Every curve has a point for each.
	Budgets []graphs.Budget `json:"budgets"`
	// Floor is an MLP's mean accuracy if FloorMeasured, and else the one given.
	Floor         float64 `json:"floor"`
	FloorMeasured bool    `json:"floor_measured"`
	// GCNAccuracy is that of a plain GCN on the clean graph.
	GCNAccuracy float64  `json:"gcn_accuracy"`
	Results     []Result `json:"results"`
	// Certificates is nil unless they were asked for.
	Certificates *experiment.Certificates `json:"-"`
}

// A Result has one model's findings, or the reason that it makes no sense on the data.
type Result struct {
	Model         string `json:"model"`
	NotApplicable string `json:"not_applicable,omitempty"`
	*Findings
}

// Findings are means over the seeds.
type Findings struct {
	// RAUC is that of the Worst curve, and TransferRAUC and AdaptiveRAUC those of one kind of attack alone.
	RAUC         float64   `json:"rauc"`
	RAUCRuns     []float64 `json:"rauc_runs"`
	TransferRAUC float64   `json:"transfer_rauc"`
	// AdaptiveRAUC is nil if no adaptive attack could run.
	AdaptiveRAUC *float64 `json:"adaptive_rauc"`
	// Gap is TransferRAUC − RAUC: the robustness that only transferred attacks would have credited.
	Gap float64 `json:"gap"`
	// CleanCost is a plain GCN's clean accuracy less this model's.
	CleanCost float64 `json:"clean_cost"`

	// Worst has, for each seed, the lowest accuracy that any attack reached within each budget.
	Worst Curve `json:"worst"`
	// ByKind has the same for each kind of attack, and Attacks each attack's own accuracies.
	ByKind  map[Kind]Curve `json:"by_kind"`
	Attacks []AttackCurve  `json:"attacks"`

	// Masked says that the gradients mislead, or that there are none, so that a better attack probably exists.
	Masked bool `json:"masked_gradients"`
	// Warnings give the reason, and name any attack that could not run.
	Warnings []string `json:"warnings,omitempty"`

	ByDegree []DegreeGroup `json:"by_degree"`
	Fragile  []FragileNode `json:"fragile_nodes"`
	// Certified is the certified accuracy by [additions][deletions], if it was asked for.
	Certified [][]float64 `json:"certified_accuracy,omitempty"`
}

// A Curve has the accuracy at each of a report's budgets.
type Curve []experiment.Summary

// An AttackCurve is what one attack left.
type AttackCurve struct {
	Attack   string `json:"attack"`
	Kind     Kind   `json:"kind"`
	Accuracy Curve  `json:"accuracy"`
}

// A DegreeGroup is the test nodes whose degree in the clean graph lies from Low to High, with their
// accuracy under the attacks that make the worst-case curve.
type DegreeGroup struct {
	Low      int   `json:"low"`
	High     int   `json:"high"`
	Nodes    int   `json:"nodes"`
	Accuracy Curve `json:"accuracy"`
}

// A FragileNode is a test node that every seed gets right on the clean graph, and that attacks turn.
type FragileNode struct {
	Node   string `json:"node"`
	Degree int    `json:"degree"`
	Class  string `json:"class"`
	// Becomes is the wrong class that it is given most often.
	Becomes string `json:"becomes"`
	// Budget is the smallest at which it was wrong, and Wrong the share of all attacked graphs on which it was.
	Budget graphs.Budget `json:"budget"`
	Wrong  float64       `json:"wrong"`
}

// Audited returns the results that have findings.
func (r *Report) Audited() []Result {
	return slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return result.Findings == nil })
}

// Percentages returns each budget as a percentage of the edges.
func (r *Report) Percentages() []float64 {
	percentages := make([]float64, len(r.Budgets))
	for b, budget := range r.Budgets {
		if percentages[b] = budget.Amount(); budget.IsCount() {
			percentages[b] *= 100 / float64(r.Edges)
		}
	}
	return percentages
}
