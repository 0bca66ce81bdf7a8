package attacks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/progress"
)

// A Memory keeps an attack's unfinished state between runs with the same data, seed and victim.
type Memory interface {
	// Load reads the state into the value that into points to, and reports whether there was one.
	Load(name string, into any) bool
	Save(name string, state any) error
	Forget(name string)
}

// saveEvery bounds the work that a killed process loses.
const saveEvery = 5 * time.Second

type saved[S any] struct {
	Steps int
	State S
}

// Iterate calls step for each i below steps. It shows progress, and saves the state now and then and
// when interrupted, so that a later call carries on from there. The state must be fit for gob, and a
// step must depend on nothing else that changes: seed its randomness by i. A step that fails must leave
// the state as it was.
func Iterate[S any](ctx context.Context, t Target, attack Attack, steps int, state *S, step func(i int) error) error {
	name, nested := "", NeedsOf(attack).Nested
	if code := fingerprint.Of(attack); code != "" && t.Memory != nil {
		if name = fmt.Sprint(code, t.Graph.Hash()); !nested {
			name += t.Budget.String()
		}
	}
	var earlier saved[S]
	if name != "" && t.Memory.Load(name, &earlier) {
		*state = earlier.State
	} else {
		earlier.Steps = 0
	}
	done, lastSave := earlier.Steps, time.Now()
	save := func() error {
		if lastSave = time.Now(); name == "" || done == earlier.Steps {
			return nil
		}
		return t.Memory.Save(name, saved[S]{done, *state})
	}

	job := progress.Start(ctx, options.Name(attack), int64(max(0, steps-done)))
	defer job.Finish()
	for done < steps {
		err := ctx.Err()
		if err == nil {
			err = step(done)
		}
		if err != nil {
			return cmp.Or(save(), err)
		}
		job.Advance(1)
		if done++; time.Since(lastSave) > saveEvery {
			if err := save(); err != nil {
				return err
			}
		}
	}
	if nested { // A larger budget will start from here.
		return save()
	}
	if name != "" {
		t.Memory.Forget(name)
	}
	return nil
}

// Greedy collects flips one at a time with Iterate, until the budget is spent or next finds none.
// If the attack declares itself Nested, one run serves every smaller budget.
func Greedy(ctx context.Context, t Target, attack Attack, next func(earlier []graphs.Edge) (flip graphs.Edge, found bool, err error)) ([]graphs.Edge, error) {
	var flips []graphs.Edge
	budget := t.possibleFlips()
	err := Iterate(ctx, t, attack, budget, &flips, func(i int) error {
		if len(flips) < i {
			return nil
		}
		flip, found, err := next(flips)
		if found && err == nil {
			flips = append(flips, flip)
		}
		return err
	})
	return flips[:min(budget, len(flips))], err
}
