package experiment

import (
	"cmp"
	"context"
	"errors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

// A Certification trains models under noise, and certifies their votes under that noise.
type Certification struct {
	Data   loaders.Source
	Models []gnn.Model
	Labels []string
	// Certifier holds the noise and the number of samples. Its Seed is also the models'.
	robust.Certifier
	// CleanTraining trains on the graph itself, which usually certifies less.
	CleanTraining bool
	// Backend and NoCache are as in a Grid.
	Backend string
	NoCache bool
}

// Certified is one model's certificate.
type Certified struct {
	Model string
	robust.Certificate
}

// Certificates are the result of a Certification.
type Certificates struct {
	Data, Split, Backend string
	// Certifier has its defaults filled in.
	Certifier robust.Certifier
	Test      graphs.Labelled
	Models    []Certified
}

func underNoise(model gnn.Model, noise robust.Noise) gnn.Model {
	switch inner := model.(type) {
	case Tuned:
		inner.Model = underNoise(inner.Model, noise)
		return inner
	case robust.Smoothed, nil:
		return model
	}
	return robust.Smoothed{Base: model, Noise: noise}
}

// Run computes what the store lacks.
func (c Certification) Run(ctx context.Context) (*Certificates, error) {
	certifier, err := options.Resolve(c.Certifier)
	if _, _, noiseErr := c.Chances(); err != nil || noiseErr != nil || c.Data == nil {
		return nil, cmp.Or(err, noiseErr, errors.New("a certification needs Data"))
	}
	data, err := c.Data.Load(ctx)
	if err != nil {
		return nil, err
	}
	grid := Grid{Data: []loaders.Source{loaders.From(data)}, Models: c.Models, Labels: c.Labels, Seeds: 1, FirstSeed: c.Seed, Backend: c.Backend, NoCache: c.NoCache, KeepWeights: true}
	if err := grid.Validate(); err != nil {
		return nil, err
	}
	if grid.Labels = grid.modelLabels(); !c.CleanTraining {
		grid.Models = nil
		for _, model := range c.Models {
			grid.Models = append(grid.Models, underNoise(model, c.Noise))
		}
	}
	results, err := grid.Run(ctx)
	if err != nil {
		return nil, err
	}
	r, err := newRunner(grid)
	if err != nil {
		return nil, err
	}
	all := &Certificates{Data: data.Title(), Split: data.Split.String(), Backend: results.Backend, Certifier: certifier, Test: data.Labelled(data.Split.Test)}
	for _, row := range results.Rows {
		if row.NotApplicable != "" {
			return nil, errors.New(row.NotApplicable)
		}
		trained, certified := row.Runs[0].Trained, Certified{Model: row.Model}
		key := r.root.With("certificate", store.Key(fingerprint.Of(trained.Model)), trained.Seed, store.Key(fingerprint.Of(certifier)), data.Hash())
		certified.Certificate, err = store.Memo(r.store, key, func() (robust.Certificate, error) {
			return certifier.Certify(ctx, r.backend, trained, data.Graph)
		})
		if err != nil {
			return nil, err
		}
		all.Models = append(all.Models, certified)
	}
	return all, nil
}

// Radii returns a model's certified accuracy by [additions][deletions], up to the first radii at which it
// is zero, and at most 100 each.
func (c *Certificates) Radii(model Certified) (accuracy [][]float64) {
	const most = 100
	additions, deletions := 0, 0
	for additions < most && model.Accuracy(c.Test, additions, 0) > 0 {
		additions++
	}
	for deletions < most && model.Accuracy(c.Test, 0, deletions) > 0 {
		deletions++
	}
	for a := range additions + 1 {
		accuracy = append(accuracy, make([]float64, deletions+1))
		for d := range accuracy[a] {
			accuracy[a][d] = model.Accuracy(c.Test, a, d)
		}
	}
	return accuracy
}

// Abstained returns the share of the test nodes to which a model's vote gives no class.
func (c *Certificates) Abstained(model Certified) (share float64) {
	for _, node := range c.Test.Nodes {
		if model.Abstains(node) {
			share += 1 / float64(len(c.Test.Nodes))
		}
	}
	return share
}
