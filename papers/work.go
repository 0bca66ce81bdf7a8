package papers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/support/exceptions"
	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// Work is the reproduction of some items as tasks, which is how a cluster takes it.
type Work struct {
	Setting
	Items []Item
}

// Plan lists the tasks of each item's grids, and a last one that does the rest of the item and stores
// its report. auto is as in experiment.BackendName.
func (w Work) Plan(ctx context.Context, auto string) (plan *experiment.Plan, err error) {
	if w.Backend, err = experiment.BackendName(w.Backend, auto); err != nil {
		return nil, err
	}
	results, err := store.Open()
	if err != nil {
		return nil, err
	}
	plan = &experiment.Plan{Backend: w.Backend}
	for _, item := range w.Items {
		l, err := w.list(ctx, item)
		if err != nil {
			return nil, err
		}
		last := experiment.Task{
			ID: string(l.key), Name: "report " + item.Name,
			Tolerant: true, // A table marks an attack that is too large, and goes on.
			Run:      func(ctx context.Context) error { return w.storeReport(ctx, item, results, l.key) },
			Stored: func(context.Context) bool {
				var s storedReport
				return results.Get(l.key, &s) && !s.Partial
			},
		}
		for _, grid := range l.grids {
			grid.Backend, grid.NoCache = w.Backend, w.NoCache
			part, err := grid.Plan(ctx, auto)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", item.Name, err)
			}
			for _, task := range part.Tasks {
				last.Needs = append(last.Needs, task.ID)
			}
			plan.Add(part.Tasks...)
		}
		plan.Add(last)
	}
	return plan, nil
}

// A listing is what an item would run.
type listing struct {
	ctx   context.Context
	grids []experiment.Grid
	// key is that of the report.
	key store.Key
}

// list runs an item with its grids only noted. Its context has ended, so it stops at the first other work.
func (w Work) list(ctx context.Context, item Item) (*listing, error) {
	ended, end := context.WithCancel(context.Background())
	end()
	l, report, dry := &listing{ctx: ctx}, &Report{Item: item}, w.Setting
	dry.Backend, dry.NoCache = "go", true
	err := exceptions.TryCatch[error](func() {
		r := dry.start(ended, report)
		if r.listing = l; !store.Off(w.NoCache) {
			l.key = store.Key("report").With(fingerprint.Package(gauntlet.Module+"/papers"), item.Name, w.Backend, r.Seeds, r.Quick)
		}
		report.fill(r, report)
	})
	if err != nil && (ctx.Err() != nil || !errors.Is(err, context.Canceled)) {
		return nil, fmt.Errorf("%s: %w", item.Name, err)
	}
	return l, nil
}

// fetch loads data, which a listing's report then depends on.
func (r run) fetch(source loaders.Source) (*graphs.Dataset, error) {
	if r.listing == nil {
		return source.Load(r.ctx)
	}
	data, err := source.Load(r.listing.ctx)
	if err == nil {
		_, isBenchmark := source.(loaders.Benchmark)
		r.listing.key = r.listing.key.With(data.Title(), data.Hash(), isBenchmark)
	}
	return data, err
}

// results runs a grid. A listing notes it, and gets rows without scores.
func (r run) results(grid experiment.Grid) (*experiment.Results, error) {
	if r.listing == nil {
		return grid.Run(r.ctx)
	}
	r.listing.grids = append(r.listing.grids, grid)
	blank := &experiment.Results{}
	for _, budget := range append([]graphs.Budget{{}}, grid.Budgets...) {
		for _, label := range grid.Labels {
			blank.Rows = append(blank.Rows, experiment.Row{Model: label, Budget: budget})
		}
	}
	return blank, nil
}

// A storedReport lets a machine without the backend, such as a login node, show a report.
type storedReport struct {
	JSON []byte
	// Tables has the layout, which the JSON leaves out.
	Tables []viz.Table
	// Partial says that an attack was too large, which it may not be for a job with more memory.
	Partial bool
	Files   map[string][]byte
}

func (w Work) storeReport(ctx context.Context, item Item, results *store.Store, key store.Key) error {
	report, err := w.Reproduce(ctx, item.Name)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gauntlet-report")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, saved := storedReport{Tables: report.Tables, Files: map[string][]byte{}}, os.DirFS(dir)
	if s.JSON, err = json.Marshal(report); err == nil {
		err = report.Save(dir)
	}
	names, _ := fs.Glob(saved, "*/*")
	for _, name := range names {
		if err == nil {
			s.Files[name], err = fs.ReadFile(saved, name)
		}
	}
	if err != nil {
		return err
	}
	s.Partial = slices.ContainsFunc(report.Cells, func(c Cell) bool { return strings.Contains(c.Reason, attacks.ErrTooLarge.Error()) })
	if err := results.Put(key, s); err != nil || !s.Partial {
		return err
	}
	return errors.New("it lacks the cells whose attack was too large for the job's memory")
}

// Collect writes the files of an item whose last task has run, as Report.Save does, and returns its
// report without the figures. It returns nil for an unfinished item. The backend must be the plan's.
func (w Work) Collect(ctx context.Context, item Item, dir string) (report *Report, err error) {
	l, err := w.list(ctx, item)
	if err != nil {
		return nil, err
	}
	results, err := store.Open()
	var s storedReport
	if err != nil || !results.Get(l.key, &s) {
		return nil, err
	}
	for name, content := range s.Files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), maybe.WriteFile(path, content, 0o644)); err != nil {
			return nil, err
		}
	}
	report = &Report{}
	err = json.Unmarshal(s.JSON, report)
	report.Tables = s.Tables
	return report, err
}
