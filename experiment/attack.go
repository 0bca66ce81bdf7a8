package experiment

import (
	"context"
	"sync"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
)

// A threat is one run of an attack, which all the models of a grid share.
type threat struct {
	data   *graphs.Dataset
	attack string
	budget graphs.Budget
	seed   int
}

// attack returns the attacked data.
func (r *runner) attack(ctx context.Context, c *cell, data *graphs.Dataset, seed int) (*graphs.Dataset, error) {
	once, _ := r.attacked.LoadOrStore(threat{data, c.row.Attack, c.row.Budget, seed}, sync.OnceValues(func() (*graphs.Dataset, error) {
		key := r.root.With("attack", store.Key(fingerprint.Of(c.attack)), data.Name, data.Hash(), c.row.Budget, seed)
		p, err := stored(ctx, r, key, func() (graphs.Perturbation, error) {
			return attacks.Run(ctx, c.attack, data, attacks.Setting{Budget: c.row.Budget, Seed: seed, Backend: r.backend})
		})
		if err != nil {
			return nil, err
		}
		return data.Perturbed(p)
	}))
	return once.(func() (*graphs.Dataset, error))()
}

// evade scores a trained model on an attacked graph. The validation scores stay those of its training.
func (r *runner) evade(ctx context.Context, f fit, attacked *graphs.Dataset) (_ fit, err error) {
	f.Test, err = stored(ctx, r, f.key.With("evasion", attacked.Hash()), func() (gnn.Scores, error) {
		predictions, err := r.backend.Predict(attacked.Graph, f.trained)
		if err != nil {
			return gnn.Scores{}, err
		}
		return predictions[0].Score(attacked.Labelled(attacked.Split.Test)), nil
	})
	return f, err
}
