package experiment

import (
	"context"
	"errors"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/progress"
)

// A fit is one finished training.
type fit struct {
	Run
	key store.Key
	// trained is set if the weights are wanted.
	trained *gnn.Trained
}

// storedFit is what the store keeps of a training. Weights are large, so they have an entry of their own.
type storedFit struct {
	Selected         int
	Validation, Test gnn.Scores
	History          []gnn.Epoch
	// EdgesKept has one value or none, since gob drops a pointer to zero.
	EdgesKept []float64
}

// tune trains every trial, and keeps for each seed the one that validates best.
func (r *runner) tune(ctx context.Context, trials []trial, data *graphs.Dataset) ([]fit, error) {
	if len(trials) > 1 && len(data.Split.Validation) == 0 {
		return nil, errors.New("tuning needs validation nodes")
	}
	byTrial, err := inParallel(len(trials), func(i int) ([]fit, error) { return r.train(ctx, trials[i], data) })
	if err != nil {
		return nil, err
	}
	chosen := make([]fit, len(byTrial[0]))
	for seed := range chosen {
		validation := make([]gnn.Scores, len(trials))
		for i := range trials {
			validation[i] = byTrial[i][seed].Validation
		}
		best := bestOf(validation)
		chosen[seed] = byTrial[best][seed]
		chosen[seed].Tuned = trials[best].setting
	}
	return chosen, nil
}

// train returns a fit for each seed, training in batches those that are not stored.
func (r *runner) train(ctx context.Context, t trial, data *graphs.Dataset) ([]fit, error) {
	model := t.model
	key := r.root.With("train", store.Key(fingerprint.Of(model)), data.Hash())
	defer r.lock(key.With(t.offset))()
	seeds := r.grid.seeds()
	fits := make([]fit, len(seeds))
	var missing []*fit
	for i, seed := range seeds {
		seed += t.offset
		fits[i] = fit{Run: Run{Seed: seed}, key: key.With(seed)}
		if r.load(&fits[i], model, len(data.ClassNames)) {
			r.job.Advance(runUnits)
		} else {
			missing = append(missing, &fits[i])
		}
	}
	batches := slices.Collect(slices.Chunk(missing, r.batch))
	_, err := inParallel(len(batches), func(i int) (any, error) {
		if err := r.compute(ctx, func() error { return r.trainBatch(ctx, model, data, batches[i]) }); err != nil {
			return nil, err
		}
		return nil, r.save(batches[i])
	})
	return fits, err
}

func (r *runner) wantsWeights() bool { return r.grid.Evasion || r.grid.KeepWeights }

func (r *runner) trainBatch(ctx context.Context, model gnn.Model, data *graphs.Dataset, batch []*fit) error {
	seeds := make([]int, len(batch))
	for i, f := range batch {
		seeds[i] = f.Seed
	}
	ctx = progress.With(ctx, &share{parent: r.job, units: int64(len(batch)) * runUnits})
	runs, err := r.backend.Train(ctx, model, data.Task(), seeds...)
	if err != nil {
		return err
	}
	predictions, err := r.backend.Predict(data.Graph, runs...)
	if err != nil {
		return err
	}
	for i, f := range batch {
		f.Selected, f.History, f.EdgesKept = runs[i].Selected, runs[i].History, runs[i].EdgesKept
		f.Validation = predictions[i].Score(data.Labelled(data.Split.Validation))
		f.Test = predictions[i].Score(data.Labelled(data.Split.Test))
		if r.wantsWeights() {
			f.trained = runs[i]
		}
	}
	return nil
}

func (r *runner) save(batch []*fit) error {
	for _, f := range batch {
		if r.wantsWeights() {
			if err := r.store.Put(f.key.With("weights"), f.trained.Weights); err != nil {
				return err
			}
		}
		s := storedFit{f.Selected, f.Validation, f.Test, f.History, nil}
		if f.EdgesKept != nil {
			s.EdgesKept = []float64{*f.EdgesKept}
		}
		if err := r.store.Put(f.key, s); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) load(f *fit, model gnn.Model, classes int) bool {
	var s storedFit
	if !r.store.Get(f.key, &s) {
		return false
	}
	f.Selected, f.Validation, f.Test, f.History = s.Selected, s.Validation, s.Test, s.History
	if len(s.EdgesKept) > 0 {
		f.EdgesKept = &s.EdgesKept[0]
	}
	if !r.wantsWeights() {
		return true
	}
	f.trained = &gnn.Trained{Model: model, Classes: classes, Seed: f.Seed, History: s.History, Selected: s.Selected, EdgesKept: f.EdgesKept}
	return r.store.Get(f.key.With("weights"), &f.trained.Weights)
}

// A share reports one inner job as a number of units of an outer one.
type share struct {
	parent             progress.Job
	units, total, done int64
}

func (s *share) Start(_ string, total int64) progress.Job {
	s.total = total
	return s
}

func (s *share) Advance(steps int64) {
	before := s.done * s.units / s.total
	s.done += steps
	s.parent.Advance(s.done*s.units/s.total - before)
}

func (*share) Finish() {}
