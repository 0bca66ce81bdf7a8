package graphs

import (
	"errors"
	"fmt"
	"slices"
)

// A Perturbation is what an attack returns: the changes, and what they were made for.
type Perturbation struct {
	// Flips are the pairs that change between edge and non-edge, each listed once. A greedy attack
	// lists them in the order chosen, so that a prefix is its result at a smaller budget.
	Flips []Edge
	// Features are added to the feature matrix. A bit flip is +1 or −1.
	Features []Entry
	// Targets, if any, are the nodes that the attack aims at. Only they are scored.
	Targets []int
	// Origin is filled in by attacks.Run.
	Origin Origin
}

// Origin ties a perturbation to one graph, split and seed. A poisoned graph is weak on any other split.
type Origin struct {
	GraphHash, SplitHash string
	Seed                 int
}

// Origin returns the origin of a perturbation made for this data set with the seed.
func (d *Dataset) Origin(seed int) Origin {
	return Origin{d.Graph.Hash()[:16], d.Split.Hash()[:16], seed}
}

// Perturbed returns the data set with its graph changed, and with any targets as its test nodes.
// It refuses a perturbation made for another graph or split.
func (d *Dataset) Perturbed(p Perturbation) (*Dataset, error) {
	own := d.Origin(0)
	if p.Origin.GraphHash != own.GraphHash {
		return nil, fmt.Errorf("the perturbation was made for another graph than %s", d.Title())
	}
	if p.Origin.SplitHash != own.SplitHash {
		return nil, fmt.Errorf("the perturbation was made for another split than %s", d.Split)
	}
	perturbed := *d
	if len(p.Targets) > 0 {
		perturbed.Split.Test = p.Targets
		if err := perturbed.Validate(); err != nil {
			return nil, fmt.Errorf("the targets must be distinct, labelled and not used in training: %w", err)
		}
	}
	var err error
	perturbed.Graph, err = d.Graph.Apply(p)
	return &perturbed, err
}

// Apply returns the graph with the changes made, whatever their origin.
func (g *Graph) Apply(p Perturbation) (*Graph, error) {
	seen := make(map[Edge]bool, len(p.Flips))
	for _, flip := range p.Flips {
		pair := Pair(int(flip.U), int(flip.V))
		switch {
		case pair.U < 0 || int(pair.V) >= g.NumNodes():
			return nil, fmt.Errorf("flip (%d, %d) names a node outside 0 to %d", flip.U, flip.V, g.NumNodes()-1)
		case pair.U == pair.V:
			return nil, fmt.Errorf("flip (%d, %d) is a self-loop", flip.U, flip.V)
		case seen[pair]:
			return nil, fmt.Errorf("flip (%d, %d) is listed twice", flip.U, flip.V)
		}
		seen[pair] = true
	}
	adjacency, err := g.adjacency.Plus(g.adjacency.Flipping(p.Flips))
	if err != nil {
		return nil, err
	}
	changed := &Graph{adjacency: adjacency, features: g.features, kind: g.kind}
	if len(p.Features) == 0 {
		return changed, nil
	}
	if g.kind == NoFeatures {
		return nil, errors.New("the graph has no features to change")
	}
	if changed.features, err = g.features.Plus(p.Features); err != nil {
		return nil, fmt.Errorf("changing the features: %w", err)
	}
	changed.kind = kindOf(changed.features)
	return changed, nil
}

// Flipping returns the entries that, added to this adjacency matrix, flip the pairs in both directions.
func (m *Matrix) Flipping(pairs []Edge) []Entry {
	entries := make([]Entry, 0, 2*len(pairs))
	for _, pair := range pairs {
		entries = append(entries, m.Flip(pair.U, pair.V), m.Flip(pair.V, pair.U))
	}
	return entries
}

// Flip returns the entry that, added to the matrix, clears position (i, j) if it is set and sets it to 1 otherwise.
func (m *Matrix) Flip(i, j int32) Entry {
	if value := m.At(int(i), int(j)); value != 0 {
		return Entry{i, j, -value}
	}
	return Entry{i, j, 1}
}

// Count returns how many of the flips add an edge to g, and how many remove one.
func (p Perturbation) Count(g *Graph) (added, removed int) {
	for _, flip := range p.Flips {
		removed += oneIf(g.Has(flip))
	}
	return len(p.Flips) - removed, removed
}

// FlipsTo returns the flips that turn g's edges into those of other, a graph on the same nodes.
func (g *Graph) FlipsTo(other *Graph) ([]Edge, error) {
	if g.NumNodes() != other.NumNodes() {
		return nil, fmt.Errorf("one graph has %d nodes and the other %d", g.NumNodes(), other.NumNodes())
	}
	flips := slices.Concat(slices.DeleteFunc(g.Edges(), other.Has), slices.DeleteFunc(other.Edges(), g.Has))
	slices.SortFunc(flips, CompareEdges)
	return flips, nil
}
