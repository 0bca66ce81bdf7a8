package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
)

// A Victim is a trained model whose attacks and predictions go through the store, keyed by its code and weights.
type Victim struct {
	Trained *gnn.Trained
	// Backend and NoCache are as in a Grid.
	Backend string
	NoCache bool
}

func (v Victim) open() (*runner, store.Key, error) {
	weights := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(v.Trained.Weights)) {
		_ = binary.Write(weights, binary.LittleEndian, v.Trained.Weights[name].Values) // A hash takes every write.
	}
	r, err := newRunner(Grid{Evasion: true, Backend: v.Backend, NoCache: v.NoCache})
	return r, store.Key(fingerprint.Of(v.Trained.Model)).With(v.Trained.Seed, weights.Sum(nil)), err
}

// Evade runs the threat's attack, at its budget and seed, against this model. If it is interrupted, a later call resumes.
func (v Victim) Evade(ctx context.Context, data *graphs.Dataset, t Threat) (p graphs.Perturbation, err error) {
	r, victim, err := v.open()
	if err = cmp.Or(t.validate(), err); err != nil {
		return p, err
	}
	run := threat{data: data, attack: t.Attack, budget: t.Budget, seed: t.Seed}
	circumstances, attack := r.keys(run)
	return store.Memo(r.store, attack.With("flips", t.Budget, victim), func() (graphs.Perturbation, error) {
		return r.runAttack(ctx, run, v.Trained, circumstances.With(victim))
	})
}

// Classify returns the class that the model gives each node of a graph.
func (v Victim) Classify(g *graphs.Graph) ([]int, error) {
	r, victim, err := v.open()
	if err != nil {
		return nil, err
	}
	return store.Memo(r.store, r.root.With("classes", victim, g.Hash()), func() ([]int, error) {
		predictions, err := r.backend.Predict(g, v.Trained)
		if err != nil {
			return nil, err
		}
		classes := make([]int, g.NumNodes())
		for node := range classes {
			classes[node] = predictions[0].Class(node)
		}
		return classes, nil
	})
}
