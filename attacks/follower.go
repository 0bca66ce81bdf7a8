package attacks

import (
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// A follower gives a goal's gradient as flips accumulate. It makes a new probe for each set of them if
// the model's probes are only true near their own graph.
type follower struct {
	Target
	goal  goal
	probe *gnn.Probe
	// made counts the flips that the probe's graph already has.
	made int
}

func (f *follower) gradient(flips []graphs.Edge, seed int) (*gnn.EdgeGradient, error) {
	if f.probe == nil {
		if err := f.moveTo(nil); err != nil {
			return nil, err
		}
	}
	if f.probe.Local() && f.made != len(flips) {
		if err := f.moveTo(flips); err != nil {
			return nil, err
		}
	}
	f.probe.Reseed(seed)
	_, gradient, err := f.probe.Gradient(f.Graph.Adjacency().Flipping(flips[f.made:]))
	return gradient, err
}

func (f *follower) moveTo(flips []graphs.Edge) error {
	g, err := f.Graph.Apply(graphs.Perturbation{Flips: flips})
	if err != nil {
		return err
	}
	probe, err := f.Backend.NewProbe(f.goal.model, g, f.goal.nodes, f.goal.loss)
	if err == nil {
		f.close()
		f.probe, f.made = probe, len(flips)
	}
	return err
}

func (f *follower) close() {
	if f.probe != nil {
		f.probe.Close()
	}
}

// followers follow the sum of several goals, each through its model's relaxation.
type followers []*follower

func follow(t Target, goals []goal) (team followers) {
	for _, g := range goals {
		g.model = g.model.Relaxed()
		team = append(team, &follower{Target: t, goal: g})
	}
	return team
}

// A climb adds a gradient to the weights of some flips.
type climb func([]softFlip) error

func (team followers) climb(flips []graphs.Edge, seed int) (_ climb, err error) {
	gradients := make([]*gnn.EdgeGradient, len(team))
	for i, f := range team {
		if gradients[i], err = f.gradient(flips, seed); err != nil {
			return nil, err
		}
	}
	return func(block []softFlip) error {
		for _, gradient := range gradients {
			if err := ascend(block, gradient, 1); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (team followers) random() bool {
	return slices.ContainsFunc(team, func(f *follower) bool { return f.probe.Random() })
}

func (team followers) close() {
	for _, f := range team {
		f.close()
	}
}
