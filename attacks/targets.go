package attacks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// Targeting chooses the nodes of a targeted attack. They are attacked in sequence on one graph, each
// with the whole budget: a count, or a share of its degree. To score one independently, name it alone.
type Targeting struct {
	Select string `option:"select" default:"margins" in:"margins|degree" help:"40 test nodes that a GCN gets right (10 surest, 10 least sure, 20 at random), or all of degree above 10"`
	Node   *int   `option:"node" in:"[0,inf)" help:"attack only the test node in this row"`
	// Nodes, if set, are the targets.
	Nodes []int
}

func (s Targeting) targets(ctx context.Context, t Target) (nodes []int, err error) {
	switch {
	case s.Node != nil:
		nodes = []int{*s.Node}
	case s.Nodes != nil:
		nodes = s.Nodes
	case s.Select == "degree":
		nodes = slices.DeleteFunc(slices.Clone(t.Test), func(node int) bool { return t.Graph.Degree(node) <= 10 })
	default:
		if nodes, err = byMargin(ctx, t); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(nodes, func(node int) bool { return !slices.Contains(t.Test, node) }); i >= 0 {
		return nil, fmt.Errorf("the target in row %d is not a test node", nodes[i])
	}
	if len(nodes) == 0 {
		return nil, errors.New("no test node qualifies as a target")
	}
	return nodes, nil
}

// byMargin uses a GCN of its own, so that every victim and attack with one seed gets the same targets.
func byMargin(ctx context.Context, t Target) ([]int, error) {
	model, err := t.train(ctx, gnn.GCN{}, t.Task)
	if err != nil {
		return nil, err
	}
	predictions, err := t.Backend.Predict(t.Graph, model)
	if err != nil {
		return nil, err
	}
	margins := map[int]float64{}
	right := slices.DeleteFunc(slices.Sorted(slices.Values(t.Test)), func(node int) bool {
		margins[node] = marginOf(predictions[0].Probabilities(node), t.Labels[node])
		return margins[node] <= 0
	})
	if len(right) <= 40 {
		return right, nil
	}
	slices.SortStableFunc(right, func(a, b int) int { return cmp.Compare(margins[b], margins[a]) })
	middle := right[10 : len(right)-10]
	return slices.Concat(right[:10], right[len(right)-10:], sparse.Pick(middle, random.Stream(t.Seed, "targets").Perm(len(middle))[:20])), nil
}

// marginOf returns z_y − max_{c≠y} z_c.
func marginOf(scores []float64, label int) float64 {
	rival := (label + 1) % len(scores)
	for class, score := range scores {
		if class != label && score > scores[rival] {
			rival = class
		}
	}
	return scores[label] - scores[rival]
}

// inSequence attacks each target on the graph that the earlier ones left, and returns the net change.
func inSequence(ctx context.Context, t Target, attack Attack, targets []int,
	attackOne func(current *graphs.Graph, node, budget int) (*graphs.Graph, error),
) (p graphs.Perturbation, err error) {
	err = Iterate(ctx, t, attack, len(targets), &p, func(i int) error {
		current, err := t.Graph.Apply(p)
		if err != nil {
			return err
		}
		// Past one flip for each other node, a greedy attack only undoes its own work.
		if current, err = attackOne(current, targets[i], min(t.FlipsAt(targets[i]), t.Graph.NumNodes()-1)); err != nil {
			return err
		}
		flips, flipsErr := t.Graph.FlipsTo(current)
		features, featuresErr := current.Features().Minus(t.Graph.Features())
		p.Flips, p.Features = flips, features
		return cmp.Or(flipsErr, featuresErr)
	})
	p.Targets = targets
	return p, err
}
