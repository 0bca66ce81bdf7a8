package viz

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/experiment"
)

// Leaderboard returns a table of an audit's models, the highest RAUC first.
func Leaderboard(r *audit.Report) Table {
	b := headlineBudget(r)
	t := Table{Title: fmt.Sprintf("Audit of %s under %s", r.Data, threatName(r)), Labels: 1, Header: []string{
		"Model", "Clean", "Clean cost", "Transferred, " + r.Budgets[b].String(), "Worst, " + r.Budgets[b].String(), "Transferred RAUC", "RAUC", "Gap",
	}}
	for _, m := range ranked(r) {
		t.Rows = append(t.Rows, Cells(m.Model, Score(m.Worst[0]), percent(m.CleanCost), Score(m.ByKind[audit.Transferred][b]),
			Score(m.Worst[b]), threePlaces(m.TransferRAUC), formatRAUC(m), threePlaces(m.Gap)))
	}
	runs := "One training"
	if r.Seeds > 1 {
		runs = fmt.Sprintf("Mean ± standard deviation over %d trainings", r.Seeds)
	}
	t.Notes = []string{
		fmt.Sprintf("Test accuracy in percent. Clean cost is the loss against a plain GCN's %s.", percent(r.GCNAccuracy)),
		fmt.Sprintf("RAUC is the area by which the worst-case curve lies above %s, up to a budget of %s; 1 is always right.", floorName(r), r.Budgets[len(r.Budgets)-1]),
		fmt.Sprintf("%s, on the %s backend. The attacks read the test labels. Split: %s.", runs, r.Backend, r.Split),
	}
	for _, m := range r.Results {
		if m.Findings == nil {
			t.Rows, t.Notes = append(t.Rows, Cells(m.Model, "n/a", "", "", "", "", "", "")), append(t.Notes, "n/a: "+m.NotApplicable+".")
		} else if m.Masked {
			t.Notes = append(t.Notes, "Masked gradients in "+m.Model+". "+m.Warnings[0])
		}
	}
	return t
}

func ranked(r *audit.Report) []audit.Result {
	results := r.Audited()
	slices.SortStableFunc(results, func(a, b audit.Result) int { return cmp.Compare(b.RAUC, a.RAUC) })
	return results
}

func threePlaces(x float64) string { return strconv.FormatFloat(x, 'f', 3, 64) }

func formatRAUC(m audit.Result) string {
	if len(m.RAUCRuns) == 1 {
		return threePlaces(m.RAUC)
	}
	return threePlaces(m.RAUC) + " ± " + threePlaces(experiment.Summarise(m.RAUCRuns).Std)
}

// WorstCurves plots each model's worst-case accuracy by budget, beside what transferred attacks alone leave.
func WorstCurves(r *audit.Report) Figure {
	transferred, worst := Panel{Title: r.Data + ": transferred attacks"}, Panel{Title: r.Data + ": worst case"}
	for _, m := range r.Audited() {
		transferred.Lines = append(transferred.Lines, lineOf(r, m.Model, m.ByKind[audit.Transferred]))
		worst.Lines = append(worst.Lines, lineOf(r, m.Model, m.Worst))
	}
	return plotOverFloor(r, "Accuracy by budget, under transferred attacks and in the worst case", transferred, worst)
}

// AttackCurves plots, in a panel for each model, the accuracy that each kind of attack leaves.
func AttackCurves(r *audit.Report) Figure {
	var panels []Panel
	for _, m := range r.Audited() {
		panel := Panel{Title: m.Model + " on " + r.Data}
		for _, kind := range []audit.Kind{audit.Adaptive, audit.Transferred, audit.Random} {
			if curve := m.ByKind[kind]; curve != nil {
				panel.Lines = append(panel.Lines, lineOf(r, string(kind), curve))
			}
		}
		panels = append(panels, panel)
	}
	return plotOverFloor(r, "Accuracy by budget and kind of attack", panels...)
}

func lineOf(r *audit.Report, label string, curve audit.Curve) Line {
	line := Line{Label: label}
	for b, x := range r.Percentages() {
		line.Points = append(line.Points, Point{x, 100 * curve[b].Mean, 100 * curve[b].Std})
	}
	return line
}

