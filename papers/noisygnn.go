package papers

import (
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/loaders"
)

// NoisyGNN's preset follows its code where that differs from its text: 200 epochs, width 16, Pro-GNN's
// split, and a GCN without weight decay. Only β is tuned, by 15 trainings that each start afresh.
const tunedNoise = "+noisy:beta=tune,restarts=15"

var (
	mlp  = method{"MLP", "mlp"}
	rgcn = method{"RGCN", "rgcn:hidden=16,dropout=0.5,sample=always"}

	plainGCN   = method{"GCN", "gcn:decay=0"}
	bestGCN    = method{"GCN, best of 15", plainGCN.spec + ",restarts=15"}
	gcnGuard   = method{"GCNGuard", plainGCN.spec + "+guard"}
	gcnJaccard = method{"GCN-Jaccard", plainGCN.spec + "+jaccard"}
	gcnSVD     = method{"GCN-SVD", plainGCN.spec + "+svd:rank=10,binarise=0.2"}
	noisyGCN   = method{"NoisyGCN", plainGCN.spec + tunedNoise}

	plainGIN   = method{"GIN", "gin"}
	ginGuard   = method{"GINGuard", "gin+guard:soft,memory"}
	ginJaccard = method{"GIN-Jaccard", "gin+jaccard"}
	ginSVD     = method{"GIN-SVD", "gin+svd:rank=10,binarise=0.2"}
	noisyGIN   = method{"NoisyGIN", "gin" + tunedNoise}
)

func (m method) withNoise() method { return method{m.label + " + noise", m.spec + tunedNoise} }

func (r run) noisyData() []dataset {
	return r.load(loaders.Cora, loaders.CiteSeer, loaders.PubMed, loaders.PolBlogs)
}

const poisoningNote = "Poisoning, by our own attacks with seed 0. PGD raises a surrogate GCN's loss on the training nodes; DICE reads every label."

func noisyTable1(r run, report *Report) {
	onGCN := []method{gcnGuard, gcnJaccard, gcnSVD, rgcn, noisyGCN, plainGCN, bestGCN, mlp}
	onGIN := []method{ginGuard, ginJaccard, ginSVD, noisyGIN, plainGIN}
	cells := r.measure(study{
		threats: []threat{clean, metattack.at(5, 10), pgd.at(5, 10), dice.at(5, 10)},
		models:  slices.Concat(onGCN, onGIN),
	}, r.noisyData()...)
	report.tabulate("defences of a GCN", onGCN, cells, poisoningNote, "The paper leaves out the last three columns.")
	report.tabulate("defences of a GIN", onGIN, cells, poisoningNote, "The paper leaves out the last column, and repeats RGCN's here.")
}

func noisyTable2(r run, report *Report) {
	models := []method{{"GCN-k", "gcnk"}, {"AirGNN", "airgnn:k=2"}, rgcn, noisyGCN, plainGCN, bestGCN, mlp}
	cells := r.measure(study{
		threats: []threat{
			clean,
			{method: method{"ξ = 0.5", "feature-noise:sigma=0.5"}},
			{method: method{"ξ = 1", "feature-noise:sigma=1"}},
			{method: method{"ξ = 1/√d", "feature-noise:sigma=1,per-node"}},
			{method: method{"PGD", "feature-pgd:steps=10"}},
		}[:r.sized(5, 2)],
		models:  models,
		evasion: true,
		build: func(data dataset, m method) gnn.Model {
			width := options.Setting{Name: "hidden", Value: "16"}
			if data.benchmark == loaders.Arxiv || data.benchmark == loaders.Arxiv2013 {
				width.Value = "512"
			}
			return r.model(m, width)
		},
	}, r.load(loaders.Arxiv2013, loaders.Arxiv, loaders.CoraML)...)
	report.tabulate("feature attacks", models, cells,
		"Evasion. The paper ran only a part of ogbn-arxiv, probably its papers up to 2013; other data is our addition. The width is 512 on ogbn-arxiv and 16 elsewhere.",
		"ξ is the deviation of Gaussian noise on every feature; the row with √d is ours. The paper gives no settings for PGD. "+
			"Ours attacks each trained model for 10 steps, within a distance of 0.1 of each node's features.")
}

func noisyTable3(r run, report *Report) { r.combinedDefences(report, metattack.at(25)) }

func noisyTable6(r run, report *Report) {
	r.combinedDefences(report, metattack.at(25), pgd.at(25), dice.at(25))
}

func (r run) combinedDefences(report *Report, threats ...threat) {
	onGCN := []method{gcnGuard, gcnGuard.withNoise(), gcnJaccard, gcnJaccard.withNoise(), plainGCN, mlp}
	onGIN := []method{ginGuard, ginGuard.withNoise(), ginJaccard, ginJaccard.withNoise(), plainGIN}
	cells := r.measure(study{threats: threats, models: slices.Concat(onGCN, onGIN)}, r.load(loaders.Cora, loaders.CiteSeer, loaders.PolBlogs)...)
	const tries = "A defence with noise is the best of 15 trainings, and the same defence without it gets one, as in the paper."
	report.tabulate("noise added to defences of a GCN", onGCN, cells, poisoningNote, tries)
	report.tabulate("noise added to defences of a GIN", onGIN, cells, poisoningNote, tries)
}
