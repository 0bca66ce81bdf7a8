package papers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// A cost is one table of what a model takes. Its unit names the published figures.
type cost struct {
	title, unit, format string
	notes               []string
}

// A meter trains a model once, and returns a value for each of its costs.
type meter func(data *graphs.Dataset, model gnn.Model, seed int) ([]float64, error)

const costNote = "These figures depend on the machine and on what else it was doing. They are stored, so use --no-cache to measure again."

func noisyTable5(r run, report *Report) {
	oneBeta := func(m method) method { return method{m.label, strings.TrimSuffix(m.spec, tunedNoise) + "+noisy"} }
	data := r.noisyData()
	for i, models := range [][]method{
		{gcnGuard, gcnJaccard, rgcn, gcnSVD, oneBeta(noisyGCN), plainGCN},
		{ginGuard, ginJaccard, ginSVD, oneBeta(noisyGIN), plainGIN},
	} {
		r.costs(report, r.trainingTime, data, models, cost{"seconds for one training of a " + []string{"GCN", "GIN"}[i], "Seconds", "%.2f", []string{
			"One seed alone, with its preprocessing and compilation. Under ours stands the paper's time on a V100, so only the ratios compare.",
			"Noise is timed at one β. The accuracy tables choose β by 15 such trainings.",
		}})
	}
}

func aarsTable6(r run, report *Report) {
	models, data := slices.Concat(aarsBaselines, []method{aars, gcn}), r.load(loaders.Cora, loaders.PubMed)
	const published = "Under ours stands the paper's figure on an A100, whose RGCN and SVD hold dense n×n arrays. Ours are sparse."
	r.costs(report, r.memoryAndInference, data, models,
		cost{"peak memory in training (MB)", "Megabytes", "%.1f", []string{"The rise in the heap during one training, always on the go backend.", published}},
		cost{"milliseconds for one forward pass", "Milliseconds", "%.2f", []string{"The median of 20 passes, after preprocessing and compilation.", published}})
}

// costs measures each model on each data set once, and adds a table for each cost.
func (r run) costs(report *Report, measure meter, all []dataset, models []method, costs ...cost) {
	texts := map[[2]int][]string{}
	for d, data := range all {
		for k, m := range models {
			if data.Dataset != nil {
				texts[[2]int{d, k}] = stored(r, func() []string { return r.measureCosts(measure, costs, data.Dataset, r.model(m)) }, costs[0].unit, m.spec, data.Hash())
			}
		}
	}
	for i, c := range costs {
		report.add(r.costTable(c, all, models, func(d, k int) string { return texts[[2]int{d, k}][i] }))
	}
}

func (r run) costTable(c cost, all []dataset, models []method, text func(data, model int) string) viz.Table {
	table := viz.Table{Title: c.title, Header: []string{"Data"}, Labels: 1}
	table.Notes = slices.Concat(c.notes, []string{fmt.Sprintf("Mean ± standard deviation over %d seeds, on the %s backend. %s", r.Seeds, r.backend.Name(), costNote)}, specsOf(models))
	for _, m := range models {
		table.Header = append(table.Header, m.label)
	}
	for d, data := range all {
		row := viz.Cells(data.title)
		for k, m := range models {
			cell := viz.Cell{Text: "not run"}
			if data.Dataset == nil {
				row[0].Below = unavailable
			} else {
				cell.Text = text(d, k)
			}
			if figure := r.published(data, c.unit, "", m.label); figure != nil {
				cell.Below = fmt.Sprint(figure.Mean)
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (r run) measureCosts(measure meter, costs []cost, data *graphs.Dataset, model gnn.Model) (texts []string) {
	byCost := make([][]float64, len(costs))
	for seed := range r.Seeds {
		// Defences remember their preprocessing by graph. A new flip makes each measurement pay for its own.
		flip := must(attacks.Run(r.ctx, attacks.Random{}, data, attacks.Setting{Budget: graphs.Count(1)[0], Seed: rand.Int(), Backend: r.backend}))
		values, err := measure(must(data.Perturbed(flip)), model, seed)
		if errors.Is(err, gnn.ErrNotApplicable) {
			return slices.Repeat([]string{"n/a"}, len(costs))
		}
		for i, value := range must(values, err) {
			byCost[i] = append(byCost[i], value)
		}
	}
	for i, c := range costs {
		s := experiment.Summarise(byCost[i])
		texts = append(texts, fmt.Sprintf(c.format+" ± "+c.format, s.Mean, s.Std))
	}
	return texts
}

func (r run) trainingTime(data *graphs.Dataset, model gnn.Model, seed int) ([]float64, error) {
	start := time.Now()
	_, err := r.backend.Train(r.ctx, model, data.Task(), seed)
	return []float64{time.Since(start).Seconds()}, err
}

func (r run) memoryAndInference(data *graphs.Dataset, model gnn.Model, seed int) ([]float64, error) {
	var trained []*gnn.Trained
	backend := must(gnn.OpenBackend("go"))
	megabytes, err := peakMemory(func() (err error) {
		trained, err = backend.Train(r.ctx, model, data.Task(), seed)
		return err
	})
	if err != nil {
		return nil, err
	}
	return []float64{megabytes, r.inferenceTime(data, trained[0])}, nil
}

func (r run) inferenceTime(data *graphs.Dataset, trained *gnn.Trained) (milliseconds float64) {
	test := data.Labelled(data.Split.Test)
	probe := must(r.backend.NewProbe(trained, data.Graph, test.Nodes, gnn.CrossEntropy(test.Labels)))
	defer probe.Close()
	times := make([]float64, 20)
	for i := range times {
		start := time.Now()
		must(probe.Loss(nil))
		times[i] = 1000 * time.Since(start).Seconds()
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// peakMemory samples the live heap, which the collector is made to measure after every 2% of growth.
func peakMemory(work func() error) (megabytes float64, err error) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	live := func() float64 {
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / 1e6
	}
	runtime.GC()
	runtime.GC() // The second empties the pools of buffers.
	before, done := live(), make(chan error)
	defer debug.SetGCPercent(debug.SetGCPercent(2))
	go func() { done <- work() }()
	for tick := time.Tick(time.Millisecond); ; {
		select {
		case err := <-done:
			return megabytes, err
		case <-tick:
			megabytes = max(megabytes, live()-before)
		}
	}
}
