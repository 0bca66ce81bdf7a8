package robust

import (
	"fmt"
	"math"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// AARS is the adversarial attention-based robustness strategy of Yang et al. It filters the edges by
// feature similarity, and trains on the observed graph G and a random view G′ of it:
//
//	loss = CE(f(G)) + λ·CE(f(G′))    (Eq. 10)
//
// where f is the base model with hidden noise. Both views come from the graph that the model is shown.
type AARS struct {
	Base gnn.Model

	Lambda    *float64 `option:"lambda" default:"0.5" in:"[0,inf)" tune:"0.25|0.5|1" help:"weight of the random view's loss (Eq. 10)"`
	Perturb   *float64 `option:"perturb" default:"0.1" in:"[0,1]" tune:"0.05|0.1|0.2" help:"the view's changes, as a share of the edges (p in Eq. 9)"`
	Scope     string   `option:"scope" default:"subgraph" in:"subgraph|graph" help:"perturb the training nodes' 1-hop subgraph, or the whole graph"`
	Deletions *float64 `option:"deletions" in:"[0,1]" help:"share of the view's flips that delete an edge (default: uniform pairs, nearly all additions)"`
	Beta      *float64 `option:"beta" default:"0.1" in:"[0,inf)" tune:"0|0.05|0.1" help:"deviation of the hidden noise, and of the view's noise on real features (Eq. 6)"`

	Threshold *float64 `option:"threshold" default:"0.03" in:"[0,1]" tune:"0.01|0.02|0.03|0.05" help:"prune edges less similar than this; 0 prunes none"`
	K         int      `option:"k" default:"20" in:"[1,inf)" tune:"5|10|20|40" help:"neighbours kept for each node (Eq. 12)"`
	Scores    string   `option:"scores" default:"select" in:"select|sqrt-d|d" help:"attention only selects edges, or weights them as Eq. 13 reads, divided by √d or d"`

	NoView      bool `option:"no-view" help:"ablation AARS-T: no random view"`
	NoAttention bool `option:"no-attention" help:"ablation AARS-A: no pruning and no top-K"`
}

// Forward implements gnn.Model.
func (m AARS) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	f := Noisy{Base: m.Base, Beta: m.Beta}
	attended := m.attend(p.Nodes(), a)
	if !m.NoAttention {
		p.ReportKept(attended)
	}
	logits := f.Forward(p, x, attended)
	if p.Training() && !m.NoView && *m.Lambda > 0 {
		view := m.newView(p.Graph(), a.Matrix(), p.TrainingNodes())
		if p.Graph().FeatureKind() != graphs.NoFeatures {
			x = p.PerturbFeatures(x, view.featureChanges)
		}
		p.Supervise(f.Forward(p, x, m.attend(p.Graph(), p.Perturb(a, view.edgeChanges))), *m.Lambda)
	}
	return logits
}

// attend prunes dissimilar edges (§4.2), then keeps each node's K neighbours of highest
// αᵢⱼ = xᵢ·xⱼ/√d (Eqs. 11 and 12). Without features every score is zero, so all edges stay.
func (m AARS) attend(g *graphs.Graph, a gnn.Operator) gnn.Operator {
	if m.NoAttention {
		return a
	}
	if g.FeatureKind() == graphs.NoFeatures {
		if m.Scores != "select" {
			panic(fmt.Errorf("%w: without features, every attention weight is zero", gnn.ErrNotApplicable))
		}
		return a
	}
	if *m.Threshold > 0 {
		a = prune(a, g.Similarity, *m.Threshold)
	}
	x := g.Features()
	a = a.Top(m.K, x.Dot)
	if m.Scores == "select" {
		return a
	}
	divisor := float64(x.Cols())
	if m.Scores == "sqrt-d" {
		divisor = math.Sqrt(divisor)
	}
	return a.Weighted(func(i, j int) float64 { return x.Dot(i, j) / divisor }).Verbatim()
}
