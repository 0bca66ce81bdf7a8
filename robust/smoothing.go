package robust

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Noise is the noise of sparse randomised smoothing (Bojchevski, Gasteiger and Günnemann, ICML 2020).
// Each pair of nodes, or each bit of the features, changes independently.
type Noise struct {
	On     string   `option:"on" default:"edges" in:"edges|features" help:"what the noise changes; features must be binary"`
	Add    *float64 `option:"add" in:"[0,1)" help:"p₊, the chance that a zero becomes one (default: 0.001 for edges, 0.01 for features)"`
	Delete *float64 `option:"delete" in:"[0,1)" help:"p₋, the chance that a one becomes zero (default: 0.4 for edges, 0.6 for features)"`
}

// Chances returns p₊ and p₋, or an error if they are out of range.
func (n Noise) Chances() (add, remove float64, err error) {
	if n, err = options.Resolve(n); err != nil {
		return 0, 0, err
	}
	usual := map[string][2]float64{"edges": {0.001, 0.4}, "features": {0.01, 0.6}}[n.On]
	if add, remove = *cmp.Or(n.Add, &usual[0]), *cmp.Or(n.Delete, &usual[1]); add+remove >= 1 || add+remove == 0 {
		err = fmt.Errorf("the chances to add and to delete must sum to more than 0 and less than 1, not %v", add+remove)
	}
	return add, remove, err
}

// sampling returns the draws of this noise for a graph. Edges are drawn whole, or as changes to the graph's.
func (n Noise) sampling(g *graphs.Graph, whole bool) (s gnn.Sampling, err error) {
	add, remove, err := n.Chances()
	if err != nil {
		return s, err
	}
	if n.On != "features" {
		s.Edges = edgeNoise(g, add, remove, whole)
		return s, nil
	}
	if g.FeatureKind() != graphs.BinaryFeatures {
		return s, fmt.Errorf("%w: noise on features needs them to be binary", gnn.ErrNotApplicable)
	}
	x, cols := g.Features(), int64(g.Features().Cols())
	ones := x.Entries()
	s.Features = func(rng *rand.Rand, changes []graphs.Entry) []graphs.Entry {
		for k := range random.Each(rng, int64(len(ones)), remove) {
			changes = append(changes, graphs.Entry{Row: ones[k].Row, Col: ones[k].Col, Value: -1})
		}
		for k := range random.Each(rng, int64(x.Rows())*cols, add) {
			if flip := x.Flip(int32(k/cols), int32(k%cols)); flip.Value > 0 {
				changes = append(changes, flip)
			}
		}
		return changes
	}
	return s, nil
}

// edgeNoise draws the deletions, or if whole the edges that they leave, and then the additions.
func edgeNoise(g *graphs.Graph, add, remove float64, whole bool) gnn.Draw {
	edges, pairs := g.Edges(), graphs.Pairs(g.NumNodes())
	start := g
	if whole {
		start = g.WithoutEdges()
	}
	flips, taken := start.Adjacency().Flipping(edges), []int64{pairs}
	for _, e := range edges {
		taken = append(taken, e.Index())
	}
	slices.Sort(taken)
	return func(rng *rand.Rand, entries []graphs.Entry) []graphs.Entry {
		entries = slices.Grow(entries, 2*int(1.1*(remove*float64(len(edges))+add*float64(pairs))))
		from := int64(0)
		for k := range random.Each(rng, int64(len(edges)), remove) {
			if whole {
				entries, from = append(entries, flips[2*from:2*k]...), k+1
			} else {
				entries = append(entries, flips[2*k], flips[2*k+1])
			}
		}
		if whole {
			entries = append(entries, flips[2*from:]...)
		}
		// The pairs come in ascending order, so one walk tells which of them are edges.
		next := 0
		for k := range random.Each(rng, pairs, add) {
			for taken[next] < k {
				next++
			}
			if taken[next] != k {
				e := graphs.NthPair(k)
				entries = append(entries, graphs.Entry{Row: e.U, Col: e.V, Value: 1}, graphs.Entry{Row: e.V, Col: e.U, Value: 1})
			}
		}
		return entries
	}
}

// Smoothed trains its base on a fresh sample of the noise at each epoch, which makes for larger
// certificates. Validation and prediction use the graph itself. In a composition, it comes last.
type Smoothed struct {
	Base gnn.Model
	Noise
}

// Forward implements gnn.Model.
func (m Smoothed) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	if p.Training() {
		if !a.Matrix().Equal(p.Graph().Adjacency()) {
			refuse("the noise applies to the graph itself, so smoothed must be the last defence")
		}
		if s := must(m.sampling(p.Graph(), false)); s.Edges != nil {
			a = p.Perturb(a, func(rng *rand.Rand) []graphs.Entry { return s.Edges(rng, nil) })
		} else {
			x = p.PerturbFeatures(x, func(rng *rand.Rand) []graphs.Entry { return s.Features(rng, nil) })
		}
	}
	return orGCN(m.Base).Forward(p, x, a)
}
