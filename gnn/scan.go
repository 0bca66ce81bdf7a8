package gnn

import (
	"context"
	"iter"
	"runtime"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"golang.org/x/sync/errgroup"

	"github.com/gauntlet/gauntlet/graphs"
)

// blockSize keeps a block of the gradient in the core's cache.
const blockSize = 256

// A Block is a square part of the gradient: Values[i·Size + j] belongs to the pair (Col+j, Row+i).
// Only the entries with Col+j < Row+i < n are pairs.
type Block struct {
	// Index counts the blocks by Row, then by Col.
	Index          int
	Row, Col, Size int
	Values         []float32
}

// Scan passes the derivative of every pair to visit, a block at a time and on all cores. visit must be
// safe for concurrent use, and must not keep the values. The time is quadratic in the nodes; so is the
// memory for a model that filters edges, whose verdict on each pair is remembered.
func (e *EdgeGradient) Scan(ctx context.Context, visit func(Block)) (err error) {
	defer catch(&err)
	return e.scanner().scan(ctx, visit)
}

func (e *EdgeGradient) scanner() *scanner {
	s := e.probe.scan
	s.prepare(e.probe.groups, e.probe.reverse.tape.graph.NumNodes())
	s.dense = e.probe.dense
	return s
}

func (s *scanner) scan(ctx context.Context, visit func(Block)) error {
	return s.onAllCores(func(first int, w *scanWorker) error {
		for k := first; k < len(s.blocks) && ctx.Err() == nil; k += len(s.workers) {
			w.visit(s, s.blocks[k], visit)
		}
		return ctx.Err()
	})
}

func (s *scanner) onAllCores(work func(index int, w *scanWorker) error) error {
	var group errgroup.Group
	for i, w := range s.workers {
		group.Go(func() (err error) {
			defer catch(&err)
			return work(i, w)
		})
	}
	return group.Wait()
}

// plain reports whether the gradient is just left·rightᵀ plus its transpose, as it is for most models.
func (s *scanner) plain() bool {
	return len(s.groups) == 1 && s.groups[0].mask == nil && s.groups[0].factors == nil && s.dense == nil
}

// A scanner holds what the scans of one probe share.
type scanner struct {
	backend *Backend
	nodes   int
	groups  []*useGroup
	dense   []*denseUse
	blocks  []Block
	workers []*scanWorker
	// sides[g] holds a group's tensors on the host, and masks[g][k] its mask on block k and on the mirror image.
	sides [][]Tensor
	masks [][][2][]float32
}

// A scanWorker has an engine of its own.
type scanWorker struct {
	backend  *Backend
	release  func()
	compiled []*kernel
	sum      []float32
	screener *screener
}

func (s *scanner) prepare(groups []*useGroup, nodes int) {
	if s.workers == nil {
		s.nodes, s.groups = nodes, groups
		for row := 0; row < nodes; row += blockSize {
			for col := 0; col <= row; col += blockSize {
				s.blocks = append(s.blocks, Block{Index: len(s.blocks), Row: row, Col: col, Size: blockSize})
			}
		}
		for range min(runtime.GOMAXPROCS(0), len(s.blocks)) {
			w := &scanWorker{compiled: make([]*kernel, len(groups)), sum: make([]float32, blockSize*blockSize)}
			w.backend, w.release = s.backend.Exclusive()
			s.workers = append(s.workers, w)
		}
		s.sides = make([][]Tensor, len(groups))
		for g, group := range groups {
			s.masks = append(s.masks, s.evaluate(group.mask))
			for _, side := range group.pairs.sides {
				rows, width := nodes+blockSize, side.Shape().Dim(1)
				s.sides[g] = append(s.sides[g], Tensor{rows, width, make([]float32, rows*width)})
			}
		}
	}
	for g, group := range groups {
		for k, side := range group.pairs.sides {
			tensors.MustConstFlatData(side, func(values []float32) {
				requireFinite("edge gradients", values)
				copy(s.sides[g][k].Values, values)
			})
		}
	}
}

func (s *scanner) evaluate(m *mask) (byBlock [][2][]float32) {
	if m == nil {
		return nil
	}
	for _, block := range s.blocks {
		both := [2][]float32{make([]float32, blockSize*blockSize), make([]float32, blockSize*blockSize)}
		for k, pair := range block.pairs(s.nodes) {
			both[0][k], both[1][k] = float32(m.at(int(pair.V), int(pair.U))), float32(m.at(int(pair.U), int(pair.V)))
		}
		byBlock = append(byBlock, both)
	}
	return byBlock
}

func (s *scanner) close() {
	for _, w := range s.workers {
		for _, compiled := range w.compiled {
			if compiled != nil {
				compiled.close()
			}
		}
		if w.screener != nil {
			w.screener.close()
		}
		w.release()
	}
}

