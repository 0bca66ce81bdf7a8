package experiment

import (
	"cmp"
	"context"
	"errors"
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
	if err = cmp.Or(t.validate(), err); err != nil {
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

func (c *cell) threat(data *graphs.Dataset, seed int) threat {
	return threat{data, c.attack, c.row.Attack, c.row.Budget, seed}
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
	err = r.compute(ctx, key, attackBytes(t.data.Graph), func(func()) error {
		p, err = r.runAttack(ctx, t, nil, circumstances)
		return err
	})
	if err != nil || len(p.Features) > maxStoredChanges {
		return p, err
	}
	return p, r.store.Put(key, p)
}

// shared attacks the data once for all the grid's models.
func (r *runner) shared(ctx context.Context, t threat) (input, error) {
	name := [4]any{t.data, t.label, t.budget, t.seed}
	once, _ := r.attacked.LoadOrStore(name, sync.OnceValues(func() (input, error) {
		in, err := r.attackedInput(ctx, t)
		if r.backend == nil { // A reader needs only the hash, and need not hold every graph.
			in.load = func() (*graphs.Dataset, error) { return nil, nil }
		}
		if errors.Is(err, errNotStored) { // Another process may yet store it.
			r.attacked.Delete(name)
		}
		return in, err
	}))
	return once.(func() (input, error))()
}

// attackedInput stores the hash of a result that is too large to store itself, so that the scores on it
// can be found without attacking again.
func (r *runner) attackedInput(ctx context.Context, t threat) (in input, err error) {
	_, attack := r.keys(t)
	key := attack.With(t.budget, "hash")
	var targets, changes int
	load := sync.OnceValues(func() (*graphs.Dataset, error) {
		p, err := r.perturb(ctx, t)
		if err != nil {
			return nil, err
		}
		targets, changes = len(p.Targets), len(p.Features)
		return t.data.Perturbed(p)
	})
	if r.store.Get(key, &in) {
		in.load = load
		return in, nil
	}
	data, err := load()
	if err != nil {
		return in, err
	}
	if in = inputOf(data, targets); changes > maxStoredChanges {
		err = r.store.Put(key, in)
	}
	return in, err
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
		var attacked *graphs.Dataset
		bytes := attackBytes(t.data.Graph)
		if !attacks.NeedsOf(t.attack).Victim {
			in, err := r.shared(ctx, t)
			if err == nil {
				attacked, err = in.load()
			}
			if err != nil {
				return f, err
			}
			result.Targets, bytes = in.Targets, trainingBytes(t.data.Graph)
		}
		err := r.compute(ctx, key, bytes, func(func()) error {
			if attacked == nil {
				p, err := r.runAttack(ctx, t, f.trained, circumstances.With(f.key))
				if err == nil {
					attacked, err = t.data.Perturbed(p)
				}
				if err != nil {
					return err
				}
				result.Targets = len(p.Targets)
			}
			predictions, err := r.backend.Predict(attacked.Graph, f.trained)
			if err != nil {
				return err
			}
			result.Test = predictions[0].Score(attacked.Labelled(attacked.Split.Test))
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
