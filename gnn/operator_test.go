package gnn_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// apply returns operator(A)·X, through Predict.
func apply(g *graphs.Graph, operator func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Operator) []float32 {
	model := forward(func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value { return operator(p, x, a).Mul(x) })
	return kit.Must(kit.Go().Predict(g, &gnn.Trained{Model: model, Classes: g.Features().Cols()}))[0].Logits.Values
}

func dense(m *graphs.Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows(), m.Cols(), nil)
	for e := range m.All() {
		d.Set(int(e.Row), int(e.Col), float64(e.Value))
	}
	return d
}

func randomGraph(t *rapid.T) (g *graphs.Graph, flips []graphs.Edge) {
	n := rapid.IntRange(2, 12).Draw(t, "nodes")
	pairs := rapid.SliceOfDistinct(rapid.SampledFrom(kit.AllPairs(n)), rapid.ID)
	values := make([]float32, 3*n)
	for i := range values {
		values[i] = float32(rapid.IntRange(0, 3).Draw(t, "feature"))
	}
	return kit.Must(graphs.New(n, pairs.Draw(t, "edges"), kit.Must(graphs.DenseMatrix(n, 3, values)))), pairs.Draw(t, "flips")
}

// Changes drawn at run time must pass through every step as if the graph had had them all along.
func TestOperatorsAgreeWithDenseAlgebra(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, flips := randomGraph(t)
		k, n := rapid.IntRange(1, 5).Draw(t, "k"), g.NumNodes()
		weight := func(i, j int) float64 { return float64((i + 3*j) % 4) }
		got := apply(g, func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Operator {
			a = p.Perturb(a, func(*rand.Rand) []graphs.Entry { return g.Adjacency().Flipping(flips) })
			return a.Weighted(weight).Top(k, g.Features().Dot).WithLoops(2).
				Reweighted(x, x, func(_, source *graph.Node) *graph.Node { return graph.OnePlus(graph.ReduceSum(source, -1)) }).
				Normalised().Transposed()
		})

		a, x := dense(kit.Must(g.Apply(graphs.Perturbation{Flips: flips})).Adjacency()), dense(g.Features())
		a.Apply(func(i, j int, v float64) float64 { return v * weight(i, j) }, a)
		degrees := make([]float64, n)
		for i := range n {
			var cols []int
			for j := range n {
				if a.At(i, j) != 0 {
					cols = append(cols, j)
				}
			}
			slices.SortStableFunc(cols, func(p, q int) int {
				return cmp.Compare(mat.Dot(x.RowView(i), x.RowView(q)), mat.Dot(x.RowView(i), x.RowView(p)))
			})
			for _, j := range cols[min(k, len(cols)):] {
				a.Set(i, j, 0)
			}
			a.Set(i, i, 2)
			for j := range n {
				a.Set(i, j, a.At(i, j)*(1+mat.Sum(x.RowView(j))))
			}
			degrees[i] = mat.Sum(a.RowView(i))
		}
		a.Apply(func(i, j int, v float64) float64 { return v / math.Sqrt(degrees[i]*degrees[j]) }, a)
		var want mat.Dense
		want.Mul(a.T(), x)
		kit.Close(t, "product", got, want.RawMatrix().Data, 1e-5)
	})
}

func TestLowRankTermAgreesWithDenseAlgebra(t *testing.T) {
	g := kit.GoldenGraph().Graph
	got := apply(g, func(_ *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Operator {
		return a.PlusLowRank(x, a.Mul(x)).Transposed()
	})
	a, x := dense(g.Adjacency()), dense(g.Features())
	var sum, want mat.Dense
	sum.Product(x, x.T(), a)
	sum.Add(&sum, a)
	want.Mul(sum.T(), x)
	kit.Close(t, "product", got, want.RawMatrix().Data, 1e-6)
}

func TestRowsWithoutEntriesNormaliseToZero(t *testing.T) {
	g := kit.Must(graphs.New(3, []graphs.Edge{{U: 0, V: 1}}, nil))
	got := apply(g, func(_ *gnn.Pass, _ gnn.Value, a gnn.Operator) gnn.Operator { return a.Normalised() })
	kit.Close(t, "product", got, []float32{0, 1, 0, 1, 0, 0, 0, 0, 0}, 1e-6)
}

func TestGrowingChangesAreAllApplied(t *testing.T) {
	data := kit.Small("binary", 0)
	run := kit.Must(kit.Go().Train(t.Context(), gnn.GCN{Epochs: 10}, data.Task(), 0))[0]
	test := data.Labelled(data.Split.Test)
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		probe := kit.Must(b.NewProbe(run, data.Graph, test.Nodes, gnn.CrossEntropy(test.Labels)))
		defer probe.Close()
		for _, count := range []int{0, 900, 5} {
			flips := kit.AllPairs(60)[:count]
			prediction := kit.Must(b.Predict(kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: flips})), run))[0]
			var want float64
			for i, node := range test.Nodes {
				want -= math.Log(prediction.Probabilities(node)[test.Labels[i]]) / float64(len(test.Nodes))
			}
			kit.Close(t, "loss", []float64{kit.Must(probe.Loss(data.Graph.Adjacency().Flipping(flips)))}, []float64{want}, 1e-5)
		}
	})
}
