package gnn

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
)

// An Operator is a sparse matrix that moves values along edges: row i of a.Mul(x) is Σⱼ aᵢⱼ·xⱼ.
// Its methods return a new operator. In full it is
//
//	diag(left) · ((fixed + changes) ∘ factors + U·Vᵀ) · diag(right)
//
// where the changes may differ at each step and for each seed, and may fall on pairs that are not
// edges. A model that only uses these methods can be attacked through its edge gradient.
type Operator struct {
	tape    *tape
	fixed   *graphs.Matrix
	changes *changeList
	factors []factor
	// weights, if set, has a row for each fixed entry, and multiplies it.
	weights     Value
	lowRank     [2]Value
	left, right Value
	transposed  bool

	// fromAdjacency is set if the entries follow the graph's edges: as A ∘ mask, plus a constant.
	fromAdjacency bool
	mask          *mask
	// verbatim makes WithLoops and Normalised do nothing.
	verbatim   bool
	loops      float64
	normalised bool
}

// A mask is a chain of functions whose product multiplies each entry. Operators that share one share its address.
type mask struct {
	fn      PairFunc
	earlier *mask
}

func (m *mask) at(i, j int) float64 {
	product := 1.0
	for ; m != nil && product != 0; m = m.earlier {
		product *= m.fn(i, j)
	}
	return product
}

// A PairFunc gives a number for the entry in row i and column j. An attack may call it from several cores at once.
type PairFunc func(i, j int) float64

// A factor multiplies entry (i, j) by fn(row i of targets, row j of sources).
type factor struct {
	targets, sources Value
	fn               rowFunc
}

func (t *tape) operator(m *graphs.Matrix) Operator { return Operator{tape: t, fixed: t.intern(m)} }

// Operator returns a matrix of your own as an operator. It is a constant: attacks do not see through it.
func (p *Pass) Operator(m *graphs.Matrix) Operator { return p.tape.operator(m) }

// Matrix returns the entries that are known before the model runs.
// As with Pass.Graph, what is computed from them is a constant.
func (a Operator) Matrix() *graphs.Matrix {
	a.requirePlain("Matrix")
	a.tape.sawEdges = true
	return a.fixed
}

// Replaced returns the operator with m for those entries. Changes are still added to it, so an attack
// sees the replacement as frozen.
func (a Operator) Replaced(m *graphs.Matrix) Operator {
	a.requirePlain("Replaced")
	a.fixed = a.tape.intern(m)
	return a
}

// Recipe says what has been done to the operator: the weight of the loops added, and whether it was normalised.
func (a Operator) Recipe() (loops float64, normalised bool) { return a.loops, a.normalised }

// Verbatim returns an operator that ignores WithLoops and Normalised, for a defence whose weights
// replace those that its base model would compute.
func (a Operator) Verbatim() Operator {
	a.verbatim = true
	return a
}

// WithLoops returns a + weight·I.
func (a Operator) WithLoops(weight float64) Operator {
	if a.verbatim {
		return a
	}
	a.loops += weight
	return a.Plus(graphs.Diagonal(a.fixed.Rows(), float32(weight)))
}

// Plus returns a + m, for entries of your own that no attack on the edges can change.
func (a Operator) Plus(m *graphs.Matrix) Operator {
	sparsePart := a
	sparsePart.lowRank = [2]Value{}
	sparsePart.requirePlain("adding loops or entries")
	sum, err := a.fixed.Plus(m.Entries())
	must(err)
	a.fixed = a.tape.intern(sum)
	return a
}

// Degrees returns the row sums, as a value of one column.
func (a Operator) Degrees() Value {
	if !a.isConstant() {
		return a.Mul(a.tape.ones(a.cols()))
	}
	return a.tape.constant(termKey{op: "degrees", matrix: a.fixed}, a.fixed.Rows(), 1, func(row int, dst []float32) {
		_, values := a.fixed.Row(row)
		for _, v := range values {
			dst[0] += v
		}
	})
}

