package papers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/viz"
)

// An Interval is a mean of paired differences in accuracy, with its 95% confidence interval.
type Interval struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Paired returns Student's interval for two or more independent differences.
func Paired(differences []float64) Interval {
	s, n := experiment.Summarise(differences), float64(len(differences))
	half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * s.Std / math.Sqrt(n)
	return Interval{s.Mean, s.Mean - half, s.Mean + half}
}

// String gives the interval in points.
func (i Interval) String() string {
	return fmt.Sprintf("%+.1f [%+.1f, %+.1f]", 100*i.Mean, 100*i.Low, 100*i.High)
}

// margin is the least difference that matters: one point, where the papers report gains of several.
const margin = 0.01

// judge decides "better", or with matches "no worse". A claim fails only if the interval rules it out.
func (i Interval) judge(matches bool) string {
	shift := 0.0
	if matches {
		shift = margin
	}
	switch {
	case i.Low+shift > 0:
		return "holds"
	case i.High+shift < margin:
		return "does not hold"
	}
	return "cannot be told"
}

// A Verdict says whether one comparison comes out as a paper claims.
type Verdict struct {
	Claim string `json:"claim"`
	Under string `json:"under"`
	// Differences has a list for each data set, with the difference in each draw.
	Differences [][]float64 `json:"differences"`
	// Interval is that of the draws' means over the data sets.
	Interval Interval `json:"interval"`
	Verdict  string   `json:"verdict"`
}

// A comparison claims that one model beats another, or only matches it.
type comparison struct {
	model, rival method
	matches      bool
}

func beats(model method, rivals ...method) (all []comparison) {
	for _, rival := range rivals {
		all = append(all, comparison{model: model, rival: rival})
	}
	return all
}

func matches(model, rival method) []comparison { return []comparison{{model, rival, true}} }

// A trial by draws repeats comparisons on fresh splits, attacks and model seeds.
type trial struct {
	run
	data   []dataset
	report *Report
}

const seedsPerDraw = 2

func (r run) newTrial(report *Report, data []dataset) trial {
	r.Seeds = seedsPerDraw
	return trial{r, data, report}
}

func (t trial) draws() int { return t.sized(5, 2) }

// compare adds a verdict for each comparison of test accuracy under the threat.
func (t trial) compare(under threat, lists ...[]comparison) {
	comparisons, s := slices.Concat(lists...), study{threats: []threat{under}, build: t.aarsModel}
	for _, c := range comparisons {
		for _, m := range []method{c.model, c.rival} {
			if !slices.Contains(s.models, m) {
				s.models = append(s.models, m)
			}
		}
	}
	label := Cell{Attack: under.label}
	if under.percents != nil {
		label.Budget = t.budget(under.percents[0])
	}
	t.judge(label.threat(), comparisons, func(data dataset, draw int) map[string]float64 {
		s.draw = draw
		accuracies := map[string]float64{}
		for _, cell := range t.measure(s, data) {
			if cell.Missing != "" {
				panic(fmt.Errorf("a comparison needs every model on %s: %s", data.title, cell.Reason))
			}
			accuracies[cell.Model] = cell.Accuracy.Mean
		}
		return accuracies
	})
}

// judge adds a verdict for each comparison, from every model's score in each draw.
func (t trial) judge(under string, comparisons []comparison, scores func(data dataset, draw int) map[string]float64) {
	measured := make([][]map[string]float64, len(t.data))
	for d, data := range t.data {
		for draw := range t.draws() {
			measured[d] = append(measured[d], scores(data.resplit(draw), draw))
		}
	}
	for _, c := range comparisons {
		v := Verdict{Claim: c.model.label + map[bool]string{false: " beats ", true: " is no worse than "}[c.matches] + c.rival.label, Under: under}
		pooled := make([]float64, t.draws())
		for _, draws := range measured {
			var differences []float64
			for draw, score := range draws {
				differences = append(differences, score[c.model.label]-score[c.rival.label])
				pooled[draw] += differences[draw] / float64(len(t.data))
			}
			v.Differences = append(v.Differences, differences)
		}
		v.Interval = Paired(pooled)
		v.Verdict = v.Interval.judge(c.matches)
		t.report.Verdicts = append(t.report.Verdicts, v)
	}
}

func (t trial) conclude(notes ...string) {
	table := viz.Table{Title: "paired differences in accuracy (points)", Header: []string{"Claim", "Under", "Verdict", "Mean [95% interval]"}, Labels: 3, Notes: append([]string{
		fmt.Sprintf("%d draws, each with its own random 10/10/80 split, poisoning attack and model seeds (%d, or 1 for a certificate). The interval is Student's, over the draws' means across the data sets; it is not adjusted for the number of claims.", t.draws(), t.Seeds),
		`"Beats" holds if the interval lies above 0, and does not if it lies below 1 point. "Is no worse" holds if it lies above −1, and does not if it lies below 0.`,
	}, notes...)}
	for _, data := range t.data {
		table.Header = append(table.Header, data.title)
	}
	for _, v := range t.report.Verdicts {
		row := viz.Cells(v.Claim, v.Under, v.Verdict, v.Interval.String())
		for _, differences := range v.Differences {
			row = append(row, viz.Cell{Text: fmt.Sprintf("%+.1f", 100*stat.Mean(differences, nil))})
		}
		table.Rows = append(table.Rows, row)
	}
	t.report.add(table)
}
