package gnn_test

import (
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

// widening is one layer that widens the features, and a readout. If opaque, nothing can be computed ahead.
type widening struct{ Opaque, Penalised bool }

func (m widening) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	p.Optimise(gnn.Training{Epochs: 3, Select: "last"})
	if m.Opaque {
		x = x.Add(p.Weights("zero", 1, 1, 0).Detached())
	}
	logits := p.Linear("out", p.Conv("in", a.WithLoops(1).Normalised(), x, x.Width()+1, gnn.FanOut), p.Classes(), gnn.FanOut)
	if m.Penalised && p.Training() {
		slope := logits.Gradient(x)
		p.Penalise(slope.Mul(slope), 1)
	}
	return logits
}

func TestComputingAheadChangesNoResult(t *testing.T) {
	small := kit.Small("real", 0)
	// With every node in training, ÂX is large enough to be transposed ahead too.
	large := kit.Must(loaders.Synthetic{Nodes: 17000, Kind: "real", Features: 64}.Load(t.Context()))
	large.Split.Train, large.Split.Validation = append(append(large.Split.Train, large.Split.Validation...), large.Split.Test...), nil
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		for name, penalised := range map[string]bool{"small": false, "with an input gradient": true, "large": false} {
			task := small.Task()
			if name == "large" {
				if b.Name() != "go" {
					continue
				}
				task = large.Task()
			}
			got := kit.Must(b.Train(t.Context(), widening{false, penalised}, task, 0))[0]
			want := kit.Must(b.Train(t.Context(), widening{true, penalised}, task, 0))[0]
			kit.Close(t, name, got.Weights["in.weight"].Values, want.Weights["in.weight"].Values, 1e-3)
		}
	})
}

func TestAGradientPenaltyActsOnFeaturesThatALayerWidens(t *testing.T) {
	task := kit.Must(loaders.Synthetic{Nodes: 120, Classes: 3, Kind: "real", Features: 4}.Load(t.Context())).Task()
	firstLoss := func(gamma float64) float64 {
		model := robust.Lipschitz{Base: gnn.GCN{Training: gnn.Training{Epochs: 1}}, Gamma: &gamma, Penalty: "gradient"}
		return kit.Must(kit.Go().Train(t.Context(), model, task, 0))[0].History[0].Loss
	}
	if without, with := firstLoss(0), firstLoss(1); with < without+0.01 {
		t.Errorf("the loss is %v with the penalty and %v without", with, without)
	}
}
