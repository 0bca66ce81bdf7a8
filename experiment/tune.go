package experiment

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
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
}

const maxTrials = 10_000

// Name labels the model in results.
func (t Tuned) Name() string {
	return fmt.Sprintf("%s (tuned %s)", options.Describe(t.Model), strings.Join(t.Options, ", "))
}

// Forward implements gnn.Model, so that Tuned can be listed among models, but only a Grid can run it.
func (Tuned) Forward(*gnn.Pass, gnn.Value, gnn.Operator) gnn.Value {
	panic(errors.New("experiment.Tuned must be the outermost model, and be run by a Grid"))
}

// A trial is a model with one combination of its tuned options.
type trial struct {
	model   gnn.Model
	setting string
}

func trialsOf(model gnn.Model) ([]trial, error) {
	tuned, isTuned := model.(Tuned)
	if !isTuned {
		return []trial{{model: model}}, options.Check(model)
	}
	if tuned.Model == nil || len(tuned.Options) == 0 {
		return nil, errors.New("experiment.Tuned needs a Model and Options")
	}
	trials := []trial{{model: tuned.Model}}
	for _, text := range tuned.Options {
		name, list, listed := strings.Cut(text, "=")
		option, err := options.Find(tuned.Model, name)
		if err != nil {
			return nil, err
		}
		values := option.Tune
		if listed {
			values = strings.Split(list, "|")
		}
		if len(values) == 0 {
			return nil, fmt.Errorf("option %s declares no values to tune: list some, as in %s=a|b", name, name)
		}
		if len(trials)*len(values) > maxTrials {
			return nil, fmt.Errorf("tuning %s takes over the limit of %d combinations", tuned.Name(), maxTrials)
		}
		var longer []trial
		for _, earlier := range trials {
			for _, value := range values {
				model, err := options.Set(earlier.model, name, value)
				if err != nil {
					return nil, err
				}
				longer = append(longer, trial{model, strings.TrimPrefix(earlier.setting+","+name+"="+value, ",")})
			}
		}
		trials = longer
	}
	return trials, options.Check(tuned.Model)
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
