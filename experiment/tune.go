package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Tuned is a model with options that a Grid chooses on the validation nodes. It trains every
// combination, and for each graph and seed keeps the first with the highest validation accuracy.
// This is NoisyGNN as its authors run it:
//
//	experiment.Tuned{Model: robust.Noisy{}, Options: []string{"beta"}}
type Tuned struct {
	Model gnn.Model
	// Options each name an option, which tries the values that the model declares, or list values of
	// their own, as in "beta=0.05|0.1|0.2".
	Options []string
	// Trials, if set, tries only that many combinations, drawn at random, so that a comparison can give
	// every method the same number. Without Options, it draws from all that the model declares.
	Trials int
	// Restarts, if set, starts each trial from a seed of its own, and repeats the combinations in turn
	// until there are at least that many. Without Options or Trials it only repeats the model, which is
	// the control that tells an option's gain from the gain of choosing among several trainings.
	Restarts int
}

// restartStride separates the seeds of one run's restarts from those of the next run.
const restartStride = 1_000_003

const maxTrials = 10_000

// Name labels the model in results.
func (t Tuned) Name() string {
	what := slices.Clone(t.Options)
	if t.Trials > 0 {
		what = append(what, fmt.Sprint("in ", t.Trials, " trials"))
	}
	if len(what) > 0 {
		what[0] = "tuned " + what[0]
	}
	if t.Restarts > 0 {
		what = append(what, fmt.Sprint("best of ", t.Restarts, " restarts"))
	}
	return fmt.Sprintf("%s (%s)", options.Describe(t.Model), strings.Join(what, ", "))
}

// Forward implements gnn.Model, so that Tuned can be listed among models, but only a Grid can run it.
func (Tuned) Forward(*gnn.Pass, gnn.Value, gnn.Operator) gnn.Value {
	panic(errors.New("experiment.Tuned must be the outermost model, and be run by a Grid"))
}

// A trial is a model with one combination of its tuned options.
type trial struct {
	model   gnn.Model
	setting string
	// offset is added to each of the grid's seeds.
	offset int
}

func trialsOf(model gnn.Model) ([]trial, error) {
	tuned, isTuned := model.(Tuned)
	if !isTuned {
		return []trial{{model: model}}, options.Check(model)
	}
	if tuned.Model == nil || len(tuned.Options) == 0 && tuned.Trials <= 0 && tuned.Restarts <= 0 {
		return nil, errors.New("experiment.Tuned needs a Model, and Options, Trials or Restarts")
	}
	axes, err := tuned.axes()
	if err != nil {
		return nil, err
	}
	combinations := int64(1)
	for _, axis := range axes {
		combinations = min(combinations*int64(len(axis.Tune)), 1<<40)
	}
	count := combinations
	if tuned.Trials > 0 {
		count = min(count, int64(tuned.Trials))
	}
	if max(count, int64(tuned.Restarts)) > maxTrials {
		return nil, fmt.Errorf("tuning %s takes over the limit of %d trials", tuned.Name(), maxTrials)
	}
	var trials []trial
	for _, k := range slices.Sorted(slices.Values(random.Distinct(random.Stream(0, "trials"), combinations, int(count)))) {
		model, settings := tuned.Model, make([]string, len(axes))
		for i, axis := range slices.Backward(axes) {
			value := axis.Tune[k%int64(len(axis.Tune))]
			if model, err = options.Set(model, axis.Name, value); err != nil {
				return nil, err
			}
			settings[i], k = axis.Name+"="+value, k/int64(len(axis.Tune))
		}
		trials = append(trials, trial{model: model, setting: strings.Join(settings, ",")})
	}
	for i := 0; tuned.Restarts > 0 && i < max(int(count), tuned.Restarts); i++ {
		if i == len(trials) {
			trials = append(trials, trials[i%int(count)])
		}
		trials[i].offset = i * restartStride
	}
	return trials, options.Check(tuned.Model)
}

// axes returns the options to tune, each with its values.
func (t Tuned) axes() (axes []Option, err error) {
	for part := any(t.Model); part != nil && len(t.Options) == 0 && t.Trials > 0; part = options.Base(part) {
		for _, option := range options.Of(part) {
			if option.Tune != nil && !slices.ContainsFunc(axes, func(outer Option) bool { return outer.Name == option.Name }) {
				axes = append(axes, option)
			}
		}
	}
	for _, text := range t.Options {
		name, list, listed := strings.Cut(text, "=")
		option, err := options.Find(t.Model, name)
		if err != nil {
			return nil, err
		}
		if listed {
			option.Tune = strings.Split(list, "|")
		}
		if option.Tune == nil {
			return nil, fmt.Errorf("option %s declares no values to tune: list some, as in %s=a|b", name, name)
		}
		axes = append(axes, option)
	}
	return axes, nil
}

// bestOf returns the first of the highest accuracies. It is only ever given validation scores.
func bestOf(validation []gnn.Scores) (best int) {
	for i, scores := range validation {
		if scores.Accuracy > validation[best].Accuracy {
			best = i
		}
	}
	return best
}
