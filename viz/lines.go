package viz

import (
	"cmp"
	"errors"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Point is a mean with its standard deviation.
type Point struct{ X, Mean, Std float64 }

// A Line is a series of points, drawn with a band of one standard deviation.
type Line struct {
	Label  string
	Points []Point
}

// A Panel is one plot of lines.
type Panel struct {
	Title, X, Y string
	Lines       []Line
	// Log makes both axes logarithmic, and leaves out the bands.
	Log bool
}

// mostMarks is how many points a line may have for each to get a mark, and a tick if that leaves room.
const mostMarks = 12

// Plot draws panels of lines. A label has one colour and shape in all of them.
func Plot(title string, panels ...Panel) Figure {
	f := Figure{Title: title}
	var labels []string
	for _, p := range panels {
		panel := f.addGridded(p.Title, p.X, p.Y)
		var xs []float64
		for _, line := range p.Lines {
			if !slices.Contains(labels, line.Label) {
				labels = append(labels, line.Label)
			}
			points := slices.Clone(line.Points)
			for i, point := range points {
				// gonum's own logarithmic scale leaves a gap above the plot.
				if xs = append(xs, point.X); p.Log {
					points[i] = Point{X: math.Log10(point.X), Mean: math.Log10(point.Mean)}
				}
				if p.Log && min(point.X, point.Mean) <= 0 {
					f.err = errors.New("a logarithmic scale needs positive values")
				}
			}
			f.addCurve(panel, line.Label, slices.Index(labels, line.Label), points, len(points) <= mostMarks)
		}
		if slices.Sort(xs); len(xs) > 0 {
			panel.X.Tick.Marker = ticksFor(slices.Compact(xs))
		}
		if p.Log {
			panel.X.Tick.Marker, panel.Y.Tick.Marker = decadeTicks, decadeTicks
		}
	}
	return f
}

// ticksFor labels the sorted values themselves if they lie well apart, and round numbers otherwise.
func ticksFor(xs []float64) plot.Ticker {
	var ticks plot.ConstantTicks
	for i, x := range xs {
		if i > 0 && x-xs[i-1] < (xs[len(xs)-1]-xs[0])/mostMarks {
			return roundTicks
		}
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.FormatFloat(x, 'g', 4, 64)})
	}
	return ticks
}

// decadeTicks labels about six powers of ten, on an axis of their exponents.
var decadeTicks = plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
	from, to := int(math.Ceil(low-1e-9)), int(math.Floor(high+1e-9))
	for power := from; power <= to; power += 1 + (to-from)/7 {
		ticks = append(ticks, plot.Tick{Value: min(max(float64(power), low), high), Label: strconv.FormatFloat(math.Pow10(power), 'g', 3, 64)})
	}
	return ticks
})

func (f *Figure) addGridded(title, xLabel, yLabel string) *plot.Plot {
	panel, grid := f.addPanel(title, xLabel, yLabel), plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{0xe4}, nil
	panel.Add(grid)
	panel.X.Tick.Marker, panel.Y.Tick.Marker = roundTicks, roundTicks
	return panel
}

// dashes keep a line visible under another that lies on it.
var dashes = [][]vg.Length{nil, nil, {6, 4}, {2, 2}, {8, 2, 2, 2}}

var glyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}}

func (f *Figure) addCurve(panel *plot.Plot, label string, series int, points []Point, marked bool) {
	points = slices.SortedFunc(slices.Values(points), func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	means, outline := make(plotter.XYs, len(points)), make(plotter.XYs, 2*len(points))
	for i, p := range points {
		means[i] = plotter.XY{X: p.X, Y: p.Mean}
		outline[i], outline[len(outline)-1-i] = plotter.XY{X: p.X, Y: p.Mean + p.Std}, plotter.XY{X: p.X, Y: p.Mean - p.Std}
	}
	band, bandErr := plotter.NewPolygon(outline)
	line, marks, lineErr := plotter.NewLinePoints(means)
	if f.err = cmp.Or(f.err, bandErr, lineErr); f.err != nil {
		return
	}
	shade := colour(series)
	shade.A = 0x28
	band.Color, band.Width = shade, 0
	line.Color, line.Width = colour(series), vg.Points(1.6)
	marks.Color, marks.Shape, marks.Radius = colour(series), glyphs[series%len(glyphs)], vg.Points(3.2)
	line.Dashes = dashes[series%len(dashes)]
	if !marked {
		marks.Shape = nil
	}
	panel.Add(band, line, marks)
	f.explain(label, line, marks)
}