// Normalised returns D^-½·a·D^-½, with D the row sums. A row whose sum is not positive becomes zero.
func (a Operator) Normalised() Operator {
	if a.verbatim {
		return a
	}
	degrees := a.Degrees()
	if a.lowRank[0].term != nil {
		a.tape.signedDegrees = degrees
	}
	scale := degrees.InverseRoot()
	a.normalised = true
	return a.Scaled(scale, scale)
}

// Scaled returns diag(left)·a·diag(right), for values of one column. An empty Value leaves its side alone.
func (a Operator) Scaled(left, right Value) Operator {
	a.left, a.right = times(a.left, left), times(a.right, right)
	return a
}

// Reweighted multiplies each entry (i, j) by fn(row i of targets, row j of sources), which is
// differentiable. As in Value.Map, fn treats each row on its own; it returns one column.
func (a Operator) Reweighted(targets, sources Value, fn func(target, source *graph.Node) *graph.Node) Operator {
	if a.lowRank[0].term != nil {
		failf("Reweighted must come before PlusLowRank")
	}
	if targets.Rows() != a.rows() || sources.Rows() != a.cols() {
		failf("Reweighted needs values of %d and %d rows, not %s and %s", a.rows(), a.cols(), targets, sources)
	}
	f := factor{targets, sources, func(x []*graph.Node) *graph.Node { return fn(x[0], x[1]) }}
	if a.transposed {
		f = factor{sources, targets, func(x []*graph.Node) *graph.Node { return fn(x[1], x[0]) }}
	}
	if width := f.fn.outputWidth(f.targets, f.sources); width != 1 {
		failf("Reweighted's function must return one column, not %d", width)
	}
	a.factors = append(slices.Clip(a.factors), f)
	if a.fixed.NonZeros() > 0 {
		var rows, cols []int32
		for e := range a.fixed.All() {
			rows, cols = append(rows, e.Row), append(cols, e.Col)
		}
		a.weights = a.weightsTimes(rowwise("", 1, f.fn.overReplicas, f.targets.pick(rows), f.sources.pick(cols)))
	}
	return a
}

// PlusLowRank returns a + u·vᵀ, without ever forming that matrix.
func (a Operator) PlusLowRank(u, v Value) Operator {
	if a.lowRank[0].term != nil || a.left.term != nil || a.right.term != nil {
		failf("PlusLowRank may be used once, and before any scaling")
	}
	a.lowRank = [2]Value{u, v}
	return a
}

// Transposed returns aᵀ.
func (a Operator) Transposed() Operator {
	a.transposed = !a.transposed
	a.left, a.right = a.right, a.left
	a.lowRank[0], a.lowRank[1] = a.lowRank[1], a.lowRank[0]
	return a
}

// Mul returns a·x.
func (a Operator) Mul(x Value) Value {
	if x.Rows() != a.cols() {
		failf("an operator of %d columns cannot multiply a value of %s", a.cols(), x)
	}
	x = times(x, a.right)
	y := a.sparseProduct(x)
	if u, v := a.lowRank[0], a.lowRank[1]; u.term != nil {
		y = y.Add(u.MatMul(v.Transposed().MatMul(x)))
	}
	return times(y, a.left)
}

// times multiplies two values, either of which may be empty.
func times(v, w Value) Value {
	switch {
	case v.term == nil:
		return w
	case w.term == nil:
		return v
	}
	return v.Mul(w)
}

func (a Operator) weightsTimes(w Value) Value { return times(a.weights, w) }

func (a Operator) rows() int { return a.Transposed().cols() }

func (a Operator) cols() int {
	if a.transposed {
		return a.fixed.Rows()
	}
	return a.fixed.Cols()
}

// isPlain reports whether the operator is just its fixed entries and changes.
func (a Operator) isPlain() bool {
	return a.factors == nil && !a.transposed && a.weights == Value{} && a.left == Value{} && a.right == Value{} && a.lowRank == [2]Value{}
}

func (a Operator) isConstant() bool { return a.isPlain() && a.changes == nil }

func (a Operator) requirePlain(method string) {
	if !a.isPlain() {
		failf("%w: %s must come before Normalised, Scaled, Reweighted, PlusLowRank, Transposed and Dropout, so try the defences in another order", ErrNotApplicable, method)
	}
}
