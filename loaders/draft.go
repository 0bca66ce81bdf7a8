package loaders

import (
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
)

// Limits on what a file may declare.
const (
	maxNodes   = 10_000_000
	maxColumns = 50_000_000
	maxClasses = 100_000
)

// A draft is a graph as a file gives it. Every format fills one in, and dataset does the rest.
type draft struct {
	ids []string
	// edges are as listed: from Row to Col, with the weight in Value.
	edges []graphs.Entry
	// undirected says that the format lists an edge once for both directions.
	undirected bool
	features   *graphs.Matrix
	// labels is nil if no node has one. classNames is nil if the classes are only numbered.
	labels     []int
	classNames []string
	// split has no name if the file gives none.
	split graphs.Split
	notes notes
}

// notes say what loading changed. Each continues the sentence "Loading …".
type notes []string

func (n *notes) count(count int, format string) {
	if count > 0 {
		*n = append(*n, fmt.Sprintf(format, count))
	}
}

func checkNodeCount(count int) error {
	if count < 1 || count > maxNodes {
		return fmt.Errorf("it has %d nodes, and the limits are 1 and %d", count, maxNodes)
	}
	return nil
}

// link adds an unweighted edge between two rows.
func (d *draft) link(from, to int) error {
	if min(from, to) < 0 || max(from, to) >= len(d.ids) {
		return fmt.Errorf("edge (%d, %d) names a node outside 0 to %d", from, to, len(d.ids)-1)
	}
	d.edges = append(d.edges, graphs.Entry{Row: int32(from), Col: int32(to), Value: 1})
	return nil
}

func (d *draft) dataset(name string) (*graphs.Dataset, error) {
	if err := checkNodeCount(len(d.ids)); err != nil {
		return nil, err
	}
	g, err := d.graph()
	if err != nil {
		return nil, err
	}
	if d.labels == nil {
		d.labels = slices.Repeat([]int{graphs.Unlabelled}, len(d.ids))
	}
	if len(d.labels) != len(d.ids) {
		return nil, fmt.Errorf("there are %d labels, not one for each of the %d nodes", len(d.labels), len(d.ids))
	}
	classes := max(slices.Max(d.labels), len(d.classNames)-1) + 1
	if classes > maxClasses || classes < 0 {
		return nil, fmt.Errorf("label %d is over the limit of %d classes", classes-1, maxClasses)
	}
	if d.classNames == nil {
		d.classNames = numbered(classes)
	}
	data := &graphs.Dataset{Name: name, Graph: g, Labels: d.labels, ClassNames: d.classNames, NodeIDs: d.ids, Split: d.split, Notes: d.notes}
	return data, data.Validate()
}

// graph returns min(A+Aᵀ, 1) without its diagonal, and notes what that changed.
func (d *draft) graph() (*graphs.Graph, error) {
	listed := len(d.edges)
	d.edges = slices.DeleteFunc(d.edges, func(e graphs.Entry) bool { return e.Value == 0 })
	var loops, weighted, oneWay int
	for i, e := range d.edges {
		if e.Value < 0 {
			return nil, fmt.Errorf("edge (%d, %d) has the negative weight %v", e.Row, e.Col, e.Value)
		}
		if e.Value != 1 && e.Row != e.Col {
			weighted++
		}
		if d.undirected && e.Row > e.Col {
			d.edges[i].Row, d.edges[i].Col = e.Col, e.Row
		}
		d.edges[i].Value = 1
	}
	adjacency, err := graphs.NewMatrix(len(d.ids), len(d.ids), d.edges)
	if err != nil {
		return nil, err
	}
	edges := make([]graphs.Edge, 0, adjacency.NonZeros())
	for e := range adjacency.All() {
		edges = append(edges, graphs.Edge{U: e.Row, V: e.Col})
		if e.Row == e.Col {
			loops++
		} else if !d.undirected && adjacency.At(int(e.Col), int(e.Row)) == 0 {
			oneWay++
		}
	}
	d.notes.count(listed-len(d.edges), "dropped %d edges of weight 0")
	d.notes.count(len(d.edges)-len(edges), "merged %d repeated edges")
	d.notes.count(oneWay, "made %d one-way edges undirected")
	d.notes.count(weighted, "set the weight of %d weighted edges to 1")
	d.notes.count(loops, "dropped %d self-loops")
	return graphs.New(len(d.ids), edges, d.features)
}

// draftOf starts from an adjacency matrix, whose rows are the ids.
func draftOf(adjacency *graphs.Matrix) (*draft, error) {
	if adjacency.Rows() != adjacency.Cols() {
		return nil, fmt.Errorf("the adjacency matrix is %d×%d, not square", adjacency.Rows(), adjacency.Cols())
	}
	if err := checkNodeCount(adjacency.Rows()); err != nil {
		return nil, err
	}
	return &draft{ids: numbered(adjacency.Rows()), edges: adjacency.Entries()}, nil
}

// undirected returns the graph of an adjacency matrix.
func undirected(adjacency *graphs.Matrix) (*graphs.Graph, error) {
	d, err := draftOf(adjacency)
	if err != nil {
		return nil, err
	}
	return d.graph()
}

// induced keeps some nodes, given in ascending order, with their places in the split.
func induced(d *graphs.Dataset, nodes []int, what string) *graphs.Dataset {
	if len(nodes) == d.Graph.NumNodes() {
		return d
	}
	kept := &graphs.Dataset{Name: d.Name, Generated: d.Generated, Graph: d.Graph.Subgraph(nodes), ClassNames: d.ClassNames}
	for _, node := range nodes {
		kept.Labels, kept.NodeIDs = append(kept.Labels, d.Labels[node]), append(kept.NodeIDs, d.NodeIDs[node])
	}
	renumber := func(set []int) (renumbered []int) {
		for _, node := range set {
			if row, found := slices.BinarySearch(nodes, node); found {
				renumbered = append(renumbered, row)
			}
		}
		return renumbered
	}
	kept.Split = graphs.Split{Name: d.Split.Name, Train: renumber(d.Split.Train), Validation: renumber(d.Split.Validation), Test: renumber(d.Split.Test)}
	kept.Notes = append(slices.Clip(d.Notes), fmt.Sprintf("kept %s, dropping %d nodes and %d edges",
		what, d.Graph.NumNodes()-len(nodes), d.Graph.NumEdges()-kept.Graph.NumEdges()))
	return kept
}

// largestComponent keeps the largest connected component, in the original order of its nodes.
func largestComponent(d *graphs.Dataset) *graphs.Dataset {
	return induced(d, d.Graph.LargestComponent(), "the largest component")
}
