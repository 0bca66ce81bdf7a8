package viz

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gauntlet/gauntlet/graphs"
)

// edgeColours are for kept, added and removed edges.
var edgeColours = []color.Color{color.Gray{0xa8}, colour(3), colour(0)}

// mostOuterNodes keeps the drawing of a hub readable.
const mostOuterNodes = 80

// Neighbourhood draws the two hops around a node with an attack's flips: the node in the middle, its
// neighbours before or after the attack on a ring, and up to 80 of theirs around that.
func Neighbourhood(data *graphs.Dataset, p graphs.Perturbation, node int) Figure {
	f, g := Figure{}, data.Graph
	attacked, err := g.Apply(p)
	if f.err = err; node < 0 || node >= g.NumNodes() {
		f.err = fmt.Errorf("node %d is not in the graph of %d nodes", node, g.NumNodes())
	}
	if f.err != nil {
		return f
	}
	neighbours := func(i int32) []int32 {
		both := slices.Concat(g.Neighbours(int(i)), attacked.Neighbours(int(i)))
		slices.SortFunc(both, func(a, b int32) int { return cmp.Or(cmp.Compare(data.Labels[a], data.Labels[b]), cmp.Compare(a, b)) })
		return slices.Compact(both)
	}
	places := rings(int32(node), neighbours)
	nodes := slices.Sorted(maps.Keys(places))

	f.Title = fmt.Sprintf("Two hops around node %s of %s", data.NodeIDs[node], data.Title())
	panel := f.addPanel(f.Title, "", "")
	panel.HideAxes()
	for kind, name := range []string{"Edge", "Added", "Removed"} {
		for _, i := range nodes {
			for _, j := range neighbours(i) {
				pair := graphs.Pair(int(i), int(j))
				if _, drawn := places[j]; !drawn || j < i || g.Has(pair) != (kind != 1) || attacked.Has(pair) != (kind != 2) {
					continue
				}
				line := &plotter.Line{XYs: plotter.XYs{places[i], places[j]}}
				line.LineStyle = draw.LineStyle{Color: edgeColours[kind], Width: []vg.Length{0.6, 2, 2}[kind], Dashes: [][]vg.Length{nil, nil, {4, 3}}[kind]}
				panel.Add(line)
				f.explain(name, line)
			}
		}
	}

	mark := func(at plotter.XY, shape draw.GlyphDrawer, fill color.Color, radius vg.Length) *plotter.Scatter {
		return &plotter.Scatter{XYs: plotter.XYs{at}, GlyphStyle: draw.GlyphStyle{Shape: shape, Color: fill, Radius: radius}}
	}
	slices.SortStableFunc(nodes, func(a, b int32) int { return cmp.Compare(data.Labels[a], data.Labels[b]) })
	for _, i := range nodes {
		fill, label, radius := color.Color(color.Gray{0xcc}), "Unlabelled", vg.Length(4)
		if class := data.Labels[i]; class != graphs.Unlabelled {
			fill, label = colour(class), "Class "+data.ClassNames[class]
		}
		if int(i) == node {
			radius = 8
		}
		panel.Add(mark(places[i], draw.CircleGlyph{}, fill, radius))
		f.explain(label, mark(places[i], draw.CircleGlyph{}, fill, 4))
	}
	for _, i := range data.Split.Train {
		if at, drawn := places[int32(i)]; drawn {
			ring := mark(at, draw.RingGlyph{}, color.Black, 6.5)
			panel.Add(ring)
			f.explain("Training node", ring)
		}
	}
	return f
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
