package attacks

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// A linearTarget gives one node's logits under Â²XW after any single flip, exactly and in O(classes).
// With Ã = A+I, s = D^-½ and Z = XW, the logits of node u are s_u·total, where
//
//	total = Σₖ Ã_uk·sₖ²·Yₖ  and  Yₖ = Σⱼ Ãₖⱼ·sⱼ·Zⱼ.
type linearTarget struct {
	graph   *graphs.Graph
	node    int32
	label   int
	w, z, y *mat.Dense
	total   []float64
	// paths[x] = Σₖ Ã_uk·sₖ²·Ãₖₓ is the weight of sₓZₓ in the total.
	paths   []float64
	scratch [2][]float64
}

func weightProduct(w1, w2 gnn.Tensor) *mat.Dense {
	wide := func(t gnn.Tensor) *mat.Dense {
		m := mat.NewDense(t.Rows, t.Cols, nil)
		m.Apply(func(i, j int, _ float64) float64 { return float64(t.Row(i)[j]) }, m)
		return m
	}
	var w mat.Dense
	w.Mul(wide(w1), wide(w2))
	return &w
}

func newLinearTarget(g *graphs.Graph, w *mat.Dense, node, label int) *linearTarget {
	n, classes := g.NumNodes(), w.RawMatrix().Cols
	t := &linearTarget{
		graph: g, node: int32(node), label: label, w: w, z: mat.NewDense(n, classes, nil), y: mat.NewDense(n, classes, nil),
		total: make([]float64, classes), paths: make([]float64, n), scratch: [2][]float64{make([]float64, classes), make([]float64, classes)},
	}
	for e := range g.Features().All() {
		floats.AddScaled(t.z.RawRowView(int(e.Row)), float64(e.Value), w.RawRowView(int(e.Col)))
	}
	for k := range int32(n) {
		for j := range closedNeighbours(g, k) {
			floats.AddScaled(t.y.RawRowView(int(k)), t.scale(j, 0), t.z.RawRowView(int(j)))
		}
	}
	for k := range closedNeighbours(g, t.node) {
		weight := t.scale(k, 0) * t.scale(k, 0)
		floats.AddScaled(t.total, weight, t.y.RawRowView(int(k)))
		for x := range closedNeighbours(g, k) {
			t.paths[x] += weight
		}
	}
	return t
}

// scale returns s for a node whose degree has changed by the amount.
func (t *linearTarget) scale(node int32, change float64) float64 {
	return 1 / math.Sqrt(float64(t.graph.Degree(int(node))+1)+change)
}

// looped returns Ãᵢⱼ.
func (t *linearTarget) looped(i, j int32) float64 {
	if i == j {
		return 1
	}
	return float64(t.graph.Adjacency().At(int(i), int(j)))
}

// marginAfter returns the target's margin with the pair (a, b) flipped.
func (t *linearTarget) marginAfter(a, b int32) float64 {
	wasEdge := t.looped(a, b)
	change, outerScale := 1-2*wasEdge, t.scale(t.node, 0)
	total, y := t.scratch[0], t.scratch[1]
	copy(total, t.total)
	for _, ends := range [2][2]int32{{a, b}, {b, a}} {
		k, other := ends[0], ends[1]
		before, after, zk, zOther := t.scale(k, 0), t.scale(k, change), t.z.RawRowView(int(k)), t.z.RawRowView(int(other))
		// The new sₖ reaches the total along all the old paths.
		floats.AddScaled(total, t.paths[k]*(after-before), zk)

		// Then k's own summand is taken out, and put back with its new weight and neighbour.
		wasLinked := t.looped(t.node, k)
		isLinked := wasLinked
		if other == t.node {
			isLinked += change
		}
		floats.AddScaledTo(y, t.y.RawRowView(int(k)), after-before, zk)
		floats.AddScaled(y, wasEdge*(t.scale(other, change)-t.scale(other, 0)), zOther)
		floats.AddScaled(total, isLinked*after*after-wasLinked*before*before, y)
		floats.AddScaled(total, isLinked*after*after*change*t.scale(other, change), zOther)
		if k == t.node {
			outerScale = after
		}
	}
	return outerScale * marginOf(total, t.label)
}

// marginAfterFeature returns the target's margin with the entry added to the features.
func (t *linearTarget) marginAfterFeature(e graphs.Entry) float64 {
	total := floats.AddScaledTo(t.scratch[0], t.total, t.paths[e.Row]*t.scale(e.Row, 0)*float64(e.Value), t.w.RawRowView(int(e.Col)))
	return t.scale(t.node, 0) * marginOf(total, t.label)
}
