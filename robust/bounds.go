package robust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"math/rand/v2"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
	"github.com/gauntlet/gauntlet/internal/spectrum"
)

// A Diagnostic sets a bound from NoisyGNN's Theorem 3 or 4 beside an estimate of the risk in its Eq. 1.
// Neither is a certificate: the risk is an average over random changes and says nothing of the worst,
// and the theorems put noise on the output at inference, which the deployed model does not have.
type Diagnostic struct {
	// Epsilon is the largest spectral norm among the sampled changes, and Bound the theorem's γ for it.
	Epsilon, Bound float64
	// Risk is the mean of KL(N(f̃, β²I) ‖ N(f, β²I)) = ‖f̃ − f‖²_F/(2β²) over the samples, with its standard error.
	Risk, RiskError float64
}

// A Theorem is one of NoisyGNN's two, with how to sample its risk.
type Theorem struct {
	// Beta is the noise's standard deviation. The theorems' β is its square.
	Beta float64
	// Flips, for Theorem 3, is how many uniform pairs each sample flips.
	Flips int
	// Sigma, for Theorem 4, is the deviation of the Gaussian noise that each sample adds to the features.
	Sigma         float64
	Samples, Seed int
}

// Diagnose applies the theorem to a trained two-layer GCN or GIN, with or without Noisy around it.
// With w the product of the weights' spectral norms (GIN's readout too), the bounds are
//
//	Theorem 3:  GCN 2(w‖X‖ε)²/β²,  GIN (w‖X‖ε(2‖A‖+ε))²/(2β²)
//	Theorem 4:  GCN (wε)²/(2β²),   GIN (‖A‖wε)²/(2β²).
func (t Theorem) Diagnose(ctx context.Context, b *gnn.Backend, run *gnn.Trained, g *graphs.Graph) (d Diagnostic, err error) {
	plain := *run
	if noisy, ok := run.Model.(Noisy); ok {
		plain.Model = orGCN(noisy.Base)
	}
	gcn, isGCN := plain.Model.(gnn.GCN)
	gin, isGIN := plain.Model.(gnn.GIN)
	if !isGCN && !isGIN || cmp.Or(gcn.Layers, gin.Layers, 2) != 2 {
		return d, fmt.Errorf("%w: the theorems are for a two-layer GCN or GIN", gnn.ErrNotApplicable)
	}
	if !(t.Beta > 0) || t.Samples < 2 || (t.Flips > 0) == (t.Sigma > 0) {
		return d, errors.New("a theorem needs a positive Beta, at least two Samples, and either Flips or Sigma")
	}
	clean, err := b.Predict(g, &plain)
	if err != nil {
		return d, err
	}
	rng, divergences := random.Stream(t.Seed, "risk"), make([]float64, t.Samples)
	for i := range divergences {
		p, epsilon := t.sample(g, rng)
		changed, err := g.Apply(p)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return d, err
		}
		moved, err := b.Predict(changed, &plain)
		if err != nil {
			return d, err
		}
		for k, logit := range moved[0].Logits.Values {
			divergences[i] += math.Pow(float64(logit-clean[0].Logits.Values[k]), 2) / (2 * t.Beta * t.Beta)
		}
		d.Epsilon = max(d.Epsilon, epsilon)
	}
	risk, spread := stat.MeanStdDev(divergences, nil)
	d.Risk, d.RiskError, d.Bound = risk, spread/math.Sqrt(float64(t.Samples)), t.bound(run.Weights, g, isGIN, d.Epsilon)
	return d, nil
}

func (t Theorem) sample(g *graphs.Graph, rng *rand.Rand) (p graphs.Perturbation, epsilon float64) {
	n := g.NumNodes()
	if t.Flips > 0 {
		for _, k := range random.Distinct(rng, graphs.Pairs(n), t.Flips) {
			p.Flips = append(p.Flips, graphs.NthPair(k))
		}
		return p, spectrum.Norm(must(graphs.NewMatrix(n, n, g.Adjacency().Flipping(p.Flips))))
	}
	noise := make([]float32, n*g.Features().Cols())
	for i := range noise {
		noise[i] = float32(t.Sigma * rng.NormFloat64())
	}
	change := must(graphs.DenseMatrix(n, g.Features().Cols(), noise))
	return graphs.Perturbation{Features: change.Entries()}, spectrum.Norm(change)
}

func (t Theorem) bound(weights gnn.Weights, g *graphs.Graph, isGIN bool, epsilon float64) float64 {
	gain := epsilon
	for _, name := range []string{"layer1.weight", "layer2.weight", "out.weight"} {
		if w, found := weights[name]; found {
			gain *= spectrum.Norm(must(graphs.DenseMatrix(w.Rows, w.Cols, w.Values)))
		}
	}
	switch {
	case t.Flips > 0 && isGIN:
		gain *= spectrum.Norm(g.Features()) * (2*spectrum.Norm(g.Adjacency()) + epsilon)
	case t.Flips > 0:
		gain *= 2 * spectrum.Norm(g.Features())
	case isGIN:
		gain *= spectrum.Norm(g.Adjacency())
	}
	return gain * gain / (2 * t.Beta * t.Beta)
}