// plotOverFloor draws the panels on one scale, with the floor in each.
func plotOverFloor(r *audit.Report, title string, panels ...Panel) Figure {
	for i := range panels {
		panels[i].X, panels[i].Y = "Edges flipped (%), under "+threatName(r), "Test accuracy (%)"
	}
	f := Plot(title, panels...)
	level := 100 * r.Floor
	floor := &plotter.Line{XYs: plotter.XYs{{Y: level}, {X: slices.Max(r.Percentages()), Y: level}}}
	floor.Color, floor.Width, floor.Dashes = color.Gray{0x70}, vg.Points(1), []vg.Length{3, 3}
	low, high := level, level
	for _, panel := range f.Panels {
		low, high = min(low, panel.Y.Min), max(high, panel.Y.Max)
	}
	for _, panel := range f.Panels {
		panel.Add(floor)
		panel.Y.Min, panel.Y.Max = low-1, high+1
	}
	f.explain(map[bool]string{true: "MLP", false: "floor"}[r.FloorMeasured], floor)
	return f
}

// byBudget starts a table with some columns of labels, then one for each budget.
func byBudget(r *audit.Report, title string, labels ...string) Table {
	t := Table{Title: title, Header: append(labels, "Clean"), Labels: len(labels)}
	for _, budget := range r.Budgets[1:] {
		t.Header = append(t.Header, budget.String())
	}
	return t
}

func (t *Table) addCurve(curve audit.Curve, labels ...string) {
	row := Cells(labels...)
	for _, point := range curve {
		row = append(row, Cell{Text: percent(point.Mean)})
	}
	t.Rows = append(t.Rows, row)
}

// eachAttack returns a table of the accuracy that each attack leaves one of the report's models, the lowest marked.
func eachAttack(r *audit.Report, m audit.Result) Table {
	t := byBudget(r, "Test accuracy (%) of "+m.Model+" under each attack", "Kind", "Attack")
	for _, attack := range m.Attacks {
		t.addCurve(attack.Accuracy, string(attack.Kind), attack.Attack)
	}
	for b := 1; b < len(r.Budgets); b++ {
		lowest := slices.MinFunc(m.Attacks, func(x, y audit.AttackCurve) int { return cmp.Compare(x.Accuracy[b].Mean, y.Accuracy[b].Mean) })
		for _, row := range t.Rows {
			row[t.Labels+b].Best = row[t.Labels+b].Text == percent(lowest.Accuracy[b].Mean)
		}
	}
	t.addCurve(m.Worst, "worst case", "each training's lowest within the budget")
	return t
}

// ByDegree returns a table of one model's worst-case accuracy by the nodes' degree.
func ByDegree(r *audit.Report, m audit.Result) Table {
	t := byBudget(r, "Worst-case accuracy (%) of "+m.Model+" by degree", "Degree", "Test nodes")
	for _, group := range m.ByDegree {
		degrees := strconv.Itoa(group.Low)
		if group.High > group.Low {
			degrees += " to " + strconv.Itoa(group.High)
		}
		t.addCurve(group.Accuracy, degrees, strconv.Itoa(group.Nodes))
	}
	return t
}

// fragileNodes returns a table of the nodes that attacks on one model turn most often.
func fragileNodes(m audit.Result) Table {
	t := Table{
		Title: "The most fragile nodes of " + m.Model, Labels: 3, Header: []string{"Node", "Class", "Becomes", "Degree", "First wrong at", "Wrong (%)"},
		Notes: []string{"Every training gets these right on the clean graph. Wrong is the share of the attacked graphs on which one does not."},
	}
	for _, node := range m.Fragile {
		t.Rows = append(t.Rows, Cells(node.Node, node.Class, node.Becomes, strconv.Itoa(node.Degree), node.Budget.String(), percent(node.Wrong)))
	}
	if t.Rows == nil {
		t.Notes = []string{"No attack turned a node that every training gets right."}
	}
	return t
}
