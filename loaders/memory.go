package loaders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/graph"

	"github.com/gauntlet/gauntlet/graphs"
)

// A Node is one node of Lists or Gonum.
type Node struct {
	ID string
	// Class is any text, or empty if it is unknown.
	Class string
	// Split is "train", "validation", "test" or empty. If all are empty, the split is random, with seed 0.
	Split string
	// Features are as many for every node, or none.
	Features []float32
}

// Lists is a graph in Go slices. It is cleaned as a file is, and gets the same notes.
type Lists struct {
	Name string
	// Nodes may be nil, if the edges name them all.
	Nodes []Node
	// Edges are pairs of ids.
	Edges [][2]string
}

// Load implements Source.
func (l Lists) Load(context.Context) (*graphs.Dataset, error) {
	return fromNodes(l.Name, l.Nodes, func(r *roster) error {
		for i, e := range l.Edges {
			if err := r.addEdge(e[0], e[1], 1); err != nil {
				return fmt.Errorf("edge %d: %w", i, err)
			}
		}
		return nil
	})
}

// Gonum is a graph of gonum's, directed or not, with its nodes in the order of their IDs.
type Gonum struct {
	Name  string
	Graph graph.Graph
	// Describe gives a node's class and features. It may be nil. An empty ID becomes gonum's number.
	Describe func(graph.Node) Node
}

// Load implements Source.
func (g Gonum) Load(context.Context) (*graphs.Dataset, error) {
	if g.Graph == nil {
		return nil, errors.New("the field Graph of loaders.Gonum is nil")
	}
	originals := graph.NodesOf(g.Graph.Nodes())
	slices.SortFunc(originals, func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) })
	nodes, rows := make([]Node, len(originals)), make(map[int64]int, len(originals))
	for row, original := range originals {
		if g.Describe != nil {
			nodes[row] = g.Describe(original)
		}
		nodes[row].ID, rows[original.ID()] = cmp.Or(nodes[row].ID, strconv.FormatInt(original.ID(), 10)), row
	}
	return fromNodes(g.Name, nodes, func(r *roster) error {
		_, r.undirected = g.Graph.(graph.Undirected)
		weighted, hasWeights := g.Graph.(graph.Weighted)
		for from, u := range originals {
			for _, v := range graph.NodesOf(g.Graph.From(u.ID())) {
				weight := 1.0
				if hasWeights {
					weight, _ = weighted.Weight(u.ID(), v.ID())
				}
				if to := rows[v.ID()]; !(weight >= 0) {
					return fmt.Errorf("the edge from %s to %s has the weight %v", r.ids[from], r.ids[to], weight)
				} else if !r.undirected || from <= to {
					r.edges = append(r.edges, graphs.Entry{Row: int32(from), Col: int32(to), Value: float32(weight)})
				}
			}
		}
		return nil
	})
}

func fromNodes(name string, nodes []Node, addEdges func(*roster) error) (data *graphs.Dataset, err error) {
	name = cmp.Or(name, "graph")
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	r := newRoster()
	r.open = len(nodes) == 0
	var values []float32
	for i, node := range nodes {
		if len(node.Features) != len(nodes[0].Features) {
			return nil, fmt.Errorf("node %d has %d features, and node 0 has %d", i, len(node.Features), len(nodes[0].Features))
		}
		if err := r.addNode(node.ID, node.Class, node.Split); err != nil {
			return nil, fmt.Errorf("node %d: %w", i, err)
		}
		values = append(values, node.Features...)
	}
	if len(values) > 0 {
		if r.features, err = graphs.DenseMatrix(len(nodes), len(nodes[0].Features), values); err != nil {
			return nil, fmt.Errorf("the features: %w", err)
		}
	}
	if err := addEdges(r); err != nil {
		return nil, err
	}
	d, err := r.finish()
	if err != nil {
		return nil, err
	}
	return d.finished(name, false)
}
