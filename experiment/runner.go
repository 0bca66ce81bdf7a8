package experiment

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/room"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/progress"
)

// A runner fills a grid's cells. Each cell has a goroutine, which holds a core only while it computes.
type runner struct {
	grid Grid
	// backend is nil in a reader, which gives what is stored and computes nothing.
	backend     *gnn.Backend
	backendName string
	store       *store.Store
	// root is the part of every key that names the backend and the code that trains and scores.
	root  store.Key
	cores *semaphore.Weighted
	room  *room.Room
	// batch is the most seeds that one core takes at a time.
	batch int
	// locks has a mutex for each key, and attacked a result for each threat.
	locks, attacked sync.Map
	job             progress.Job
}

// runUnits is one training's share of the progress, fine enough to move with its epochs.
const runUnits = 1000

// xlaBatch is the most seeds that share a compilation, which on XLA costs as much as several trainings.
// They are stored together, so it also bounds what an interrupt loses.
const xlaBatch = 50

var errNotStored = errors.New("it has not been computed")

func newRunner(g Grid) (*runner, error) {
	backend, err := gnn.OpenBackend(g.Backend)
	if err != nil {
		return nil, err
	}
	g.Backend = backend.Name()
	r, err := newReader(g, "")
	if err != nil {
		return nil, err
	}
	r.backend, r.cores, r.room = backend, semaphore.NewWeighted(int64(r.coreCount())), room.New(attacks.MemoryLimit())
	return r, nil
}

func newReader(g Grid, auto string) (r *runner, err error) {
	r = &runner{grid: g, batch: 1, job: progress.Start(context.Background(), "", 0)}
	if r.backendName, err = BackendName(g.Backend, auto); err != nil {
		return nil, err
	}
	if r.store, err = store.ForRun(g.NoCache); err != nil {
		return nil, err
	}
	r.root = store.Key(r.backendName).With(fingerprint.OwnSource("experiment"), fingerprint.Package(gauntlet.Module+"/gnn"))
	return r, nil
}

// BackendName settles a name as gnn.OpenBackend would, but for work that may run on another machine:
// "auto" becomes the second argument, or if that is empty the backend that this machine would take.
func BackendName(name, auto string) (string, error) {
	if name = cmp.Or(name, os.Getenv("GOMLX_BACKEND"), "auto"); name == "auto" {
		name = auto
	}
	if name != "" {
		return name, gnn.CheckBackendName(name)
	}
	backend, err := gnn.OpenBackend("auto")
	if err != nil {
		return "", err
	}
	return backend.Name(), nil
}

func (r *runner) coreCount() int {
	if r.backendName == "xla:cuda" {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

// begin sizes the batches so that every core has work, and announces the job.
func (r *runner) begin(ctx context.Context, runs int) {
	if r.backend != nil {
		most := r.backend.Replicas()
		if r.backendName != "go" {
			most = xlaBatch
		}
		r.batch = min(most, (runs+r.coreCount()-1)/r.coreCount())
		r.job = progress.Start(ctx, "experiment", int64(runs)*runUnits)
	}
}

// runsOf counts a cell's trainings and evasions, stored or not.
func (r *runner) runsOf(c *cell) int {
	return len(c.splits) * len(r.grid.attackSeeds()) * r.runsOfDraw(c)
}

func (r *runner) runsOfDraw(c *cell) int {
	each := len(c.trials)
	if r.grid.Evasion && c.attack != nil {
		each++
	}
	return len(r.grid.seeds()) * each
}

// fill computes a cell's row.
func (r *runner) fill(ctx context.Context, c *cell) error {
	attackSeeds := r.grid.attackSeeds()
	draws, err := inParallel(len(c.splits)*len(attackSeeds), func(i int) ([]Run, error) {
		data, attackSeed := c.splits[i/len(attackSeeds)], attackSeeds[i%len(attackSeeds)]
		fits, err := r.draw(ctx, c, data, attackSeed)
		runs, hash := make([]Run, len(fits)), data.Hash()
		for k, fit := range fits {
			runs[k] = fit.Run
			runs[k].DataHash, runs[k].Split, runs[k].AttackSeed = hash, data.Split.Name, attackSeed
			if r.grid.KeepWeights {
				runs[k].Trained = fit.trained
			}
		}
		return runs, err
	})
	switch {
	case err == nil:
		c.row.setRuns(slices.Concat(draws...))
		return nil
	case errors.Is(err, gnn.ErrNotApplicable):
		c.row.NotApplicable = err.Error()
	case r.grid.KeepGoing && ctx.Err() == nil && !errors.Is(err, store.ErrWrite): // On a full disk, going on would only lose more.
		c.row.Error = err.Error()
	default:
		return err
	}
	r.job.Advance(int64(r.runsOf(c)) * runUnits)
	return nil
}

// draw trains every seed for one split and one attack seed.
func (r *runner) draw(ctx context.Context, c *cell, data *graphs.Dataset, attackSeed int) ([]fit, error) {
	if c.attack == nil {
		return r.tune(ctx, c.trials, data, inputOf(data, 0))
	}
	t := c.threat(data, attackSeed)
	if r.grid.Evasion {
		fits, err := r.tune(ctx, c.trials, data, inputOf(data, 0))
		if err != nil {
			return nil, err
		}
		return inParallel(len(fits), func(i int) (fit, error) { return r.evade(ctx, t, fits[i]) })
	}
	attacked, err := r.shared(ctx, t)
	if err != nil {
		return nil, err
	}
	fits, err := r.tune(ctx, c.trials, data, attacked)
	for i := range fits {
		fits[i].Targets = attacked.Targets
	}
	return fits, err
}

// notApplicable is a stored gnn.ErrNotApplicable, in its first words.
type notApplicable string

func (n notApplicable) Error() string { return string(n) }
func (notApplicable) Unwrap() error   { return gnn.ErrNotApplicable }

// compute runs the work for a key while holding a core, and room for as many bytes as it may need.
// The work calls settled once it will need no more than it has.
func (r *runner) compute(ctx context.Context, key store.Key, bytes float64, work func(settled func()) error) error {
	// That work makes no sense is a result too. Unstored, it would look unfinished for ever.
	key = key.With("not applicable")
	if reason := notApplicable(""); r.store.Get(key, &reason) {
		return reason
	}
	if r.backend == nil {
		return errNotStored
	}
	if err := r.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.cores.Release(1)
	settled, leave, err := r.room.Enter(ctx, bytes)
	if err != nil {
		return err
	}
	defer leave()
	if err = work(settled); errors.Is(err, gnn.ErrNotApplicable) {
		return cmp.Or(r.store.Put(key, err.Error()), err)
	}
	return err
}

// trainingBytes is what the hungriest built-in model, Soft Median, takes for one seed.
func trainingBytes(g *graphs.Graph) float64 { return 32e3 * float64(g.NumNodes()+g.NumEdges()) }

// attackBytes allows for a surrogate, or for two numbers for each pair of nodes.
func attackBytes(g *graphs.Graph) float64 {
	return max(trainingBytes(g), 8*float64(graphs.Pairs(g.NumNodes())))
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

// inParallel returns the first error by position, so that a message does not depend on timing.
func inParallel[T any](count int, work func(i int) (T, error)) ([]T, error) {
	var group sync.WaitGroup
	results, errs := make([]T, count), make([]error, count)
	for i := range results {
		group.Go(func() { results[i], errs[i] = work(i) })
	}
	group.Wait()
	return results, cmp.Or(errs...)
}
