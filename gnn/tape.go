package gnn

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
)

// A tape records what a model's Forward describes, each term after those that it reads.
type tape struct {
	graph   *graphs.Graph
	classes int
	// trainingNodes is empty unless the tape is for training.
	trainingNodes []int
	// share is the share of the nodes whose logits are wanted. It decides the cheaper order of products.
	share float64

	terms    []*term
	known    map[termKey]*term
	matrices []*graphs.Matrix
	params   []*param
	changes  []*changeList
	training Training
	// uses are the products with the adjacency, from which edge gradients follow.
	uses []*product
	// transformed are the host's functions of the adjacency, which add to them.
	transformed []Neighbours
	// sawEdges and sawFeatures say that Forward read those on the host, where changes do not reach.
	sawEdges, sawFeatures bool
	// ranked says that a mask depends on the edges, so that changes outdate it.
	ranked bool
	// signedDegrees are the row sums of an operator with a low-rank term, if one was normalised.
	signedDegrees Value
	edgesKept     *float64
	adversary     *adversary
	teaching      *teaching
}

// A term is one step of the description: a size×width matrix for each replica.
type term struct {
	tape        *tape
	key         termKey
	size, width int
	inputs      []*term
	// reads returns the rows of each input that the given rows depend on. Nil means the same rows.
	reads func(rows []int32) [][]int32
	// build returns those rows as [rows, replicas, width], with 1 for replicas if all share the value.
	build func(b *builder, rows []int32) *graph.Node
	// whole terms are always built with all their rows.
	whole bool
	// watched is set if Value.Gradient differentiates with respect to the term.
	watched bool
	// sparse is set if the term is a sparse matrix, which products use without ever building it.
	sparse *Operator
}

// A termKey says when two terms are the same. That is how training and validation share their first
// layer, and two views share X·W. An empty op matches nothing.
type termKey struct {
	op     string
	a, b   *term
	matrix *graphs.Matrix
}

func newTape(g *graphs.Graph, classes, wanted int) *tape {
	return &tape{graph: g, classes: classes, share: float64(wanted) / float64(g.NumNodes()), known: map[termKey]*term{}}
}

func (t *tape) record(key termKey, made term) *term {
	if earlier, found := t.known[key]; found {
		return earlier
	}
	made.tape, made.key = t, key
	t.terms = append(t.terms, &made)
	if key.op != "" {
		t.known[key] = &made
	}
	return &made
}

// intern returns the first matrix seen with this content, so that equal matrices have equal keys.
func (t *tape) intern(m *graphs.Matrix) *graphs.Matrix {
	if i := slices.IndexFunc(t.matrices, m.Equal); i >= 0 {
		return t.matrices[i]
	}
	t.matrices = append(t.matrices, m)
	return m
}

// features returns the graph's features, kept sparse.
func (t *tape) features() Value { return t.operator(t.graph.Features()).asValue() }

// adjacency returns the graph's adjacency, marked so that products with it are recorded.
func (t *tape) adjacency() Operator {
	a := t.operator(t.graph.Adjacency())
	a.fromAdjacency = true
	return a
}

// forward runs a model, and checks that it returns logits.
func (t *tape) forward(model Model, p *Pass, x Value, a Operator) Value {
	logits := model.Forward(p, x, a)
	if logits.term == nil || logits.Rows() != t.graph.NumNodes() || logits.Width() != t.classes {
		failf("Forward must return %d×%d logits (nodes × Pass.Classes), not %s", t.graph.NumNodes(), t.classes, logits)
	}
	return logits
}

// A request asks for some rows of a term.
type request struct {
	term *term
	rows []int32
}

// plan returns, for each term that the requests depend on, the rows to compute in ascending order.
func (t *tape) plan(requests []request) map[*term][]int32 {
	wanted := map[*term][]bool{}
	want := func(of *term, rows []int32) {
		if wanted[of] == nil {
			wanted[of] = slices.Repeat([]bool{of.whole}, of.size)
		}
		for _, row := range rows {
			wanted[of][row] = true
		}
	}
	for _, r := range requests {
		want(r.term, r.rows)
	}
	planned := map[*term][]int32{}
	for _, current := range slices.Backward(t.terms) {
		if wanted[current] == nil {
			continue
		}
		var rows []int32
		for row, isWanted := range wanted[current] {
			if isWanted {
				rows = append(rows, int32(row))
			}
		}
		if len(rows) == 0 {
			rows = []int32{0} // Backends refuse empty tensors.
		}
		planned[current] = rows
		reads := slices.Repeat([][]int32{rows}, len(current.inputs))
		if current.reads != nil {
			reads = current.reads(rows)
		}
		for i, input := range current.inputs {
			if input.size == 1 {
				reads[i] = nil
			}
			want(input, reads[i])
		}
	}
	return planned
}

func allRows(size int) []int32 {
	rows := make([]int32, size)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func int32s(list []int) []int32 {
	converted := make([]int32, len(list))
	for i, v := range list {
		converted[i] = int32(v)
	}
	return converted
}

// failf stops Forward with an error, which the exported call that ran it returns.
func failf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// catch turns a panic, GoMLX's way to report a mistake in a computation, into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = cause
	default:
		*err = fmt.Errorf("%v", cause)
	}
}
