package attacks

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// A pairGradient holds M = ∂L/∂Â as left·rightᵀ + Σₖ Eₖ·Qₖ. There Q₀ = P and Q₁ = PÂ, and the sparse
// E₀ = Â_Tᵀ and E₁ = I_T spread their rows over the nodes. With s = D^-½, the gradient for a pair is
//
//	sᵢsⱼ(Mᵢⱼ + Mⱼᵢ) − cᵢ − cⱼ,  where cᵢ = ½sᵢ²·Σⱼ Âᵢⱼ(Mᵢⱼ + Mⱼᵢ)
//
// is the effect through node i's degree, and needs only the edges.
type pairGradient struct {
	meta  *metaGradient
	graph *graphs.Graph
	// factors holds left and right, on the backend.
	factors []*tensors.Tensor
	spread  []*graphs.Matrix
	s, c    []float32
	// onEdges holds sᵢsⱼMᵢⱼ for each entry of the adjacency.
	onEdges []float32
	// bounds[i] ≥ sᵢsⱼMᵢⱼ − cᵢ for every j. So no pair beats twice the larger of its nodes' bounds.
	bounds []float32
}

func newPairGradient(meta *metaGradient, g *graphs.Graph, scale []float32, factors []*tensors.Tensor) (*pairGradient, error) {
	n, train := g.NumNodes(), meta.target.Train.Nodes
	p := &pairGradient{meta: meta, graph: g, factors: factors, s: scale,
		c: make([]float32, n), bounds: make([]float32, n), onEdges: make([]float32, g.Adjacency().NonZeros())}
	var spread [2][]graphs.Entry
	for k, node := range train {
		for j := range closedNeighbours(g, int32(node)) {
			spread[0] = append(spread[0], graphs.Entry{Row: j, Col: int32(k), Value: scale[node] * scale[j]})
		}
		spread[1] = append(spread[1], graphs.Entry{Row: int32(node), Col: int32(k), Value: 1})
	}
	p.addLowRank()
	for k, qt := range meta.q {
		e, _ := graphs.NewMatrix(n, len(train), spread[k]) // The entries are in range and finite.
		p.spread = append(p.spread, e)
		tensors.MustConstFlatData(qt, func(values []float32) { p.addSpread(e, gnn.Tensor{Rows: n, Cols: len(train), Values: values}) })
	}
	for i := range p.c {
		p.c[i] *= scale[i] * scale[i] / 2
		if p.bounds[i] -= p.c[i]; math.IsNaN(float64(p.bounds[i])) || math.IsInf(float64(p.bounds[i]), 0) {
			free(factors)
			return nil, errors.New("the meta-gradient is not finite, because the inner training diverged: scale the features down")
		}
	}
	return p, nil
}

// addOnEdges adds one summand of M on the entries of A+I in row i.
func (p *pairGradient) addOnEdges(i int, m func(j int32) float32) {
	for k, j := range p.graph.Neighbours(i) {
		value := p.s[i] * p.s[j] * m(j)
		p.onEdges[p.graph.Adjacency().RowStart(i)+k] += value
		p.c[i] += value
		p.c[j] += value
	}
	p.c[i] += 2 * p.s[i] * p.s[i] * m(int32(i))
}

// addLowRank bounds left·rightᵀ by Cauchy–Schwarz.
func (p *pairGradient) addLowRank() {
	rank := p.factors[0].Shape().Dim(1)
	left, right := tensors.MustCopyFlatData[float32](p.factors[0]), tensors.MustCopyFlatData[float32](p.factors[1])
	row := func(values []float32, i int) blas32.Vector {
		return blas32.Vector{N: rank, Inc: 1, Data: values[i*rank : (i+1)*rank]}
	}
	length := func(v blas32.Vector) float32 { return float32(math.Sqrt(float64(blas32.Dot(v, v)))) }
	var longest float32
	for j, s := range p.s {
		longest = max(longest, s*length(row(right, j)))
	}
	for i, s := range p.s {
		p.bounds[i] += s * length(row(left, i)) * longest
		p.addOnEdges(i, func(j int32) float32 { return blas32.Dot(row(left, i), row(right, int(j))) })
	}
}

// addSpread bounds E·Q by the largest entry of each row of Q, since E is not negative.
func (p *pairGradient) addSpread(e *graphs.Matrix, qt gnn.Tensor) {
	largest := make([]float32, qt.Cols)
	for j, s := range p.s {
		for k, value := range qt.Row(j) {
			if value *= s; value > largest[k] {
				largest[k] = value
			}
		}
	}
	for entry := range e.All() {
		p.bounds[entry.Row] += p.s[entry.Row] * entry.Value * largest[entry.Col]
		p.addOnEdges(int(entry.Row), func(j int32) float32 { return entry.Value * qt.Row(int(j))[entry.Col] })
	}
}

