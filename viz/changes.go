package viz

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/gauntlet/gauntlet/graphs"
)

// A pairSet is the clean edges, the added ones or the removed ones.
type pairSet struct {
	name  string
	pairs []graphs.Edge
}

func pairSetsOf(g *graphs.Graph, p graphs.Perturbation) []pairSet {
	return []pairSet{
		{"Clean edges", g.Edges()},
		{"Added", slices.DeleteFunc(slices.Clone(p.Flips), g.Has)},
		{"Removed", slices.DeleteFunc(slices.Clone(p.Flips), func(e graphs.Edge) bool { return !g.Has(e) })},
	}
}

// A trait measures pairs on the clean graph. Bin k holds the values from edges[k-1] up to, but without, edges[k].
type trait struct {
	title string
	of    func(graphs.Edge) float64
	edges []float64
	bins  []string
}

type traits struct{ classes, training, degree, similarity trait }

func traitsOf(data *graphs.Dataset) traits {
	g := data.Graph
	hops := slices.Repeat([]float64{3}, g.NumNodes())
	for distance, reached := 0.0, data.Split.Train; distance < 3; distance, reached = distance+1, g.Neighbourhood(reached) {
		for _, node := range reached {
			hops[node] = min(hops[node], distance)
		}
	}
	classes := func(e graphs.Edge) float64 {
		switch a, b := data.Labels[e.U], data.Labels[e.V]; {
		case a == graphs.Unlabelled || b == graphs.Unlabelled:
			return 2
		case a != b:
			return 1
		}
		return 0
	}
	return traits{
		trait{"Classes of the two nodes", classes, []float64{1, 2}, []string{"same", "different", "unknown"}},
		trait{"Hops to the nearest training node", func(e graphs.Edge) float64 { return min(hops[e.U], hops[e.V]) },
			[]float64{1, 2, 3}, []string{"0", "1", "2", "3 or more"}},
		trait{"The lower of the two degrees", func(e graphs.Edge) float64 { return float64(min(g.Degree(int(e.U)), g.Degree(int(e.V)))) },
			[]float64{2, 3, 5, 9}, []string{"0–1", "2", "3–4", "5–8", "9 or more"}},
		trait{"Feature similarity", func(e graphs.Edge) float64 { return g.Similarity(int(e.U), int(e.V)) },
			[]float64{1e-12, 0.05, 0.1, 0.2}, []string{"none", "< 0.05", "< 0.1", "< 0.2", "more"}},
	}
}

// shares returns the percentage of the pairs in each bin.
func (t trait) shares(pairs []graphs.Edge) plotter.Values {
	shares := make(plotter.Values, len(t.bins))
	for _, pair := range pairs {
		bin, exact := slices.BinarySearch(t.edges, t.of(pair))
		if exact {
			bin++
		}
		shares[bin] += 100 / float64(len(pairs))
	}
	return shares
}

func (t trait) mean(pairs []graphs.Edge) float64 {
	values := make([]float64, len(pairs))
	for i, pair := range pairs {
		values[i] = t.of(pair)
	}
	return stat.Mean(values, nil)
}

// Changes returns a table of what an attack did, beside the clean graph's edges.
func Changes(data *graphs.Dataset, p graphs.Perturbation) Table {
	sets, traits := pairSetsOf(data.Graph, p), traitsOf(data)
	t := Table{Title: "What changed in " + data.Title(), Header: []string{""}, Labels: 1, Rows: [][]Cell{Cells("Pairs")}}
	for _, set := range sets {
		t.Header, t.Rows[0] = append(t.Header, set.name), append(t.Rows[0], Cell{Text: strconv.Itoa(len(set.pairs))})
	}
	add := func(label, format string, value func([]graphs.Edge) float64) {
		row := Cells(label, "–", "–", "–")
		for i, set := range sets {
			if len(set.pairs) > 0 {
				row[1+i].Text = fmt.Sprintf(format, value(set.pairs))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	add("Within a class", "%.0f%%", func(pairs []graphs.Edge) float64 { return traits.classes.shares(pairs)[0] })
	add("Between classes", "%.0f%%", func(pairs []graphs.Edge) float64 { return traits.classes.shares(pairs)[1] })
	add("Touching a training node", "%.0f%%", func(pairs []graphs.Edge) float64 { return traits.training.shares(pairs)[0] })
	add("Mean of the lower degree", "%.1f", traits.degree.mean)
	if data.Graph.FeatureKind() != graphs.NoFeatures {
		add("Mean feature similarity", "%.3f", traits.similarity.mean)
	}
	if len(p.Features) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%d entries of the features changed.", len(p.Features)))
	}
	if len(p.Targets) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("It attacks %d targets in sequence.", len(p.Targets)))
	}
	return t
}

// ChangesFigure plots how the added and removed edges differ from the clean ones.
func ChangesFigure(data *graphs.Dataset, p graphs.Perturbation) Figure {
	f, all := Figure{Title: "What changed in " + data.Title()}, traitsOf(data)
	shown := []trait{all.classes, all.training, all.degree, all.similarity}
	if data.Graph.FeatureKind() == graphs.NoFeatures {
		shown = shown[:3]
	}
	for i, t := range shown {
		panel, bins := f.addGridded(data.Title(), t.title, "Share of each kind (%)"), len(t.bins)
		if i == 0 && !slices.Contains(data.Labels, graphs.Unlabelled) {
			bins--
		}
		for k, set := range pairSetsOf(data.Graph, p) {
			bars, err := plotter.NewBarChart(t.shares(set.pairs)[:bins], vg.Points(12))
			if f.err = cmp.Or(f.err, err); err != nil || len(set.pairs) == 0 {
				continue
			}
			bars.Color, bars.LineStyle.Width, bars.Offset = linkStyles[k].Color, 0, vg.Length(k-1)*bars.Width
			panel.Add(bars)
			f.explain(fmt.Sprintf("%s (%d)", set.name, len(set.pairs)), bars)
		}
		panel.NominalX(t.bins[:bins]...)
		panel.X.Min, panel.X.Max = -0.5, float64(bins)-0.5
	}
	return f
}
