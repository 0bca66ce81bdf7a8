package robust

import (
	"errors"

	"github.com/gauntlet/gauntlet/gnn"
)

// Noisy is NoisyGNN (Ennadir et al., AAAI 2024): Gaussian noise on the first hidden state,
//
//	H = ReLU(Z + βE),  E ~ N(0, I), drawn anew at each pass.
//
// As in the authors' code, β is a standard deviation and the noise is off at inference.
// To choose β on the validation nodes, wrap the model in experiment.Tuned.
type Noisy struct {
	Base      gnn.Model
	Beta      *float64 `option:"beta" default:"0.1" in:"[0,inf)" tune:"0|0.01|0.02|0.03|0.04|0.05|0.06|0.07|0.08|0.09|0.1|0.11|0.12|0.13|0.14" help:"standard deviation of the noise"`
	Inference bool     `option:"inference" help:"add noise at inference too, as the paper's theory does"`
}

// Forward implements gnn.Model.
func (m Noisy) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	layers := 0
	logits := orGCN(m.Base).Forward(p.WithHook(func(h gnn.Value) gnn.Value {
		if layers++; layers == 1 && (p.Training() || m.Inference) {
			return p.Noise(h, *m.Beta)
		}
		return h
	}), x, a)
	if layers == 0 && *m.Beta > 0 {
		panic(errors.New("noise needs a hidden state: the base model has no hidden layer, or does not mark it with Pass.Hidden"))
	}
	return logits
}
