package viz

import (
	"slices"

	"gonum.org/v1/plot"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
)

// Curves plots a score against the attack's budget: a line for each model with a band of one standard
// deviation, and a panel for each data set and attack.
func Curves(results *experiment.Results, metric Metric) Figure {
	f := Figure{Title: metric.Name + " by budget"}
	for _, rows := range panelsOf(results, func(r experiment.Row) [3]any { return [3]any{r.Data, r.Attack, r.Budget.IsCount()} }) {
		if rows[0].Attack == "" || rows[0].NoBudget {
			continue
		}
		panel := f.addGridded(rows[0].Data+": "+rows[0].Attack+threatOf(results), "Budget", metric.Name+" (%)")
		for _, series := range groupBy(rows, func(r experiment.Row) string { return r.Model }) {
			var points []Point
			for _, row := range series {
				points = append(points, Point{row.Budget.Amount(), 100 * metric.Of(row).Mean, 100 * metric.Of(row).Std})
			}
			f.addCurve(panel, series[0].Model, seriesOf(results, series[0].Model), points, true)
		}
		var ticks plot.ConstantTicks
		for _, same := range groupBy(rows, func(r experiment.Row) float64 { return r.Budget.Amount() }) {
			ticks = append(ticks, plot.Tick{Value: same[0].Budget.Amount(), Label: same[0].Budget.String()})
		}
		if len(ticks) <= 8 {
			panel.X.Tick.Marker = ticks
		}
	}
	return f
}

// History plots validation accuracy by epoch: a line for each model, and a panel for each data set,
// attack and budget.
func History(results *experiment.Results) Figure {
	f := Figure{Title: "Validation accuracy by epoch"}
	for _, rows := range panelsOf(results, func(r experiment.Row) [3]any { return [3]any{r.Data, r.Attack, r.Budget} }) {
		title := rows[0].Data
		if rows[0].Attack != "" {
			title += ": " + rows[0].Attack + " at " + rows[0].Budget.String()
		}
		panel := f.addGridded(title, "Epoch", "Validation accuracy (%)")
		for _, row := range rows {
			f.addCurve(panel, row.Model, seriesOf(results, row.Model), byEpoch(row.Runs, func(e gnn.Epoch) float64 { return 100 * e.ValidationAccuracy }), false)
		}
	}
	return f
}

func byEpoch(runs []experiment.Run, score func(gnn.Epoch) float64) (points []Point) {
	for epoch := 0; ; epoch++ {
		var values []float64
		for _, run := range runs {
			if epoch < len(run.History) {
				values = append(values, score(run.History[epoch]))
			}
		}
		if values == nil {
			return points
		}
		s := experiment.Summarise(values)
		points = append(points, Point{float64(epoch + 1), s.Mean, s.Std})
	}
}

func panelsOf(results *experiment.Results, key func(experiment.Row) [3]any) [][]experiment.Row {
	return groupBy(slices.DeleteFunc(slices.Clone(results.Rows), func(r experiment.Row) bool { return r.NotApplicable != "" }), key)
}

// seriesOf numbers the models, so that each has one colour in every panel.
func seriesOf(results *experiment.Results, model string) int {
	return slices.IndexFunc(results.Rows, func(r experiment.Row) bool { return r.Model == model })
}
