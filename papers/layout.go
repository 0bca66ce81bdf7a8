package papers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/viz"
)

func (c Cell) threat() string {
	if c.Budget.IsZero() {
		return c.Attack
	}
	return c.Attack + " " + c.Budget.String()
}

// shown is our figure above the published one, which is marked ≈ if they agree, and otherwise by where ours lies.
func (c Cell) shown() viz.Cell {
	cell := viz.Cell{Text: c.Missing}
	if c.Missing == "" {
		cell.Text = viz.Score(c.Accuracy)
	}
	if c.Published == nil {
		return cell
	}
	if cell.Below = fmt.Sprintf("%.1f", 100*c.Published.Mean); c.Published.Std > 0 {
		cell.Below += fmt.Sprintf(" ± %.1f", 100*c.Published.Std)
	}
	switch {
	case c.Agrees == nil:
	case *c.Agrees:
		cell.Below = "≈ " + cell.Below
	case c.Accuracy.Mean > c.Published.Mean:
		cell.Below = "▲ " + cell.Below
	default:
		cell.Below = "▼ " + cell.Below
	}
	return cell
}

// tabulate adds the cells to the report, as a table with a column for each model and the highest mean
// of each row in bold. Data that is unavailable gets the rows that have published figures, or else one.
func (report *Report) tabulate(title string, models []method, cells []Cell, notes ...string) {
	cells = only(cells, models...)
	table := viz.Table{Title: title, Header: []string{"Data", "Attack"}, Labels: 2}
	for _, m := range models {
		table.Header = append(table.Header, m.label)
	}
	for row := range slices.Chunk(cells, len(models)) {
		line := viz.Cells(row[0].Data, row[0].threat())
		best := slices.MaxFunc(row, func(a, b Cell) int { return int(1e9 * (a.Accuracy.Mean - b.Accuracy.Mean)) })
		for _, c := range row {
			cell := c.shown()
			cell.Best = c.Missing == "" && c.Accuracy.Mean == best.Accuracy.Mean
			line = append(line, cell)
		}
		if row[0].Missing == unavailable {
			for i := range row {
				line[2+i].Text = "not run"
			}
			if line[0].Below = unavailable; !slices.ContainsFunc(row, func(c Cell) bool { return c.Published != nil }) {
				if len(table.Rows) > 0 && table.Rows[len(table.Rows)-1][0] == line[0] {
					continue
				}
				line[1].Text = "All"
			}
		}
		table.Rows = append(table.Rows, line)
	}
	table.Notes = slices.Concat(notes, notesOn(cells), specsOf(models))
	report.Cells = append(report.Cells, cells...)
	report.add(table)
}

func notesOn(cells []Cell) (notes []string) {
	var splits, reasons []string
	runs, compared, agreed := 0, 0, 0
	for _, c := range cells {
		if runs = max(runs, len(c.Accuracy.Runs)); c.split != "" {
			splits = append(splits, c.Data+", "+c.split)
		}
		if c.Reason != "" {
			causes := strings.Split(c.Reason, gnn.ErrNotApplicable.Error()+": ")
			reasons = append(reasons, fmt.Sprintf("%s: %s.", c.Missing, causes[len(causes)-1]))
		}
		if c.Agrees != nil {
			if compared++; *c.Agrees {
				agreed++
			}
		}
	}
	notes = []string{fmt.Sprintf("Test accuracy (%%), mean ± standard deviation over %d seeds. Splits: %s.", runs, strings.Join(slices.Compact(splits), "; "))}
	if compared > 0 {
		notes = append(notes, fmt.Sprintf("Under ours stands the published figure: ≈ they agree, ▲ ours is higher, ▼ ours is lower. %d of %d agree, "+
			"to within 2 points or twice the combined standard error.", agreed, compared))
	}
	slices.Sort(reasons)
	return append(notes, slices.Compact(reasons)...)
}

// specsOf says how to get each model from `gauntlet train`.
func specsOf(models []method) []string {
	var specs []string
	for _, m := range models {
		if m.spec != "" {
			specs = append(specs, m.label+" is "+m.spec)
		}
	}
	return []string{strings.Join(specs, "; ") + "."}
}