func (w *scanWorker) visit(s *scanner, block Block, visit func(Block)) {
	if len(s.groups) == 1 && s.groups[0].mask == nil && s.dense == nil { // One output, which needs no copy.
		tensors.MustConstFlatData(w.run(s, 0, block)[0], func(values []float32) {
			block.Values = values
			visit(block)
		})
		return
	}
	clear(w.sum)
	for g := range s.groups {
		for direction, output := range w.run(s, g, block) {
			tensors.MustConstFlatData(output, func(values []float32) {
				for k, value := range values {
					if s.masks[g] != nil {
						value *= s.masks[g][block.Index][direction][k]
					}
					w.sum[k] += value
				}
			})
		}
	}
	for _, use := range s.dense {
		for k, pair := range block.pairs(s.nodes) {
			w.sum[k] += use.at(int(pair.U), int(pair.V))
		}
	}
	block.Values = w.sum
	visit(block)
}

func (w *scanWorker) run(s *scanner, g int, block Block) []*tensors.Tensor {
	var inputs []any
	for _, from := range []int{block.Row, block.Col} {
		for _, side := range s.sides[g] {
			input := w.backend.tensor(shapes.Make(dtypes.Float32, blockSize, side.Cols))
			defer input.MustFinalizeAll()
			must(tensors.AssignFlatData(input, side.Values[from*side.Cols:(from+blockSize)*side.Cols]))
			inputs = append(inputs, input)
		}
	}
	if w.compiled[g] == nil {
		w.compiled[g] = s.groups[g].compileBlock(w.backend)
	}
	return w.compiled[g].run(inputs...)
}

// compileBlock builds F ∘ (left·rightᵀ) on a block and on its mirror image, or without a mask their sum.
func (g *useGroup) compileBlock(backend *Backend) *kernel {
	c := graph.NewGraph(backend.engine, "gradient block")
	var rows, cols []*graph.Node
	for _, sides := range []*[]*graph.Node{&rows, &cols} {
		for _, side := range g.pairs.sides {
			*sides = append(*sides, graph.Parameter(c, c.UniqueName("side"), shapes.Make(dtypes.Float32, blockSize, side.Shape().Dim(1))))
		}
	}
	outer := func(a, b *graph.Node) *graph.Node { return graph.DotGeneral(a, []int{1}, nil, b, []int{1}, nil) }
	if g.mask == nil && g.factors == nil {
		return newKernel(outer(graph.Concatenate(rows, 1), graph.Concatenate([]*graph.Node{cols[1], cols[0]}, 1)))
	}
	perPair := func(x *graph.Node, repeatedAxis int) *graph.Node {
		return graph.Reshape(graph.BroadcastToDims(graph.ExpandAxes(x, repeatedAxis), blockSize, blockSize, x.Shape().Dim(1)), blockSize*blockSize, -1)
	}
	directions := []*graph.Node{outer(rows[0], cols[1]), outer(rows[1], cols[0])}
	for k, f := range g.factors {
		target, source := 2+2*k, 3+2*k
		for d, sides := range [][]*graph.Node{{perPair(rows[target], 1), perPair(cols[source], 0)}, {perPair(cols[target], 0), perPair(rows[source], 1)}} {
			directions[d] = graph.Mul(directions[d], graph.Reshape(f.fn(sides), blockSize, blockSize))
		}
	}
	if g.mask == nil {
		directions = []*graph.Node{graph.Add(directions[0], directions[1])}
	}
	return newKernel(directions...)
}

// pairs yields the block's pairs among n nodes, each with its place in Values.
func (b Block) pairs(n int) iter.Seq2[int, graphs.Edge] {
	return func(yield func(int, graphs.Edge) bool) {
		for v := b.Row; v < min(b.Row+b.Size, n); v++ {
			for u := b.Col; u < min(b.Col+b.Size, v); u++ {
				if !yield((v-b.Row)*b.Size+u-b.Col, graphs.Edge{U: int32(u), V: int32(v)}) {
					return
				}
			}
		}
	}
}

// Above yields the block's pairs among n nodes whose derivative exceeds the threshold.
func (b Block) Above(threshold float32, n int) iter.Seq2[graphs.Edge, float32] {
	return func(yield func(graphs.Edge, float32) bool) {
		for v := b.Row; v < min(b.Row+b.Size, n); v++ {
			for j, value := range b.Values[(v-b.Row)*b.Size:][:min(b.Size, v-b.Col)] {
				if value > threshold && !yield(graphs.Edge{U: int32(b.Col + j), V: int32(v)}, value) {
					return
				}
			}
		}
	}
}
