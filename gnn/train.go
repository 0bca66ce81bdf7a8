package gnn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/progress"
)

// Training says how a model is trained: full-batch Adam with L2 decay on every weight. Models embed
// it and pass it to Pass.Optimise. The zero value is the field's usual protocol.
type Training struct {
	Epochs int      `option:"epochs" default:"200" in:"[1,1000000]" help:"steps of Adam"`
	Rate   float64  `option:"rate" default:"0.01" in:"(0,inf)" tune:"0.005|0.01|0.05" help:"learning rate"`
	Decay  *float64 `option:"decay" default:"0.0005" in:"[0,inf)" tune:"0|0.0005|0.005" help:"L2 weight decay"`
	Select string   `option:"select" default:"either" in:"either|loss|accuracy|last" help:"keep the last epoch with a new best validation score of this kind"`
}

// WithDefaults returns a copy of a model with each unset option at the default in its tag:
//
//	Hidden int `option:"hidden" default:"16" in:"[1,inf)" tune:"16|64" help:"width of the hidden layers"`
//
// Call it first in Forward, which it stops if an option is out of range. Use a pointer for an option
// that may be zero. The same tags serve `gauntlet list`, table labels and the tuner.
func WithDefaults[T any](model T) T {
	resolved, err := options.Resolve(model)
	must(err)
	return resolved
}

// ErrNotApplicable is the cause of an error that says a method makes no sense on a graph.
var ErrNotApplicable = errors.New("not applicable")

// An Epoch is one line of a training's history.
type Epoch struct {
	// Loss is the objective before the epoch's step, with dropout and noise on and without weight decay.
	Loss float64 `json:"loss"`
	// ValidationLoss and ValidationAccuracy are measured after the step. Without validation nodes they are 0.
	ValidationLoss     float64 `json:"validation_loss"`
	ValidationAccuracy float64 `json:"validation_accuracy"`
}

// Trained is a model with its weights.
type Trained struct {
	Model   Model
	Weights Weights
	Classes int
	// Seed also drives any noise at inference, so that predictions repeat.
	Seed    int
	History []Epoch
	// Selected is the epoch, from 1, whose weights were kept.
	Selected int
	// EdgesKept is the share of the edges that a pruning defence left in training, if there was one.
	EdgesKept *float64
	// Lesson is set if the model had a teacher. Predictions do not need it, so it is never stored.
	Lesson *Lesson
}

// Train fits the model once for each seed. A seed's result does not depend on the other seeds.
// It keeps to one core; experiment.Grid uses them all.
func (b *Backend) Train(ctx context.Context, model Model, task graphs.Task, seeds ...int) ([]*Trained, error) {
	return b.train(ctx, model, task, seeds, func(seed int, p *param) Tensor { return p.initial(seed) })
}

// TrainFrom is Train for one seed, starting from the given weights instead of random ones.
func (b *Backend) TrainFrom(ctx context.Context, model Model, task graphs.Task, seed int, start Weights) (*Trained, error) {
	trained, err := b.train(ctx, model, task, []int{seed}, func(_ int, p *param) Tensor { return p.from(start) })
	if err != nil {
		return nil, err
	}
	return trained[0], nil
}

func (b *Backend) train(ctx context.Context, model Model, task graphs.Task, seeds []int, initial func(seed int, p *param) Tensor) (all []*Trained, err error) {
	if model == nil || len(seeds) == 0 {
		return nil, errors.New("training needs a model and at least one seed")
	}
	defer func() {
		if err != nil {
			all, err = nil, fmt.Errorf("training %s: %w", options.Describe(model), err)
		}
	}()
	defer catch(&err)
	must(task.Validate())

	b, release := b.Exclusive()
	defer release()
	trainer := newTrainer(b, model, task, len(seeds))
	defer trainer.close()
	job := progress.Start(ctx, "training "+options.Describe(model), int64(len(seeds)*trainer.settings.Epochs))
	defer job.Finish()
	for batch := range slices.Chunk(seeds, trainer.replicas) {
		all = append(all, trainer.fit(ctx, batch, initial, job)...)
	}
	return all, nil
}

// batchSize returns how many of the seeds train side by side. Replicas pay off by filling short rows,
// so wide models, whose memory would grow for nothing, get fewer.
func (b *Backend) batchSize(t *tape, seeds int) int {
	const fullRow = 320
	widest := 1
	for _, p := range t.params {
		widest = max(widest, p.term.width)
	}
	most := max(1, min(b.replicas, b.replicas*fullRow/5/widest))
	if b.padded {
		return most
	}
	batches := (seeds + most - 1) / most
	return (seeds + batches - 1) / batches
}
