package gnn

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
)

// Above passes to visit, a few at a time and on all cores, every pair whose derivative exceeds the
// threshold, with the value that Scan gives it. The threshold may rise meanwhile, and some pairs below
// it may come too. Both functions must be safe for concurrent use, and visit must not keep the lists.
func (e *EdgeGradient) Above(ctx context.Context, threshold func() float32, visit func(pairs []graphs.Edge, slopes []float32)) (err error) {
	defer catch(&err)
	s := e.scanner()
	if !s.plain() || s.sides[0][0].Cols > widestScreened {
		return s.scan(ctx, func(block Block) {
			var pairs []graphs.Edge
			var slopes []float32
			for pair, slope := range block.Above(threshold(), s.nodes) {
				pairs, slopes = append(pairs, pair), append(slopes, slope)
			}
			visit(pairs, slopes)
		})
	}
	sc := newScreen(s.sides[0][0], s.sides[0][1], s.groups[0].bounds(e.probe.reverse.backend))
	var started atomic.Int64
	return s.onAllCores(func(_ int, w *scanWorker) error {
		if w.screener == nil {
			w.screener = newScreener(w.backend, 2*sc.left.Cols)
		}
		for ctx.Err() == nil {
			if col := int(started.Add(1)-1) * blockSize; col >= s.nodes || !w.screener.sift(sc, col, threshold, visit) {
				break
			}
		}
		return ctx.Err()
	})
}

const (
	// widestScreened is the widest factor for which Scan's blocks get the Go backend's slow kernel for small products.
	widestScreened = 31
	// sieve is how many entries of a block share a maximum, which spares the host most comparisons.
	sieve = 16
)

// A screen finds the large entries of Gᵢⱼ = lᵢ·rⱼ + rᵢ·lⱼ. With bᵢ = Σₖ maxⱼ lᵢₖrⱼₖ, Gᵢⱼ ≤ bᵢ + bⱼ, so
// it takes the nodes in the order of their bounds and stops where none can reach the threshold.
type screen struct {
	left, right Tensor
	order       []bounded
	// margin covers the rounding of a bound or an entry, in any order of additions.
	margin float32
}

type bounded struct {
	node  int32
	bound float32
}

// bounds returns each node's bound, and then the margin.
func (g *useGroup) bounds(backend *Backend) []float32 {
	if g.pairs.bounds == nil {
		c := graph.NewGraph(backend.engine, "gradient bounds")
		left, right := graph.Parameter(c, "left", g.pairs.sides[0].Shape()), graph.Parameter(c, "right", g.pairs.sides[1].Shape())
		highest, lowest := graph.ReduceAndKeep(right, graph.ReduceMax, 0), graph.ReduceAndKeep(right, graph.ReduceMin, 0)
		bounds := graph.ReduceSum(graph.Max(graph.Mul(left, highest), graph.Mul(left, lowest)), 1)
		largest := graph.Mul(graph.ReduceAndKeep(graph.Abs(left), graph.ReduceMax, 0), graph.Max(highest, graph.Neg(lowest)))
		margin := graph.MulScalar(graph.ReduceSum(largest, 1), float64(left.Shape().Dim(1))*0x1p-20)
		must(c.Compile(graph.Concatenate([]*graph.Node{bounds, margin}, 0)))
		g.pairs.bounds = c
	}
	return take[float32](g.pairs.bounds.Run(g.pairs.sides[0], g.pairs.sides[1])[0])
}

func newScreen(left, right Tensor, bounds []float32) *screen {
	nodes := len(bounds) - 1
	sc := &screen{left, right, make([]bounded, nodes), bounds[nodes]}
	for i := range sc.order {
		sc.order[i] = bounded{int32(i), bounds[i]}
	}
	slices.SortFunc(sc.order, func(a, b bounded) int { return cmp.Compare(b.bound, a.bound) })
	return sc
}

// block returns the nodes from a place in the order on.
func (sc *screen) block(from int) []bounded { return sc.order[from:min(from+blockSize, len(sc.order))] }

