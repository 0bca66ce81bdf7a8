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

// A cost is one thing to measure of a model, for one seed.
type cost struct {
	unit, format string
	of           func(data *graphs.Dataset, model gnn.Model, seed int) (float64, error)
}

const costNote = "These figures depend on the machine and on what else it was doing. They are stored, so use --no-cache to measure again."

func noisyTable5(r run, report *Report) {
	oneBeta := func(m method) method { return method{m.label, strings.TrimSuffix(m.spec, tunedNoise) + "+noisy"} }
	data := r.noisyData()
	for i, models := range [][]method{
		{gcnGuard, gcnJaccard, rgcn, gcnSVD, oneBeta(noisyGCN), plainGCN},
		{ginGuard, ginJaccard, ginSVD, oneBeta(noisyGIN), plainGIN},
	} {
		report.add(r.costs("seconds for one training of a "+[]string{"GCN", "GIN"}[i], cost{"Seconds", "%.2f", r.trainingTime}, data, models,
			"One seed alone, with its preprocessing and compilation. Under ours stands the paper's time on a V100, so only the ratios compare.",
			"Noise is timed at one β. The accuracy tables choose β by 15 such trainings."))
	}
}

func aarsTable6(r run, report *Report) {
	models, data := slices.Concat(aarsBaselines, []method{aars, gcn}), r.load(loaders.Cora, loaders.PubMed)
	const published = "Under ours stands the paper's figure on an A100, whose RGCN and SVD hold dense n×n arrays. Ours are sparse."
	report.add(r.costs("peak memory in training (MB)", cost{"Megabytes", "%.1f", r.peakMemory}, data, models,
		"The rise in the heap during one training, always on the go backend.", published))
	report.add(r.costs("milliseconds for one forward pass", cost{"Milliseconds", "%.2f", r.inferenceTime}, data, models,
		"The median of 20 passes, after preprocessing and compilation.", published))
}

func (r run) costs(title string, c cost, all []dataset, models []method, notes ...string) viz.Table {
	table := viz.Table{Title: title, Header: []string{"Data"}, Labels: 1}
	table.Notes = slices.Concat(notes, []string{fmt.Sprintf("Mean ± standard deviation over %d seeds, on the %s backend. %s", r.Seeds, r.backend.Name(), costNote)}, specsOf(models))
	for _, m := range models {
		table.Header = append(table.Header, m.label)
	}
	for _, data := range all {
		row := viz.Cells(data.title)
		for _, m := range models {
			cell := viz.Cell{Text: "not run"}
			if data.Dataset == nil {
				row[0].Below = unavailable
			} else {
				cell.Text = stored(r, func() string { return r.measureCost(c, data.Dataset, r.model(m)) }, c.unit, m.spec, data.Hash())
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

func (r run) measureCost(c cost, data *graphs.Dataset, model gnn.Model) string {
	values := make([]float64, r.Seeds)
	for seed := range values {
		// Defences remember their preprocessing by graph. A new flip makes each measurement pay for its own.
		flip := must(attacks.Run(r.ctx, attacks.Random{}, data, attacks.Setting{Budget: graphs.Count(1)[0], Seed: rand.Int(), Backend: r.backend}))
		value, err := c.of(must(data.Perturbed(flip)), model, seed)
		if errors.Is(err, gnn.ErrNotApplicable) {
			return "n/a"
		}
		values[seed] = must(value, err)
	}
	s := experiment.Summarise(values)
	return fmt.Sprintf(c.format+" ± "+c.format, s.Mean, s.Std)
}

func (r run) trainingTime(data *graphs.Dataset, model gnn.Model, seed int) (seconds float64, err error) {
	start := time.Now()
	_, err = r.backend.Train(r.ctx, model, data.Task(), seed)
	return time.Since(start).Seconds(), err
}

func (r run) inferenceTime(data *graphs.Dataset, model gnn.Model, seed int) (milliseconds float64, err error) {
	trained, err := r.backend.Train(r.ctx, model, data.Task(), seed)
	if err != nil {
		return 0, err
	}
	test := data.Labelled(data.Split.Test)
	probe := must(r.backend.NewProbe(trained[0], data.Graph, test.Nodes, gnn.CrossEntropy(test.Labels)))
	defer probe.Close()
	times := make([]float64, 20)
	for i := range times {
		start := time.Now()
		must(probe.Loss(nil))
		times[i] = 1000 * time.Since(start).Seconds()
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// peakMemory samples the live heap, which the collector is made to measure after every 2% of growth.
func (r run) peakMemory(data *graphs.Dataset, model gnn.Model, seed int) (megabytes float64, err error) {
	backend, sample := must(gnn.OpenBackend("go")), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	live := func() float64 {
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / 1e6
	}
	runtime.GC()
	runtime.GC() // The second empties the pools of buffers.
	before, done := live(), make(chan error)
	defer debug.SetGCPercent(debug.SetGCPercent(2))
	go func() {
		_, err := backend.Train(r.ctx, model, data.Task(), seed)
		done <- err
	}()
	for tick := time.Tick(time.Millisecond); ; {
		select {
		case err := <-done:
			return megabytes, err
		case <-tick:
			megabytes = max(megabytes, live()-before)
		}
	}
}
