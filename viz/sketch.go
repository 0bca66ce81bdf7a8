package viz

import (
	"cmp"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gauntlet/gauntlet/graphs"
)

// A LinkKind decides how an edge is drawn.
type LinkKind int

// The kinds, in the order that they are drawn.
const (
	Plain LinkKind = iota
	Added
	Removed
	Random
)

var linkStyles = []draw.LineStyle{
	Plain:   {Color: color.Gray{0xa8}, Width: 0.8},
	Added:   {Color: colour(3), Width: 2},
	Removed: {Color: colour(0), Width: 2, Dashes: []vg.Length{4, 3}},
	Random:  {Color: color.Black, Width: 1.4, Dashes: []vg.Length{1.5, 2}},
}

// A Link is an edge to draw.
type Link struct {
	Pair graphs.Edge
	Kind LinkKind
	// Name stands in the legend.
	Name string
	// Width, in points, replaces the kind's own.
	Width float64
}

// A Sketch is one drawing of the links within two hops of a node.
type Sketch struct {
	Title string
	Links []Link
	// Marked nodes get a square around them, which MarkName explains.
	Marked   []int
	MarkName string
}

// mostOuterNodes keeps the drawing of a hub readable.
const mostOuterNodes = 80

// Sketches draws several views of one node's surroundings. A node has the same place in each.
func Sketches(title string, data *graphs.Dataset, centre int, sketches ...Sketch) Figure {
	linked := map[int32][]int32{}
	for _, sketch := range sketches {
		for _, link := range sketch.Links {
			linked[link.Pair.U], linked[link.Pair.V] = append(linked[link.Pair.U], link.Pair.V), append(linked[link.Pair.V], link.Pair.U)
		}
	}
	byClass := func(a, b int32) int { return cmp.Or(cmp.Compare(data.Labels[a], data.Labels[b]), cmp.Compare(a, b)) }
	places := rings(int32(centre), func(i int32) []int32 { return slices.Compact(slices.SortedFunc(slices.Values(linked[i]), byClass)) })

	f := Figure{Title: title}
	for _, sketch := range sketches {
		panel := f.addPanel(sketch.Title, "", "")
		panel.HideAxes()
		for _, link := range slices.SortedStableFunc(slices.Values(sketch.Links), func(a, b Link) int { return cmp.Compare(a.Kind, b.Kind) }) {
			from, hasFrom := places[link.Pair.U]
			to, hasTo := places[link.Pair.V]
			if hasFrom && hasTo {
				line := &plotter.Line{XYs: plotter.XYs{from, to}, LineStyle: linkStyles[link.Kind]}
				line.Width = cmp.Or(vg.Length(link.Width), line.Width)
				panel.Add(line)
				f.explain(link.Name, &plotter.Line{LineStyle: linkStyles[link.Kind]})
			}
		}
	}
	for k, panel := range f.Panels {
		for _, node := range slices.SortedFunc(maps.Keys(places), byClass) {
			style, name := draw.GlyphStyle{Shape: draw.CircleGlyph{}, Color: color.Gray{0xcc}, Radius: 4}, "Unlabelled"
			if class := data.Labels[node]; class != graphs.Unlabelled {
				style.Color, name = colour(class), "Class "+data.ClassNames[class]
			}
			f.mark(panel, places, name, style, int(node))
			if style.Radius = 6; int(node) == centre {
				f.mark(panel, places, name, style, centre)
			}
		}
		f.mark(panel, places, "Training node", draw.GlyphStyle{Shape: draw.RingGlyph{}, Color: color.Black, Radius: 7.5}, data.Split.Train...)
		f.mark(panel, places, sketches[k].MarkName, draw.GlyphStyle{Shape: draw.SquareGlyph{}, Color: color.Black, Radius: 7.5}, sketches[k].Marked...)
	}
	return f
}

// mark draws a glyph on those of the nodes that have a place.
func (f *Figure) mark(panel *plot.Plot, places map[int32]plotter.XY, name string, style draw.GlyphStyle, nodes ...int) {
	for _, node := range nodes {
		if at, drawn := places[int32(node)]; drawn {
			glyph := &plotter.Scatter{XYs: plotter.XYs{at}, GlyphStyle: style}
			panel.Add(glyph)
			f.explain(name, glyph)
		}
	}
}

// rings places the centre, its neighbours, and theirs, giving each neighbour an arc that fits its own.
func rings(centre int32, neighbours func(int32) []int32) map[int32]plotter.XY {
	places, inner := map[int32]plotter.XY{centre: {}}, neighbours(centre)
	for _, i := range inner {
		places[i] = plotter.XY{}
	}
	outer, slots := make([][]int32, len(inner)), 0.0
	for k, i := range inner {
		for _, j := range neighbours(i) {
			if _, placed := places[j]; !placed && len(outer[k]) < mostOuterNodes/len(inner) {
				outer[k], places[j] = append(outer[k], j), plotter.XY{}
			}
		}
		slots += float64(len(outer[k]) + 2)
	}
	at := func(radius, slot float64) plotter.XY {
		sin, cos := math.Sincos(2 * math.Pi * slot / slots)
		return plotter.XY{X: radius * cos, Y: radius * sin}
	}
	start := 0.0
	for k, i := range inner {
		places[i] = at(1, start+float64(len(outer[k])+1)/2)
		for place, j := range outer[k] {
			places[j] = at(1.9, start+1+float64(place))
		}
		start += float64(len(outer[k]) + 2)
	}
	return places
}