// A screener is one core's share of a screen. It estimates whole blocks with a fast kernel, and computes
// the pairs that pass again as Scan would, so that the screen never changes a result.
type screener struct {
	estimate *kernel
	exact    *graph.Graph
	// rows and others are [blockSize, width], and cols is [width, blockSize].
	rows, others, cols *tensors.Tensor
	width              int
	passed             []graphs.Edge
}

func newScreener(backend *Backend, width int) *screener {
	tall, wide := shapes.Make(dtypes.Float32, blockSize, width), shapes.Make(dtypes.Float32, width, blockSize)
	w := &screener{exact: graph.NewGraph(backend.engine, "screened pairs"),
		rows: backend.tensor(tall), others: backend.tensor(tall), cols: backend.tensor(wide), width: width}
	c := graph.NewGraph(backend.engine, "screen")
	block := graph.MatMul(graph.Parameter(c, "rows", tall), graph.Parameter(c, "cols", wide))
	w.estimate = newKernel(block, graph.ReduceMax(graph.Reshape(block, sieve, -1), 0))
	must(w.exact.Compile(graph.DotGeneral(graph.Parameter(w.exact, "rows", tall), []int{1}, []int{0}, graph.Parameter(w.exact, "others", tall), []int{1}, []int{0})))
	return w
}

func (w *screener) close() {
	w.estimate.close()
	w.exact.Finalize()
	for _, t := range []*tensors.Tensor{w.rows, w.others, w.cols} {
		t.MustFinalizeAll()
	}
}

// fill writes row i of the tensor as row node(i) of a beside that of b.
func (w *screener) fill(t *tensors.Tensor, a, b Tensor, count int, node func(i int) int32) {
	tensors.MustMutableFlatData(t, func(dst []float32) {
		for i := range count {
			row := int(node(i))
			copy(dst[i*w.width:], a.Row(row))
			copy(dst[i*w.width+a.Cols:], b.Row(row))
		}
	})
}

// sift visits the pairs of one block of nodes with itself and those after it. It reports whether any could pass.
func (w *screener) sift(sc *screen, col int, threshold func() float32, visit func([]graphs.Edge, []float32)) bool {
	cols := sc.block(col)
	tensors.MustMutableFlatData(w.cols, func(dst []float32) {
		for j, c := range cols {
			left := sc.left.Row(int(c.node))
			for k, r := range sc.right.Row(int(c.node)) {
				dst[k*blockSize+j], dst[(len(left)+k)*blockSize+j] = r, left[k]
			}
		}
	})
	for row := col; row < len(sc.order); row += blockSize {
		rows, least := sc.block(row), threshold()-sc.margin
		if rows[0].bound+cols[0].bound < least {
			return row > col
		}
		w.fill(w.rows, sc.left, sc.right, len(rows), func(i int) int32 { return rows[i].node })
		w.passed = w.passed[:0]
		w.eachEstimate(least, func(i, j int) {
			if i < len(rows) && j < len(cols) && col+j < row+i {
				w.passed = append(w.passed, graphs.Pair(int(rows[i].node), int(cols[j].node)))
			}
		})
		for pairs := range slices.Chunk(w.passed, blockSize) {
			w.fill(w.rows, sc.left, sc.right, len(pairs), func(i int) int32 { return pairs[i].V })
			w.fill(w.others, sc.right, sc.left, len(pairs), func(i int) int32 { return pairs[i].U })
			visit(pairs, take[float32](w.exact.Run(w.rows, w.others)[0])[:len(pairs)])
		}
	}
	return true
}

// eachEstimate calls pass for each entry of rows·cols that exceeds least.
func (w *screener) eachEstimate(least float32, pass func(i, j int)) {
	outputs := w.estimate.run(w.rows, w.cols)
	tensors.MustConstFlatData(outputs[0], func(values []float32) {
		tensors.MustConstFlatData(outputs[1], func(maxima []float32) {
			for first, largest := range maxima {
				for k := first; largest > least && k < len(values); k += len(maxima) {
					if values[k] > least {
						pass(k/blockSize, k%blockSize)
					}
				}
			}
		})
	})
}
