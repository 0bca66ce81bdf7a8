package gnn

import (
	"github.com/gomlx/go-xla/compute/xla"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// A Transform is a function of a whole matrix that is computed on the host, such as a diffusion.
type Transform interface {
	Apply(m *graphs.Matrix) *graphs.Matrix
	// Pullback turns a loss's gradient for the entries of Apply(m) into its gradient for every entry of m.
	Pullback(m, adjoint *graphs.Matrix) Tensor
}

// MaxDenseNodes is the largest graph on which a Transform has an edge gradient, which is an n×n array.
const MaxDenseNodes = 10_000

// Neighbours give each node up to k weighted sources, to be combined by any function.
type Neighbours struct {
	of        Operator
	transform Transform
	k         int
	// fixed is the transformed matrix, unless the operator has changes. Then slots has its entries at each step.
	fixed *graphs.Matrix
	slots *changeList
	// weights has k columns.
	weights Value
}

// Neighbours returns the rows of the transformed operator, which must have at most k entries each.
// Where the edges change, as under attack, the transform is applied anew at each step.
func (a Operator) Neighbours(k int, transform Transform) Neighbours {
	a.requirePlain("Neighbours")
	n := Neighbours{of: a, transform: transform, k: min(k, a.cols())}
	if a.changes == nil {
		n.fixed = a.tape.intern(transform.Apply(a.fixed))
		n.weights = a.tape.constant(termKey{}, a.rows(), n.k, func(row int, dst []float32) {
			_, values := n.fixed.Row(row)
			copy(dst, values)
		})
		return n
	}
	n.slots = a.tape.derive(func(r *replica) []graphs.Entry {
		return slotsOf(transform.Apply(n.source(r)), allRows(a.rows()), n.k)
	})
	n.weights = Value{a.tape.record(termKey{}, term{size: a.rows(), width: n.k, whole: true, build: func(b *builder, rows []int32) *graph.Node {
		return slotInput(b, n, rows, func(e graphs.Entry) float32 { return e.Value })
	}})}
	if a.fromAdjacency {
		a.tape.transformed = append(a.tape.transformed, n)
	}
	return n
}

// source returns the operator with one replica's changes made.
func (n Neighbours) source(r *replica) *graphs.Matrix {
	changed, err := n.of.fixed.Plus(r.changes[n.of.changes])
	must(err)
	return changed
}

// slotsOf lists k entries for each of the rows. A short row is padded by its first column, at weight zero.
func slotsOf(m *graphs.Matrix, rows []int32, k int) (slots []graphs.Entry) {
	for _, row := range rows {
		cols, values := m.Row(int(row))
		if len(cols) > k {
			failf("the transform gave a row %d entries, and Neighbours was told of at most %d", len(cols), k)
		}
		padding := graphs.Entry{Row: row, Col: row}
		for i, col := range cols {
			slots, padding.Col = append(slots, graphs.Entry{Row: row, Col: col, Value: values[i]}), cols[0]
		}
		for range k - len(cols) {
			slots = append(slots, padding)
		}
	}
	return slots
}

// slotInput adds one field of the rows' slots, as [rows, replicas, k].
func slotInput[T int32 | float32](b *builder, n Neighbours, rows []int32, field func(graphs.Entry) T) *graph.Node {
	return hostInput(b, func(dst []T) {
		for i, row := range rows {
			for r, replica := range b.batch {
				for s, slot := range replica.changes[n.slots][int(row)*n.k:][:n.k] {
					dst[(i*b.replicas+r)*n.k+s] = field(slot)
				}
			}
		}
	}, len(rows), b.replicas, n.k)
}

// An Aggregation takes the rows that may be sources, as [rows, width], and returns a function for any batch
// of nodes. That gets their sources as [k, nodes, 1] indices, as graph.Gather takes them, and their weights
// as [k, nodes], which are zero for padding. It returns [nodes, width].
type Aggregation func(x *graph.Node) func(sources, weights *graph.Node) *graph.Node

// aggregateFloats bounds the values that one batch gathers.
const aggregateFloats = 1 << 17

// Aggregate combines each node's sources among the rows of x. Calls with the same name, neighbours and
// value must have the same aggregation, and are computed once.
func (n Neighbours) Aggregate(name string, x Value, aggregation Aggregation) Value {
	var key termKey
	reads := func([]int32) []int32 { return allRows(x.Rows()) }
	if n.fixed != nil {
		key = termKey{op: "aggregate " + name, a: x.term, matrix: n.fixed}
		reads = func(rows []int32) (cols []int32) {
			for _, slot := range slotsOf(n.fixed, rows, n.k) {
				cols = append(cols, slot.Col)
			}
			return cols
		}
	}
	return Value{n.of.tape.record(key, term{
		size: n.of.rows(), width: x.Width(), inputs: []*term{x.term, n.weights.term},
		reads: func(rows []int32) [][]int32 { return [][]int32{reads(rows), rows} },
		build: func(b *builder, rows []int32) *graph.Node {
			values, places := b.locate(x.term, reads(rows))
			var sources *graph.Node
			if n.fixed != nil {
				sources = sparse.Constant(b.graph, places, len(rows), 1, n.k)
			} else {
				sources = slotInput(b, n, rows, func(e graphs.Entry) int32 { return e.Col })
			}
			return aggregateReplicas(values, sources, b.rows(n.weights.term, rows), aggregation)
		},
	})}
}

func aggregateReplicas(values, sources, weights *graph.Node, aggregation Aggregation) *graph.Node {
	rows, k, width := sources.Shape().Dim(0), sources.Shape().Dim(2), values.Shape().Dim(2)
	size := rows
	if values.Graph().Backend().Name() != xla.BackendName { // XLA tiles by itself.
		size = max(1, aggregateFloats/(k*width), rows/96)
	}
	eachValues, eachSources, eachWeights := splitReplicas(values), splitReplicas(sources), splitReplicas(weights)
	replicas := make([]*graph.Node, max(len(eachValues), len(eachSources)))
	for r := range replicas {
		combine := aggregation(eachValues[r%len(eachValues)])
		var parts []*graph.Node
		for from := 0; from < rows; from += size {
			batch := func(each []*graph.Node) *graph.Node {
				return graph.Transpose(graph.SliceAxis(each[r%len(each)], 0, graph.AxisRange(from, min(rows, from+size))), 0, 1)
			}
			parts = append(parts, combine(graph.InsertAxes(batch(eachSources), -1), batch(eachWeights)))
		}
		replicas[r] = graph.Concatenate(parts, 0)
	}
	return graph.Stack(replicas, 1)
}

// A denseUse is a Transform of the adjacency in a probe, with its share of the latest edge gradient.
type denseUse struct {
	Neighbours
	gradient Tensor
}

func denseUses(p *program) (uses []*denseUse) {
	for _, n := range p.tape.transformed {
		if p.planned[n.weights.term] == nil {
			continue
		}
		if n.of.rows() > MaxDenseNodes {
			failf("%w: the model's edge gradient is an n×n array, which is kept to graphs of %d nodes; attack a surrogate", ErrNotApplicable, MaxDenseNodes)
		}
		uses = append(uses, &denseUse{Neighbours: n})
	}
	return uses
}

// pullBack takes the gradient for the weights.
func (u *denseUse) pullBack(r *replica, slopes []float32) {
	var entries []graphs.Entry
	for s, slot := range r.changes[u.slots] {
		if slot.Value != 0 {
			entries = append(entries, graphs.Entry{Row: slot.Row, Col: slot.Col, Value: slopes[s]})
		}
	}
	adjoint, err := graphs.NewMatrix(u.of.rows(), u.of.cols(), entries)
	must(err)
	u.gradient = u.transform.Pullback(u.source(r), adjoint)
}

func (u *denseUse) at(i, j int) float32 {
	return u.gradient.Row(i)[j]*float32(u.of.mask.at(i, j)) + u.gradient.Row(j)[i]*float32(u.of.mask.at(j, i))
}
