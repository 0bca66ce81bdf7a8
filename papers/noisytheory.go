package papers

import (
	"fmt"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
	"github.com/gauntlet/gauntlet/viz"
)

var certifiedModels = []method{noisyGCN, plainGCN}

// certify trains certifiedModels under the smoothing noise, and certifies them.
func (r run) certify(data *graphs.Dataset, seed int) *experiment.Certificates {
	c := experiment.Certification{Data: loaders.From(data), Samples: r.sized(10_000, 100), Seed: seed, Backend: r.Backend, NoCache: r.NoCache}
	for _, m := range certifiedModels {
		c.Models, c.Labels = append(c.Models, r.model(m)), append(c.Labels, m.label)
	}
	return must(c.Run(r.ctx))
}

func noisyFigure1(r run, report *Report) {
	table := viz.Table{Title: "certified test accuracy (%)", Header: []string{"Data", "Model", "No change", "1 addition", "2 additions", "1 deletion", "3 deletions", "6 deletions"}, Labels: 2}
	var panels []viz.Panel
	for _, data := range available(r.load(loaders.Cora, loaders.CiteSeer)) {
		var bySeed []*experiment.Certificates
		for seed := range r.Seeds {
			bySeed = append(bySeed, r.certify(data.Dataset, seed))
		}
		additions := viz.Panel{Title: data.title, X: "Certified additions", Y: "Certified accuracy (%)"}
		deletions := viz.Panel{Title: data.title, X: "Certified deletions", Y: additions.Y}
		for k, m := range certifiedModels {
			at := func(additions, deletions int) experiment.Summary {
				var values []float64
				for _, c := range bySeed {
					values = append(values, c.Models[k].Accuracy(c.Test, additions, deletions))
				}
				return experiment.Summarise(values)
			}
			additions.Lines = append(additions.Lines, curve(m.label, 4, func(radius int) experiment.Summary { return at(radius, 0) }))
			deletions.Lines = append(deletions.Lines, curve(m.label, 10, func(radius int) experiment.Summary { return at(0, radius) }))
			row := viz.Cells(data.title, m.label)
			for _, radii := range [][2]int{{0, 0}, {1, 0}, {2, 0}, {0, 1}, {0, 3}, {0, 6}} {
				row = append(row, viz.Cell{Text: viz.Score(at(radii[0], radii[1]))})
			}
			table.Rows = append(table.Rows, row)
		}
		panels = append(panels, additions, deletions)
		first := bySeed[0]
		table.Notes = append([]string{fmt.Sprintf("Mean ± standard deviation over %d seeds. The paper states no settings and gives no numbers. Ours: models train and vote under noise "+
			"that adds a pair with chance %v and deletes an edge with chance %v; %d samples; %v%% confidence.",
			r.Seeds, first.Models[0].Add, first.Models[0].Delete, first.Certifier.Samples, 100*(1-first.Certifier.Alpha))}, specsOf(certifiedModels)...)
	}
	report.Figures = []viz.Figure{viz.Plot("Certified accuracy", panels...)}
	report.add(table)
}

func curve(label string, most int, at func(radius int) experiment.Summary) viz.Line {
	line := viz.Line{Label: label}
	for radius := range most + 1 {
		line.Points = append(line.Points, percentAt(float64(radius), at(radius)))
	}
	return line
}

func noisyTheorems(r run, report *Report) {
	data := r.load(loaders.Cora)[0]
	betas := []float64{0.01, 0.03, 0.1, 0.3, 1}[:r.sized(5, 2)]
	theorems := []robust.Theorem{{Flips: max(1, data.Graph.NumEdges()/100), Samples: 2}, {Sigma: 0.01, Samples: 2}}
	table := viz.Table{Title: "bounds and measured risk on " + data.title, Labels: 1,
		Header: []string{"Model", "β", "Test accuracy (%)", "Theorem 3: risk", "bound", "Theorem 4: risk", "bound"},
		Notes: []string{
			fmt.Sprintf("Means over %d seeds, each trained at that β and given %d samples. A sample for Theorem 3 flips %d random pairs; one for Theorem 4 adds noise of deviation %v to the features.",
				r.Seeds, theorems[0].Samples, theorems[0].Flips, theorems[1].Sigma),
			"The risk is Eq. 1 with noise on the output, as the proofs have it. It averages over random changes, so neither it nor its bound is a certificate.",
		}}
	var panels []viz.Panel
	for _, base := range []method{plainGCN, plainGIN} {
		ofBase := make([]viz.Panel, len(theorems))
		for k := range ofBase {
			ofBase[k] = viz.Panel{Title: fmt.Sprintf("Theorem %d for Noisy%s", 3+k, base.label), X: "β (standard deviation)", Y: "KL divergence", Log: true,
				Lines: []viz.Line{{Label: "Measured risk"}, {Label: "Bound γ"}}}
		}
		for _, beta := range betas {
			m := method{"Noisy" + base.label, fmt.Sprint(base.spec, "+noisy:beta=", beta)}
			trained := r.trained(data.Dataset, r.model(m))
			row := viz.Cells(m.label, fmt.Sprint(beta), viz.Score(r.measure(study{threats: []threat{clean}, models: []method{m}}, data)[0].Accuracy))
			for k, theorem := range theorems {
				theorem.Beta = beta
				for i, mean := range stored(r, func() [2]float64 { return r.diagnose(theorem, data.Graph, trained) }, theorem, m.spec, data.Hash()) {
					ofBase[k].Lines[i].Points = append(ofBase[k].Lines[i].Points, viz.Point{X: beta, Mean: mean})
					row = append(row, viz.Cell{Text: fmt.Sprintf("%.1e", mean)})
				}
			}
			table.Rows = append(table.Rows, row)
		}
		panels = append(panels, ofBase...)
	}
	report.Figures = []viz.Figure{viz.Plot("NoisyGNN's bounds against the measured risk", panels...)}
	report.add(table)
}

// diagnose returns the mean risk and the mean bound.
func (r run) diagnose(theorem robust.Theorem, g *graphs.Graph, trained []*gnn.Trained) (means [2]float64) {
	trained = trained[:r.sized(len(trained), 1)]
	for _, run := range trained {
		theorem.Seed = run.Seed
		d := must(theorem.Diagnose(r.ctx, r.backend, run, g))
		means[0], means[1] = means[0]+d.Risk/float64(len(trained)), means[1]+d.Bound/float64(len(trained))
	}
	return means
}