// columnsPerCall is how many nodes' pairs are computed at a time.
const columnsPerCall = 32

// eachColumn passes on Mᵢⱼ + Mⱼᵢ for every node j (a row) and each listed node i (a column).
func (p *pairGradient) eachColumn(nodes []int32, use func(u gnn.Tensor)) {
	backend := p.meta.target.Backend
	inputs := []*tensors.Tensor{upload(backend, nodes, columnsPerCall, 1)}
	for _, e := range p.spread {
		// The listed nodes' rows of E, on just the columns that they use.
		var used []int32
		var rows []float32
		for place, i := range nodes {
			cols, values := e.Row(int(i))
			for k, col := range cols {
				at := slices.Index(used, col)
				if at < 0 {
					at, used, rows = len(used), append(used, col), append(rows, make([]float32, columnsPerCall)...)
				}
				rows[at*columnsPerCall+place] = values[k]
			}
		}
		size := padded(len(used), columnsPerCall)
		inputs = append(inputs, upload(backend, used, size), upload(backend, rows, size, columnsPerCall))
		inputs = append(inputs, uploadEntries(backend, e.Entries(), 1)...)
	}
	outputs := call(p.meta.columns, slices.Concat(p.factors, p.meta.q), inputs...)
	defer free(outputs)
	tensors.MustConstFlatData(outputs[0], func(values []float32) { use(gnn.Tensor{Rows: len(p.s), Cols: columnsPerCall, Values: values}) })
}

// buildColumns takes left, right, each Qᵀ, the nodes, and five inputs for each E.
func buildColumns(in []*graph.Node) *graph.Node {
	parts := (len(in) - 3) / 6
	left, right, nodes := in[0], in[1], in[2+parts]
	u := graph.Add(outer(right, graph.Gather(left, nodes)), outer(left, graph.Gather(right, nodes)))
	for k, qt := range in[2 : 2+parts] {
		part := in[3+parts+5*k:]
		used, rows, e := part[0], part[1], part[2:5]
		u = graph.Add(u, graph.MatMul(graph.GatherAxis(qt, used, 1), rows))
		u = addEntries(u, e, graph.Transpose(graph.Gather(qt, nodes), 0, 1))
	}
	return u
}

// bestFlip returns the admissible pair, not yet flipped, with the largest (1−2A)·gradient; among equals
// the first in row-major order. It looks at nodes in the order of their bounds, until none can win.
func (m *metaGradient) bestFlip(earlier []graphs.Edge, w1, w2 gnn.Tensor) (best graphs.Edge, found bool, err error) {
	p, err := m.at(earlier, w1, w2)
	if err != nil {
		return best, false, err
	}
	defer free(p.factors)
	g, highest := p.graph, float32(math.Inf(-1))
	allowed := admissible(m.target.Graph, g, m.options.DegreeTest, m.options.Singletons)
	offer := func(pair graphs.Edge, score float32) {
		if (score > highest || graphs.CompareEdges(pair, best) < 0) && m.target.Graph.Has(pair) == g.Has(pair) && allowed(pair) {
			best, highest, found = pair, score, true
		}
	}

	for i := range p.s {
		for k, j := range g.Neighbours(i) {
			if int(j) > i {
				mirror, _ := slices.BinarySearch(g.Neighbours(int(j)), int32(i))
				if score := p.c[i] + p.c[j] - p.onEdges[g.Adjacency().RowStart(i)+k] - p.onEdges[g.Adjacency().RowStart(int(j))+mirror]; score >= highest {
					offer(graphs.Pair(i, int(j)), score)
				}
			}
		}
	}

	order := make([]int32, len(p.s))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(p.bounds[b], p.bounds[a]), cmp.Compare(a, b)) })
	for nodes := range slices.Chunk(order, columnsPerCall) {
		if bound := 2 * p.bounds[nodes[0]]; bound+1e-4*max(bound, -bound) < highest { // The margin covers rounding.
			break
		}
		p.eachColumn(nodes, func(u gnn.Tensor) {
			s, c := sparse.Pick(p.s, nodes), sparse.Pick(p.c, nodes)
			for j, sj := range p.s {
				for place, value := range u.Row(j)[:len(s)] {
					if score := sj*s[place]*value - (p.c[j] + c[place]); score >= highest {
						if pair := graphs.Pair(int(nodes[place]), j); pair.U != pair.V && !g.Has(pair) {
							offer(pair, score)
						}
					}
				}
			}
		})
	}
	return best, found, nil
}
