package papers

import (
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// A score picks one of a cell's summaries.
type score struct {
	name string
	of   func(Cell) experiment.Summary
}

var (
	accuracy           = score{"Accuracy", func(c Cell) experiment.Summary { return c.Accuracy }}
	macroF1            = score{"Macro F1", func(c Cell) experiment.Summary { return c.F1 }}
	auc                = score{"AUC", func(c Cell) experiment.Summary { return c.AUC }}
	validationAccuracy = score{"Validation accuracy", func(c Cell) experiment.Summary { return c.validation }}
)

func percentAt(x float64, s experiment.Summary) viz.Point {
	return viz.Point{X: x, Mean: 100 * s.Mean, Std: 100 * s.Std}
}

// available drops the data sets that cannot be had, for an item that is only a plot.
func available(all []dataset) []dataset {
	return slices.DeleteFunc(all, func(d dataset) bool { return d.Dataset == nil })
}

func aarsFigure4(r run, report *Report) {
	models := slices.Concat([]method{aars}, aarsBaselines, []method{gcn, mlp})
	threats := []threat{metattack.at(5, 10), featureFlip.at(5, 10), featureMetattack.at(5, 10)}
	data := available(r.load(loaders.Cora, loaders.CiteSeer))
	report.Cells = r.measure(study{threats: append([]threat{clean}, threats...), models: models}, data...)
	for _, s := range []score{macroF1, auc} {
		var panels []viz.Panel
		for _, d := range data {
			for _, t := range threats {
				panel := viz.Panel{Title: d.title + ": " + t.label, X: "Budget (%)", Y: s.name + " (%)"}
				for _, m := range models {
					line := viz.Line{Label: m.label}
					for _, c := range only(report.Cells, m) {
						if c.Data == d.title && (c.Attack == t.label || c.Attack == clean.label) && c.Missing == "" {
							line.Points = append(line.Points, percentAt(c.Budget.Amount(), s.of(c)))
						}
					}
					panel.Lines = append(panel.Lines, line)
				}
				panels = append(panels, panel)
			}
		}
		figure := viz.Plot(s.name+" under poisoning", panels...)
		figure.Columns = len(threats)
		report.Figures = append(report.Figures, figure)
	}
}

// A sweep varies one option of AARS.
type sweep struct {
	axis, option string
	values       []float64
}

func aarsFigure5(r run, report *Report) {
	r.sweep(report, []score{accuracy, validationAccuracy}, sweep{"Perturbation rate p", "perturb", []float64{0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1}})
}

func aarsFigure6(r run, report *Report) {
	r.sweep(report, []score{accuracy, macroF1, auc},
		sweep{"λ", "lambda", []float64{0, 0.1, 0.3, 0.5, 0.7, 1}},
		sweep{"K", "k", []float64{5, 10, 15, 20, 25, 30}},
		sweep{"Noise β", "beta", []float64{0, 0.05, 0.1, 0.15, 0.2, 0.3}})
}

// sweep plots each score against each option, under Metattack at 10%, beside the paper's best figure.
func (r run) sweep(report *Report, scores []score, sweeps ...sweep) {
	for _, data := range r.load(loaders.Cora) {
		table := viz.Table{Title: fmt.Sprintf("AARS on %s, poisoned by Metattack at %s", data.title, r.budget(10)), Header: []string{"Option", "Value"}, Labels: 1,
			Notes: []string{fmt.Sprintf("In percent: mean ± standard deviation over %d seeds. Scores are on the test nodes unless named otherwise, and nothing was chosen by them.", r.Seeds)}}
		var panels []viz.Panel
		for _, s := range scores {
			table.Header = append(table.Header, s.name)
		}
		for _, swept := range sweeps {
			swept.values = swept.values[:r.sized(len(swept.values), 2)]
			var models []method
			for _, value := range swept.values {
				spec := fmt.Sprintf("aars:%s=%v", swept.option, value)
				models = append(models, method{spec, spec})
			}
			cells := r.measure(study{threats: []threat{metattack.at(10)}, models: models}, data)
			report.Cells = append(report.Cells, cells...)
			for i, c := range cells {
				row := viz.Cells(swept.axis, fmt.Sprint(swept.values[i]))
				for _, s := range scores {
					row = append(row, viz.Cell{Text: viz.Score(s.of(c))})
				}
				table.Rows = append(table.Rows, row)
			}
			for _, s := range scores {
				panels = append(panels, r.sweepPanel(data, swept, s, cells))
			}
		}
		figure := viz.Plot(table.Title, panels...)
		figure.Columns = len(scores)
		report.Figures = append(report.Figures, figure)
		report.add(table)
	}
}

func (r run) sweepPanel(data dataset, swept sweep, s score, cells []Cell) viz.Panel {
	ours := viz.Line{Label: "Ours"}
	for i, c := range cells {
		ours.Points = append(ours.Points, percentAt(swept.values[i], s.of(c)))
	}
	panel := viz.Panel{Title: data.title + ": " + cells[0].threat(), X: swept.axis, Y: s.name + " (%)", Lines: []viz.Line{ours}}
	if best := r.published(data, "Best "+swept.option, "10%", s.name); best != nil {
		at := r.published(data, "Best "+swept.option, "10%", "Value")
		panel.Lines = append(panel.Lines, viz.Line{Label: "The paper's peak", Points: []viz.Point{{X: at.Mean, Mean: best.Mean}}})
	}
	return panel
}
