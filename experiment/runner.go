package experiment

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/progress"
)

// A runner fills a grid's cells. Each cell has a goroutine, which holds a core only while it computes.
type runner struct {
	grid    Grid
	backend *gnn.Backend
	store   *store.Store
	// root is the part of every key that names the backend and the code that trains and scores.
	root  store.Key
	cores *semaphore.Weighted
	// batch is the most seeds that one core takes at a time.
	batch int
	// locks has a mutex for each key, and attacked a result for each threat.
	locks, attacked sync.Map
	job             progress.Job
}

// runUnits is one training's share of the progress, fine enough to move with its epochs.
const runUnits = 1000

func newRunner(g Grid) (r *runner, err error) {
	r = &runner{grid: g, store: &store.Store{}}
	if r.backend, err = gnn.OpenBackend(g.Backend); err != nil {
		return nil, err
	}
	if !g.NoCache && os.Getenv("GAUNTLET_NO_CACHE") == "" {
		if r.store, err = store.Open(); err != nil {
			return nil, err
		}
	}
	r.root = store.Key(r.backend.Name()).With(fingerprint.OwnSource("experiment"), fingerprint.Package(gauntlet.Module+"/gnn"))
	r.cores = semaphore.NewWeighted(int64(r.coreCount()))
	return r, nil
}

func (r *runner) coreCount() int {
	if r.backend.Name() == "xla:cuda" {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

// begin sizes the batches so that every core has work, and announces the job.
func (r *runner) begin(ctx context.Context, cells []*cell) {
	runs := 0
	for _, c := range cells {
		runs += r.runsOf(c)
	}
	r.batch = min(max(5, r.backend.Replicas()), (runs+r.coreCount()-1)/r.coreCount())
	r.job = progress.Start(ctx, "experiment", int64(runs)*runUnits)
}

// runsOf counts a cell's trainings and evasions, stored or not.
func (r *runner) runsOf(c *cell) int {
	each := len(c.trials)
	if r.grid.Evasion {
		each++
	}
	return len(c.splits) * len(r.grid.attackSeeds()) * len(r.grid.seeds()) * each
}

// fill computes a cell's row.
func (r *runner) fill(ctx context.Context, c *cell) error {
	attackSeeds := r.grid.attackSeeds()
	draws, err := inParallel(len(c.splits)*len(attackSeeds), func(i int) ([]Run, error) {
		data, attackSeed := c.splits[i/len(attackSeeds)], attackSeeds[i%len(attackSeeds)]
		fits, err := r.draw(ctx, c, data, attackSeed)
		runs := make([]Run, len(fits))
		for k, fit := range fits {
			runs[k] = fit.Run
			runs[k].Split, runs[k].AttackSeed = data.Split.Name, attackSeed
			if r.grid.KeepWeights {
				runs[k].Trained = fit.trained
			}
		}
		return runs, err
	})
	switch {
	case errors.Is(err, gnn.ErrNotApplicable):
		c.row.NotApplicable = err.Error()
		r.job.Advance(int64(r.runsOf(c)) * runUnits)
	case err != nil:
		return err
	default:
		c.row.setRuns(slices.Concat(draws...))
	}
	return nil
}

// draw trains every seed for one split and one attack seed.
func (r *runner) draw(ctx context.Context, c *cell, data *graphs.Dataset, attackSeed int) ([]fit, error) {
	if c.attack == nil {
		return r.tune(ctx, c.trials, data)
	}
	t := threat{data, c.attack, c.row.Attack, c.row.Budget, attackSeed}
	if r.grid.Evasion {
		fits, err := r.tune(ctx, c.trials, data)
		if err != nil {
			return nil, err
		}
		return inParallel(len(fits), func(i int) (fit, error) { return r.evade(ctx, t, fits[i]) })
	}
	attacked, err := r.shared(ctx, t)
	if err != nil {
		return nil, err
	}
	fits, err := r.tune(ctx, c.trials, attacked.Dataset)
	for i := range fits {
		fits[i].Targets = attacked.targets
	}
	return fits, err
}

// compute runs work while holding a core.
func (r *runner) compute(ctx context.Context, work func() error) error {
	if err := r.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.cores.Release(1)
	return work()
}

// lock keeps two cells from doing the same work at once: the second then finds it stored.
func (r *runner) lock(key store.Key) (unlock func()) {
	if key == "" {
		return func() {}
	}
	mutex, _ := r.locks.LoadOrStore(key, &sync.Mutex{})
	mutex.(*sync.Mutex).Lock()
	return mutex.(*sync.Mutex).Unlock
}

func inParallel[T any](count int, work func(i int) (T, error)) ([]T, error) {
	var group errgroup.Group
	results := make([]T, count)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = work(i)
			return err
		})
	}
	return results, group.Wait()
}
