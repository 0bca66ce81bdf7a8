package papers

import (
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
	"github.com/gauntlet/gauntlet/viz"
)

// AARS's preset is its §4.1 and §4.2, which are our defaults: 200 epochs, width 16, decay 5e-4 and a
// 10/10/80 split. AARS has the paper's λ, K and p. Only RCNLip, which has no known setting, is tuned.
var (
	aars       = method{"AARS", "aars"}
	aarsNoView = method{"AARS-T", "aars:no-view"}
	aarsNoTopK = method{"AARS-A", "aars:no-attention"}
	aarsLeak   = method{label: "AARS (leak)"}
	gcn        = method{"GCN", "gcn"}

	aarsBaselines = []method{{"Guard", "guard"}, {"Jaccard", "jaccard"}, {"SVD", "svd"}, {"RGCN", "rgcn:hidden=16"}, {"Noisy", "noisy"}}
	midGCN        = method{"Mid-GCN", "midgcn"}
	l2mGCN        = method{label: "L2M-GCN"}
	rcnLip        = method{"RCNLip", "lipschitz:gamma=tune"}

	featureFlip      = threat{method: method{"Features", "feature-flip"}}
	featureMetattack = threat{method: method{"Features + Metattack", "metattack+feature-flip"}}
	featureDICE      = threat{method: method{"Features + DICE", "dice+feature-flip"}}
)

const (
	rebuiltNote = "Poisoning, by our own attacks with seed 0. Our copy of the paper lacks its tables, so this one is rebuilt from the text, whose few figures are shown; their budgets of 0% and 5% are inferred."
	leakNote    = "AARS (leak) trains on the clean graph as well as the attacked one, as §4.2 can be read. No defender under poisoning has that graph, so it is not a defence."
)

// aarsData gives ogbn-arxiv the paper's 10/10/80 split, which the others have already.
func (r run) aarsData() []dataset {
	all := r.load(loaders.Cora, loaders.CiteSeer, loaders.PubMed, loaders.PolBlogs, loaders.CoraML, loaders.Arxiv)
	for i, data := range all {
		if data.benchmark == loaders.Arxiv && data.Dataset != nil {
			all[i] = data.resplit(0)
		}
	}
	return all
}

func (d dataset) resplit(seed int) dataset {
	d.Dataset = new(*d.Dataset)
	d.Split = graphs.RandomSplit(d.Labels, seed)
	return d
}

// aarsModel builds the methods that depend on the data.
func (r run) aarsModel(data dataset, m method) gnn.Model {
	switch {
	case m == l2mGCN:
		return nil
	case m == aarsLeak:
		return leak{r.model(aarsNoView).(robust.AARS), data.Graph.Adjacency()}
	case m == midGCN && data.benchmark == loaders.CiteSeer:
		m.spec += ":alpha=0.55,hidden=64"
	}
	return r.model(m)
}

// leak is Eq. 10 with the clean graph for G and the attacked one for G′. It predicts on the attacked one.
type leak struct {
	AARS  robust.AARS
	Clean *graphs.Matrix
}

func (m leak) Forward(p *gnn.Pass, x gnn.Value, attacked gnn.Operator) gnn.Value {
	logits := m.AARS.Forward(p, x, attacked)
	if !p.Training() {
		return logits
	}
	p.Supervise(logits, *gnn.WithDefaults(m.AARS).Lambda)
	return m.AARS.Forward(p, x, p.Operator(m.Clean))
}

func aarsTable1(_ run, report *Report) {
	report.add(viz.Table{
		Title:  "attention-based defences",
		Header: []string{"Method", "Scores edges by", "Selection", "Bounds a node's neighbours", "Adversarial training", "In Gauntlet"},
		Labels: 6,
		Rows: [][]viz.Cell{
			viz.Cells("PA-GNN", "Attention", "Soft", "No", "Yes", "No"),
			viz.Cells("GNNGuard", "Similarity, with layer memory", "Soft", "No", "No", "guard"),
			viz.Cells("AARS", "Dot product of features", "Hard top-K", "Yes, by K", "Random views", "aars"),
		},
		Notes: []string{
			"Our copy of the paper lacks this table. It is rebuilt from what its §2 says of each method, and measures nothing.",
			"That section calls GNNGuard soft, but GNNGuard's code prunes the edges whose cosine is below 0.1.",
		},
	})
}

func aarsTable3(r run, report *Report) {
	models := slices.Concat(aarsBaselines, []method{aars, gcn, mlp})
	threats := []threat{clean, metattack.at(5, 10), dice.at(5, 10), featureFlip.at(5, 10), featureMetattack.at(5, 10), featureDICE.at(5, 10)}
	cells := r.measure(study{threats: threats, models: models}, r.aarsData()...)
	report.tabulate("structure and feature attacks", models, cells, rebuiltNote,
		"A feature attack flips that share of all n·d entries, as §4.3 says. The last two columns are ours.")
}

func aarsTable4(r run, report *Report) {
	models := []method{midGCN, l2mGCN, rcnLip, aars, gcn, mlp}
	cells := r.measure(study{threats: []threat{clean, metattack.at(5, 10)}, models: models, build: r.aarsModel}, r.load(loaders.Cora, loaders.CiteSeer, loaders.PubMed)...)
	report.tabulate("recent defences", models, cells, rebuiltNote, "On CiteSeer, Mid-GCN has its authors' alpha=0.55,hidden=64. The last two columns are ours.")
}

func aarsTable5(r run, report *Report) {
	models := []method{aarsNoTopK, aarsNoView, aars, gcn, mlp, aarsLeak}
	cells := r.measure(study{threats: []threat{clean, metattack.at(5, 10)}, models: models, build: r.aarsModel}, r.load(loaders.Cora)...)
	report.tabulate("ablation", models, cells, rebuiltNote, "AARS-A has only the random view, and AARS-T only the edge filter.", leakNote)

	published := threat{method{"Pro-GNN's Metattack", "published"}, []float64{5, 10}}
	if !r.Quick && len(r.Data) == 0 {
		cells = r.measure(study{threats: []threat{published}, models: models, build: r.aarsModel}, r.load(loaders.Cora)...)
		report.tabulate("the same on the field's usual attacked graphs", models, cells, "The paper does not say where its attacked graphs come from. These are the ones that Pro-GNN published.", leakNote)
	}
}
