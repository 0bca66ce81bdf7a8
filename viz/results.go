package viz

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
)

// A Metric picks the score that a table or plot shows.
type Metric struct {
	Name string
	Of   func(experiment.Row) experiment.Summary
}

// The scores that every result has.
var (
	Accuracy           = Metric{"Test accuracy", func(r experiment.Row) experiment.Summary { return r.Accuracy }}
	F1                 = Metric{"Test macro F1", func(r experiment.Row) experiment.Summary { return r.F1 }}
	AUC                = Metric{"Test AUC", func(r experiment.Row) experiment.Summary { return r.AUC }}
	ValidationAccuracy = Metric{"Validation accuracy", func(r experiment.Row) experiment.Summary { return r.ValidationAccuracy }}
)

// Scores returns a table with a column for each model, and the best mean of each row marked.
func Scores(results *experiment.Results, metric Metric) Table {
	if threatOf(results) == "" {
		return pivot(results, metric, 1, modelField, dataField)
	}
	return pivot(results, metric, 1, modelField, dataField, attackField, budgetField)
}

// ByAttack returns a table with a column for each attack, and the lowest mean of each row marked.
func ByAttack(results *experiment.Results, metric Metric) Table {
	return pivot(results, metric, -1, attackField, dataField, modelField, budgetField)
}

// A field is one of the things that tell rows of results apart.
type field struct {
	name string
	of   func(experiment.Row) string
}

var (
	dataField   = field{"Data", func(r experiment.Row) string { return r.Data }}
	modelField  = field{"Model", func(r experiment.Row) string { return r.Model }}
	attackField = field{"Attack", func(r experiment.Row) string { return r.Attack }}
	budgetField = field{"Budget", func(r experiment.Row) string {
		if r.NoBudget {
			return "–"
		}
		return r.Budget.String()
	}}
)

// pivot spreads one field across the columns. It marks each row's highest mean, or with sign −1 its lowest.
func pivot(results *experiment.Results, metric Metric, sign float64, across field, down ...field) Table {
	t := Table{Title: metric.Name + " (%)" + threatOf(results), Labels: len(down), Notes: notesOn(results)}
	for _, f := range down {
		t.Header = append(t.Header, f.name)
	}
	for _, rows := range groupBy(results.Rows, across.of) {
		t.Header = append(t.Header, across.of(rows[0]))
	}
	labels := func(r experiment.Row) (texts [3]string) {
		for i, f := range down {
			texts[i] = f.of(r)
		}
		return texts
	}
	for _, rows := range groupBy(results.Rows, labels) {
		texts, scores := labels(rows[0]), map[string]experiment.Summary{}
		cells, best, worst := Cells(texts[:len(down)]...), math.Inf(-1), math.Inf(1)
		for _, row := range rows {
			if score := metric.Of(row); row.NotApplicable == "" {
				scores[across.of(row)], best, worst = score, max(best, sign*score.Mean), min(worst, sign*score.Mean)
			}
		}
		for _, column := range t.Header[len(down):] {
			cell := Cell{Text: "n/a"}
			if score, found := scores[column]; found {
				cell = Cell{Text: Score(score), Best: best != worst && percent(score.Mean) == percent(sign*best)}
			}
			cells = append(cells, cell)
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

func percent(fraction float64) string { return strconv.FormatFloat(100*fraction, 'f', 1, 64) }

// Score writes a summary of fractions in percent, as in "83.3 ± 0.5".
func Score(s experiment.Summary) string {
	if len(s.Runs) == 1 {
		return percent(s.Mean)
	}
	return percent(s.Mean) + " ± " + percent(s.Std)
}

func threatOf(results *experiment.Results) string {
	switch {
	case !slices.ContainsFunc(results.Rows, func(r experiment.Row) bool { return r.Attack != "" }):
		return ""
	case results.Evasion:
		return " under evasion"
	}
	return " under poisoning"
}

// notesOn says how the figures came about: runs, backend, splits, and anything that qualifies them.
func notesOn(results *experiment.Results) (notes []string) {
	note := func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, row := range results.Rows {
		if len(row.Runs) > 1 {
			note("Mean ± standard deviation over %d runs, on the %s backend.", len(row.Runs), results.Backend)
		} else if len(row.Runs) == 1 {
			note("One run, on the %s backend.", results.Backend)
		}
	}
	for _, row := range results.Rows {
		note("Split of %s: %s.", row.Data, row.Split)
		if row.UsesTestLabels {
			note("%s reads the true labels of the test nodes.", row.Attack)
		}
		if shares := edgesKept(results, row); len(shares) > 0 {
			extremes := slices.Compact([]string{percent(slices.Min(shares)), percent(slices.Max(shares))})
			note("%s keeps %s%% of the edges of %s.", row.Model, strings.Join(extremes, " to "), row.Data)
		}
		if row.WhiteBox {
			note("%s attacks each trained model itself%s.", row.Attack, map[bool]string{false: ", without the test labels"}[row.UsesTestLabels])
		}
		if len(row.Runs) > 0 && row.Runs[0].Targets > 0 {
			note("%s is scored on its %d targets alone, attacked in sequence on one graph; a budget is for each.", row.Attack, row.Runs[0].Targets)
		}
		if row.NotApplicable != "" {
			note("n/a: %s.", row.NotApplicable)
		}
	}
	return notes
}

// groupBy splits items by a key, keeping the order in which the keys first occur.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		place, found := places[key(item)]
		if !found {
			place, places[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}

// Describe returns a data set's sizes, homophily and split, and what loading changed.
func Describe(data *graphs.Dataset) Table {
	g := data.Graph
	isolated, highest := 0, 0
	for node := range g.NumNodes() {
		if highest = max(highest, g.Degree(node)); g.Degree(node) == 0 {
			isolated++
		}
	}
	features := fmt.Sprintf("%d, %s", g.Features().Cols(), g.FeatureKind())
	if g.FeatureKind() == graphs.NoFeatures {
		features = fmt.Sprintf("none (%d one-hot columns stand in)", g.Features().Cols())
	}
	t := Table{Title: data.Title(), Labels: 2, Rows: [][]Cell{
		Cells("Nodes", fmt.Sprintf("%d (%d isolated)", g.NumNodes(), isolated)),
		Cells("Edges", fmt.Sprintf("%d undirected (highest degree %d)", g.NumEdges(), highest)),
		Cells("Features", features),
		Cells("Classes", strconv.Itoa(len(data.ClassNames))),
		Cells("Homophily", percent(data.Homophily())+"% of edges join two nodes of one class"),
		Cells("Split", data.Split.String()),
	}}
	if len(data.Notes) > 0 {
		t.Notes = []string{"Loading " + strings.Join(data.Notes, "; ") + "."}
	}
	return t
}

// edgesKept lists the shares of the edges that a row's model kept, in all its runs on that data.
func edgesKept(results *experiment.Results, of experiment.Row) (shares []float64) {
	for _, row := range results.Rows {
		for _, run := range row.Runs {
			if row.Model == of.Model && row.Data == of.Data && run.EdgesKept != nil {
				shares = append(shares, *run.EdgesKept)
			}
		}
	}
	return shares
}
