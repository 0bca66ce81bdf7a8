package viz

import (
	"fmt"
	"image/color"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gauntlet/gauntlet/experiment"
)

// Radii returns a table of certified accuracy, with a row for each model and number of additions, and a
// column for each number of deletions.
func Radii(c *experiment.Certificates) Table {
	t := Table{Title: "Certified test accuracy (%) of " + c.Data + ", by changes to its " + c.Certifier.On, Header: []string{"Model", "Additions \\ deletions"}, Labels: 2}
	additions, deletions := make([]int, len(c.Models)), 0
	for m, model := range c.Models {
		radii := c.Radii(model)
		additions[m], deletions = len(radii), max(deletions, len(radii[0]))
	}
	for d := range deletions {
		t.Header = append(t.Header, strconv.Itoa(d))
	}
	for m, model := range c.Models {
		for a := range additions[m] {
			row := Cells(model.Model, strconv.Itoa(a))
			for d := range deletions {
				row = append(row, Cell{Text: percent(model.Accuracy(c.Test, a, d))})
			}
			t.Rows = append(t.Rows, row)
		}
		t.Notes = append(t.Notes, fmt.Sprintf("%s abstains on %s%% of the test nodes.", model.Model, percent(c.Abstained(model))))
	}
	t.Notes = append(t.Notes, fmt.Sprintf("The majority vote of one training under noise (add %v, delete %v), from %d samples on the %s backend; each node's certificate holds with %v%% confidence.",
		c.Models[0].Add, c.Models[0].Delete, c.Certifier.Samples, c.Backend, 100*(1-c.Certifier.Alpha)), "Split: "+c.Split+".")
	return t
}

// RadiusCurves plots certified accuracy against additions alone, and against deletions alone.
func RadiusCurves(c *experiment.Certificates) Figure {
	f := Figure{Title: "Certified accuracy by radius"}
	panels := []*plot.Plot{f.addGridded(c.Data, "Additions", "Certified accuracy (%)"), f.addGridded(c.Data, "Deletions", "Certified accuracy (%)")}
	for series, model := range c.Models {
		radii := c.Radii(model)
		var additions, deletions []Point
		for a, row := range radii {
			additions = append(additions, Point{X: float64(a), Mean: 100 * row[0]})
		}
		for d, accuracy := range radii[0] {
			deletions = append(deletions, Point{X: float64(d), Mean: 100 * accuracy})
		}
		f.addCurve(panels[0], model.Model, series, additions, true)
		f.addCurve(panels[1], model.Model, series, deletions, true)
	}
	for _, panel := range panels {
		panel.X.Tick.Marker = wholeTicks
	}
	return f
}

var wholeTicks = plot.TickerFunc(func(low, high float64) []plot.Tick { return roundTicks(low, max(high, low+5)) })

// RadiusMap draws each model's certified accuracy over additions and deletions, with the figure in each cell.
func RadiusMap(c *experiment.Certificates) Figure {
	f := Figure{Title: "Certified accuracy by additions and deletions"}
	for _, model := range c.Models {
		panel, radii := f.addPanel(model.Model+" on "+c.Data+": certified accuracy (%)", "Deletions", "Additions"), c.Radii(model)
		for a, row := range radii {
			for d, accuracy := range row {
				x, y, shade := float64(d), float64(a), colour(0)
				shade.A = uint8(12 + 243*accuracy)
				cell := &plotter.Polygon{Color: shade, XYs: []plotter.XYs{{{X: x - 0.5, Y: y - 0.5}, {X: x + 0.5, Y: y - 0.5}, {X: x + 0.5, Y: y + 0.5}, {X: x - 0.5, Y: y + 0.5}}}}
				style := panel.X.Tick.Label
				if style.YAlign = draw.YCenter; accuracy > 0.7 {
					style.Color = color.White
				}
				if panel.Add(cell); len(row) <= 18 {
					panel.Add(&plotter.Labels{XYs: plotter.XYs{{X: x, Y: y}}, Labels: []string{fmt.Sprintf("%.0f", 100*accuracy)}, TextStyle: []draw.TextStyle{style}})
				}
			}
		}
		panel.X.Tick.Marker, panel.Y.Tick.Marker = wholeTicks, wholeTicks
	}
	return f
}
