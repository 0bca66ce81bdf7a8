package attacks_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

func against(t *testing.T, model gnn.Model, data *graphs.Dataset, flips int) attacks.Setting {
	victim := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
	return attacks.Setting{Budget: graphs.Count(flips)[0], Evasion: true, Victim: victim, Backend: kit.Go()}
}

// Guard freezes sums over the edges, so its gradient is right only on a probe of the flipped graph.
func TestScoutFlipsWhatASearchOfAllPairsWould(t *testing.T) {
	data := kit.Small("binary", 0)
	test := data.Labelled(data.Split.Test)
	for _, model := range []gnn.Model{quick.Surrogate, robust.Guard{Base: quick.Surrogate}} {
		setting := against(t, model, data, 5)
		got := kit.Must(attacks.Run(t.Context(), attacks.Scout{Loss: "ce", TrueLabels: true}, data, setting)).Flips
		var want []graphs.Edge
		for range 5 {
			g := kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: want}))
			probe := kit.Must(kit.Go().NewProbe(setting.Victim, g, test.Nodes, gnn.CrossEntropy(test.Labels)))
			_, gradient, _ := probe.Gradient(nil)
			pairs := slices.DeleteFunc(kit.AllPairs(120), func(e graphs.Edge) bool { return slices.Contains(want, e) })
			slopes := kit.Must(gradient.At(pairs))
			for k, pair := range pairs {
				slopes[k] *= g.Adjacency().Flip(pair.U, pair.V).Value
			}
			want = append(want, pairs[slices.Index(slopes, slices.Max(slopes))])
			probe.Close()
		}
		if !slices.Equal(got, want) {
			t.Errorf("%T: got %v, want %v", model, got, want)
		}
	}
}

func TestPoleBreaksSVDWithAFewFlips(t *testing.T) {
	data := kit.Must(loaders.Synthetic{Nodes: 400, Classes: 4}.Load(t.Context()))
	setting := against(t, robust.SVD{Base: gnn.GCN{Epochs: 60}, Rank: 10}, data, 60)
	accuracy := func(g *graphs.Graph) float64 {
		return kit.Must(kit.Go().Predict(g, setting.Victim))[0].Score(data.Labelled(data.Split.Test)).Accuracy
	}
	attacked := kit.Must(data.Graph.Apply(kit.Must(attacks.Run(t.Context(), attacks.Pole{}, data, setting))))
	sums := kit.Must(kit.Go().Predict(attacked, setting.Victim.SignedDegrees()))[0].Logits.Values
	if !slices.ContainsFunc(sums, func(d float32) bool { return math.Abs(float64(d)-5e-5) < 5e-5 }) {
		t.Errorf("no row sum is just above zero; the lowest is %v", slices.Min(sums))
	}
	if before, after := accuracy(data.Graph), accuracy(attacked); after > before-0.25 {
		t.Errorf("accuracy went from %.2f to %.2f", before, after)
	}
	if _, err := attacks.Run(t.Context(), attacks.Pole{}, data, against(t, quick.Surrogate, data, 60)); !errors.Is(err, gnn.ErrNotApplicable) {
		t.Errorf("against a GCN: %v", err)
	}
}
