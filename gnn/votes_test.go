package gnn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// A reader looks at the edges on the host, and so is built anew for each sample.
type reader struct{ gnn.GCN }

func (m reader) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	return m.GCN.Forward(p, x, p.Operator(a.Matrix()))
}

func always(g *graphs.Graph) gnn.Draw {
	return func(_ *rand.Rand, entries []graphs.Entry) []graphs.Entry {
		return append(entries, g.Adjacency().Entries()...)
	}
}

func TestVotesAreThePredictionsOnTheDrawnEdgesAlone(t *testing.T) {
	const samples = 3
	data := kit.Small("binary", 0)
	drawn := kit.Must(graphs.New(data.Graph.NumNodes(), kit.Small("binary", 1).Graph.Edges(), data.Graph.Features()))
	for _, model := range []gnn.Model{gnn.GCN{Epochs: 20}, gnn.GIN{Epochs: 20}, reader{gnn.GCN{Epochs: 20}}} {
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		prediction := kit.Must(kit.Go().Predict(drawn, run))[0]
		kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
			for node, got := range kit.Must(b.Votes(t.Context(), run, data.Graph, gnn.Sampling{Edges: always(drawn), Count: samples})) {
				want := make([]int, run.Classes)
				if want[prediction.Class(node)] = samples; !slices.Equal(got, want) {
					t.Fatalf("%T, node %d: got %v, want %v", model, node, got, want)
				}
			}
		})
	}
}

func TestANaNCastsNoVote(t *testing.T) {
	data := kit.Small("binary", 0)
	run := kit.Must(kit.Go().Train(t.Context(), gnn.GCN{Epochs: 1}, data.Task(), 0))[0]
	run.Weights["layer1.bias"].Values[0] = float32(math.NaN())
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		_, err := b.Votes(t.Context(), run, data.Graph, gnn.Sampling{Edges: always(data.Graph), Count: 1})
		kit.WantError(t, err, "not a number")
	})
}
