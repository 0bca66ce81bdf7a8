package gnn

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// denseShare is the share of non-zeros above which a dense product beats gathering them.
const denseShare = 0.125

func isDense(m *graphs.Matrix) bool {
	return float64(m.NonZeros()) > denseShare*float64(m.Rows())*float64(m.Cols())
}

// A product records output = ((fixed + changes) ∘ factors)·input. It is linear in the entries.
type product struct {
	operator      Operator
	input, output *term
}

// sparseProduct multiplies by the sparse part of the operator, without its scaling.
func (a Operator) sparseProduct(x Value) Value {
	if a.changes == nil {
		return a.fixedProduct(x)
	}
	var y Value
	if a.isPlain() && x == a.tape.ones(a.cols()) {
		y = a.changedDegrees(x)
	} else {
		y = a.addChanges(a.fixedProduct(x), x)
	}
	if a.fromAdjacency {
		a.tape.uses = append(a.tape.uses, &product{a, x.term, y.term})
	}
	return y
}

// changedDegrees returns (fixed + changes)·ones. The host adds those up faster than it could lay them out.
func (a Operator) changedDegrees(ones Value) Value {
	return Value{a.tape.record(termKey{}, term{
		size: a.rows(), width: 1, inputs: []*term{ones.term}, whole: true,
		reads: func([]int32) [][]int32 { return [][]int32{allRows(a.cols())} },
		build: func(b *builder, _ []int32) *graph.Node {
			fixed := make([]float32, a.rows()*b.replicas)
			for e := range a.fixed.All() {
				for r := range b.replicas {
					fixed[int(e.Row)*b.replicas+r] += e.Value
				}
			}
			return hostInput(b, func(dst []float32) {
				copy(dst, fixed)
				for r, replica := range b.batch {
					for _, e := range replica.changes[a.changes] {
						dst[int(e.Row)*b.replicas+r] += e.Value
					}
				}
			}, a.rows(), b.replicas, 1)
		},
	})}
}

func (a Operator) fixedProduct(x Value) Value {
	m := a.fixed
	if !a.fromAdjacency && !a.transposed && a.weights.term == nil && isDense(m) {
		return a.tape.dense(m).MatMul(x)
	}
	inputs := []*term{x.term}
	if a.weights.term != nil {
		inputs = append(inputs, a.weights.term)
	}
	var self *term
	self = a.tape.record(termKey{fmt.Sprint("product ", a.transposed), x.term, a.weights.term, m}, term{
		size: a.rows(), width: x.Width(), inputs: inputs,
		reads: func(rows []int32) [][]int32 {
			part := a.part(rows)
			return [][]int32{part.cols, part.entries}
		},
		build: func(b *builder, rows []int32) *graph.Node {
			part := a.part(rows)
			var weights *graph.Node
			if a.weights.term != nil && len(part.entries) > 0 {
				weights = b.rows(a.weights.term, part.entries)
			}
			source, places := b.locate(x.term, part.cols)
			pattern := sparse.NewPattern(len(rows), source.Shape().Dim(0), part.rows, places, part.values)
			if live := b.differentiated[self]; live != nil && weights == nil {
				place := placesOf(live, self.size)
				pattern.LimitGradient(func(row int32) bool { return place[rows[row]] >= 0 })
			}
			return sparse.Product(pattern, weights, source)
		},
	})
	return Value{self}
}

// A part lists the fixed entries in some rows: the row's place among those, the column, the entry's index and its value.
type part struct {
	rows, cols, entries []int32
	values              []float32
}

func (a Operator) part(rows []int32) (p part) {
	place, index := placesOf(rows, a.rows()), int32(-1)
	if expected := len(rows) * (a.fixed.NonZeros()/a.rows() + 1); expected > 0 {
		p = part{make([]int32, 0, expected), make([]int32, 0, expected), make([]int32, 0, expected), make([]float32, 0, expected)}
	}
	for e := range a.fixed.All() {
		index++
		if e = a.oriented(e); place[e.Row] < 0 {
			continue
		}
		// A 2, as on GIN's diagonal, is listed as two 1s, which spares a multiplication of every entry.
		copies := 1
		if e.Value == 2 {
			copies, e.Value = 2, 1
		}
		for range copies {
			p.rows, p.cols = append(p.rows, place[e.Row]), append(p.cols, e.Col)
			p.entries, p.values = append(p.entries, index), append(p.values, e.Value)
		}
	}
	return p
}

func (a Operator) oriented(e graphs.Entry) graphs.Entry {
	if a.transposed {
		e.Row, e.Col = e.Col, e.Row
	}
	return e
}

// placesOf inverts a list of distinct rows, with −1 for those not in it.
func placesOf(rows []int32, size int) []int32 {
	places := slices.Repeat([]int32{-1}, size)
	for place, row := range rows {
		places[row] = int32(place)
	}
	return places
}

// addChanges returns y + (changes ∘ factors)·x. Any column may turn up, so it reads all of x.
func (a Operator) addChanges(y, x Value) Value {
	inputs := []*term{y.term, x.term}
	for _, f := range a.factors {
		inputs = append(inputs, f.targets.term, f.sources.term)
	}
	return Value{a.tape.record(termKey{}, term{
		size: y.Rows(), width: y.Width(), inputs: inputs,
		reads: func(rows []int32) [][]int32 {
			reads := [][]int32{rows}
			for _, input := range inputs[1:] {
				reads = append(reads, allRows(input.size))
			}
			return reads
		},
		build: func(b *builder, rows []int32) *graph.Node {
			source := b.flat(b.node(x.term))
			var weights []func(place, col *graph.Node) *graph.Node
			for _, f := range a.factors {
				targets, sources := b.flat(b.node(f.targets.term)), b.flat(b.node(f.sources.term))
				weights = append(weights, func(place, col *graph.Node) *graph.Node {
					row := graph.Gather(b.flatRows(rows), place)
					if a.transposed {
						row, col = col, row
					}
					return graph.Reshape(f.fn([]*graph.Node{graph.Gather(targets, row), graph.Gather(sources, col)}), -1, 1)
				})
			}
			sum := b.entryList(a, rows).AddProduct(b, b.flat(b.rows(y.term, rows)), source, weights...)
			return graph.Reshape(sum, len(rows), b.replicas, y.Width())
		},
	})}
}

// dense records a matrix with its zeros.
func (t *tape) dense(m *graphs.Matrix) Value {
	return t.constant(termKey{op: "dense", matrix: m}, m.Rows(), m.Cols(), func(row int, dst []float32) {
		cols, values := m.Row(row)
		for k, col := range cols {
			dst[col] = values[k]
		}
	})
}

// asValue returns the operator as a Value that MatMul keeps sparse, and anything else makes dense.
func (a Operator) asValue() Value {
	var key termKey
	var filled Value
	if a.isConstant() {
		key, filled = termKey{op: "sparse", matrix: a.fixed}, a.tape.dense(a.fixed)
	} else {
		filled = a.Mul(a.tape.dense(a.tape.intern(graphs.Diagonal(a.cols(), 1))))
	}
	return Value{a.tape.record(key, term{
		size: a.rows(), width: a.cols(), inputs: []*term{filled.term}, sparse: &a,
		build: func(b *builder, rows []int32) *graph.Node { return b.rows(filled.term, rows) },
	})}
}
