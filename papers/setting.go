package papers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/loaders"
)

// A Setting changes how items are run. The zero value is the full reproduction.
type Setting struct {
	// Data replaces each item's own data sets. Only a paper's own are compared with its figures.
	Data []loaders.Source
	// Seeds is the number of trainings in a cell, 10 by default.
	Seeds int
	// Quick only tries the code: two seeds, few epochs, small budgets and an item's first data set that
	// is there. Nothing is compared with a paper. Setting GAUNTLET_QUICK does the same.
	Quick bool
	// Backend and NoCache are as in an experiment.Grid.
	Backend string
	NoCache bool
}

// A run is one item being reproduced.
type run struct {
	Setting
	ctx     context.Context
	paper   string
	backend *gnn.Backend
	// listing is set if the work is only being listed.
	listing *listing
}

func (s Setting) start(ctx context.Context, report *Report) run {
	if s.Seeds < 0 {
		panic(fmt.Errorf("the number of seeds must be at least 1, not %d", s.Seeds))
	}
	s.Quick = s.Quick || Sized(false, true)
	r := run{Setting: s, ctx: ctx, backend: must(gnn.OpenBackend(s.Backend))}
	r.paper, _, _ = strings.Cut(report.Name, "/")
	r.Seeds = cmp.Or(s.Seeds, r.sized(10, 2))
	report.Backend, report.Quick = r.backend.Name(), s.Quick
	return r
}

// Sized returns quick if GAUNTLET_QUICK is set, and otherwise full. Notebooks size their own work by it.
func Sized[T any](full, quick T) T {
	if os.Getenv("GAUNTLET_QUICK") != "" {
		return quick
	}
	return full
}

func (r run) sized(full, quick int) int {
	if r.Quick {
		return quick
	}
	return full
}

// budget returns a share of the edges or features, which a quick run shrinks.
func (r run) budget(percent float64) graphs.Budget {
	return graphs.Percent(percent / float64(r.sized(1, 50)))[0]
}

// A dataset is a graph, or the title of one that cannot be had.
type dataset struct {
	*graphs.Dataset
	title string
	// benchmark is empty for a user's own data, whatever its file is called.
	benchmark loaders.Benchmark
}

const unavailable = "not run: data unavailable"

// load returns an item's data sets, or those that the setting names.
func (r run) load(own ...loaders.Source) (all []dataset) {
	if len(r.Data) > 0 {
		own = r.Data
	}
	loaded := 0
	for _, source := range own {
		if r.Quick && len(r.Data) == 0 && loaded > 0 {
			break
		}
		benchmark, _ := source.(loaders.Benchmark)
		data, err := r.fetch(source)
		if errors.Is(err, loaders.ErrUnavailable) && len(r.Data) == 0 {
			all = append(all, dataset{nil, benchmark.Name(), benchmark})
			if len(all) < len(own) || loaded > 0 {
				continue
			}
		}
		all, loaded = append(all, dataset{data, must(data, err).Title(), benchmark}), loaded+1
	}
	return all
}

// A method is a model or an attack, with its label in a paper and its text on the command line.
type method struct{ label, spec string }

// model parses a method, and sets any further options on its base.
func (r run) model(m method, settings ...options.Setting) gnn.Model {
	if r.Quick {
		settings = append(settings, options.Setting{Name: "epochs", Value: "10"})
	}
	model := must(experiment.ParseModel(m.spec))
	tuned, isTuned := model.(experiment.Tuned)
	if !isTuned {
		return must(options.Apply(model, settings))
	}
	if tuned.Model = must(options.Apply(tuned.Model, settings)); r.Quick {
		tuned.Restarts, tuned.Trials = min(tuned.Restarts, 2), 2*len(tuned.Options)
	}
	return tuned
}

// grid returns a grid of the run's seeds on one data set.
func (r run) grid(data *graphs.Dataset, models ...gnn.Model) experiment.Grid {
	return experiment.Grid{Data: []loaders.Source{loaders.From(data)}, Models: models, Seeds: r.Seeds, Backend: r.Backend, NoCache: r.NoCache}
}

// trained returns a model's trainings, one for each seed.
func (r run) trained(data *graphs.Dataset, model gnn.Model) (all []*gnn.Trained) {
	grid := r.grid(data, model)
	grid.KeepWeights = true
	row := must(grid.Run(r.ctx)).Rows[0]
	if row.NotApplicable != "" {
		panic(errors.New(row.NotApplicable))
	}
	for _, run := range row.Runs {
		all = append(all, run.Trained)
	}
	return all
}

// stored keeps a measurement that no grid does, under all that it depends on.
func stored[T any](r run, measure func() T, parts ...any) T {
	key := store.Key(fingerprint.Of(parts)).With(fingerprint.OwnSource("papers"), fingerprint.Package(gauntlet.Module+"/experiment"), r.backend.Name(), r.Seeds, r.Quick)
	return must(store.Memo(must(store.ForRun(r.NoCache)), key, func() (T, error) { return measure(), nil }))
}
