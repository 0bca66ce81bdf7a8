package experiment

import (
	"context"
	"sync"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
)

// A Threat describes one attack on its own. It shares its stored result with any Grid that runs the same.
type Threat struct {
	Attack attacks.Attack
	Budget graphs.Budget
	Seed   int
	// Evasion aims the attack at a model trained on the clean graph: here always a surrogate.
	Evasion bool
	// Backend and NoCache are as in a Grid.
	Backend string
	NoCache bool
}

// Run returns the perturbation. If it is interrupted, a later call resumes.
func (t Threat) Run(ctx context.Context, data *graphs.Dataset) (graphs.Perturbation, error) {
	r, err := newRunner(Grid{Evasion: t.Evasion, Backend: t.Backend, NoCache: t.NoCache})
	if err != nil {
		return graphs.Perturbation{}, err
	}
	return r.perturb(ctx, threat{data: data, attack: t.Attack, budget: t.Budget, seed: t.Seed})
}

// A threat is one run of an attack within a grid.
type threat struct {
	data   *graphs.Dataset
	attack attacks.Attack
	label  string
	budget graphs.Budget
	seed   int
}

// maxStoredChanges keeps dense changes to the features, which are large and mostly quick to make, out of the store.
const maxStoredChanges = 1 << 20

// keys returns the key of the circumstances that any attack runs in, and that of this attack at every budget.
func (r *runner) keys(t threat) (circumstances, attack store.Key) {
	circumstances = r.root.With(fingerprint.Package(gauntlet.Module+"/attacks"), t.data.Name, t.data.Hash(), t.seed, r.grid.Evasion)
	return circumstances, circumstances.With(store.Key(fingerprint.Of(t.attack)))
}

func (r *runner) runAttack(ctx context.Context, t threat, victim *gnn.Trained, circumstances store.Key) (graphs.Perturbation, error) {
	return attacks.Run(ctx, t.attack, t.data, attacks.Setting{
		Budget: t.budget, Seed: t.seed, Backend: r.backend, Evasion: r.grid.Evasion, Victim: victim, Memory: memory{r.store, circumstances},
	})
}

// perturb runs an attack that has no victim, unless its result is stored.
func (r *runner) perturb(ctx context.Context, t threat) (p graphs.Perturbation, err error) {
	circumstances, attack := r.keys(t)
	key := attack.With(t.budget)
	if r.store.Get(key, &p) {
		return p, nil
	}
	if attacks.NeedsOf(t.attack).Nested {
		defer r.lock(attack)() // Its budgets take turns, each carrying on from the last.
	}
	err = r.compute(ctx, func() error {
		p, err = r.runAttack(ctx, t, nil, circumstances)
		return err
	})
	if err != nil || len(p.Features) > maxStoredChanges {
		return p, err
	}
	return p, r.store.Put(key, p)
}

type attackedData struct {
	*graphs.Dataset
	targets int
}

func apply(data *graphs.Dataset, p graphs.Perturbation, err error) (attackedData, error) {
	if err == nil {
		data, err = data.Perturbed(p)
	}
	return attackedData{data, len(p.Targets)}, err
}

// shared attacks the data once for all the grid's models.
func (r *runner) shared(ctx context.Context, t threat) (attackedData, error) {
	once, _ := r.attacked.LoadOrStore([4]any{t.data, t.label, t.budget, t.seed}, sync.OnceValues(func() (attackedData, error) {
		p, err := r.perturb(ctx, t)
		return apply(t.data, p, err)
	}))
	return once.(func() (attackedData, error))()
}

// evasion is what the store keeps of an attack on a trained model.
type evasion struct {
	Test    gnn.Scores
	Targets int
}

// evade scores a trained model on an attacked graph. The validation scores stay those of its training.
func (r *runner) evade(ctx context.Context, t threat, f fit) (fit, error) {
	circumstances, attack := r.keys(t)
	key := attack.With(t.budget, f.key)
	var result evasion
	if !r.store.Get(key, &result) {
		var attacked attackedData
		var err error
		if !attacks.NeedsOf(t.attack).Victim {
			if attacked, err = r.shared(ctx, t); err != nil {
				return f, err
			}
		}
		err = r.compute(ctx, func() error {
			if attacked.Dataset == nil {
				p, err := r.runAttack(ctx, t, f.trained, circumstances.With(f.key))
				if attacked, err = apply(t.data, p, err); err != nil {
					return err
				}
			}
			predictions, err := r.backend.Predict(attacked.Graph, f.trained)
			if err != nil {
				return err
			}
			result = evasion{predictions[0].Score(attacked.Labelled(attacked.Split.Test)), attacked.targets}
			return r.store.Put(key, result)
		})
		if err != nil {
			return f, err
		}
	}
	r.job.Advance(runUnits)
	f.Test, f.Targets = result.Test, result.Targets
	return f, nil
}

// A memory keeps unfinished attacks in the store.
type memory struct {
	store *store.Store
	key   store.Key
}

func (m memory) Load(name string, into any) bool { return m.store.Get(m.key.With("state", name), into) }
func (m memory) Save(name string, state any) error {
	return m.store.Put(m.key.With("state", name), state)
}
func (m memory) Forget(name string) { m.store.Delete(m.key.With("state", name)) }
