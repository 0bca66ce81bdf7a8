package robust

import (
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gauntlet/gauntlet/graphs"
)

var nearestGraphs memo[*graphs.Matrix]

const (
	// maxCandidates keeps the search linear in the nodes. A larger graph offers that many, evenly spaced.
	maxCandidates = 20_000
	// queryBlock is how many nodes are searched for at a time.
	queryBlock = 128
)

// nearest returns the symmetric matrix that joins each row of x, at the given weight, to the k others
// with the largest positive cosine between their TF-IDF vectors.
func nearest(x *graphs.Matrix, k int, weight float32) *graphs.Matrix {
	return nearestGraphs.get(x, []any{k, weight}, func() *graphs.Matrix {
		pairs := nearestPairs(unitTFIDF(x), k, (x.Rows()+maxCandidates-1)/maxCandidates)
		entries := must(graphs.New(x.Rows(), pairs, nil)).Adjacency().Entries()
		for i := range entries {
			entries[i].Value = weight
		}
		return must(graphs.NewMatrix(x.Rows(), x.Rows(), entries))
	})
}

// nearestPairs pairs each row with the k whose dot products with it are largest, among every stride-th row.
func nearestPairs(x *graphs.Matrix, k, stride int) (pairs []graphs.Edge) {
	n, candidates := x.Rows(), (x.Rows()+stride-1)/stride
	found := make([][]graphs.Entry, n)
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		group.Go(func() error {
			queries, dots := make([]float32, x.Cols()*queryBlock), make([]float32, candidates*queryBlock)
			for first := w * queryBlock; first < n; first += workers * queryBlock {
				count := min(queryBlock, n-first)
				clear(queries)
				clear(dots)
				for q := range count {
					cols, values := x.Row(first + q)
					for p, col := range cols {
						queries[int(col)*queryBlock+q] = values[p]
					}
				}
				for c := range candidates {
					cols, values := x.Row(c * stride)
					for p, col := range cols {
						blas32.Axpy(values[p], vector(queries[int(col)*queryBlock:][:queryBlock]), vector(dots[c*queryBlock:][:queryBlock]))
					}
				}
				for q := range count {
					if node := first + q; node%stride == 0 {
						dots[node/stride*queryBlock+q] = 0
					}
					found[first+q] = strongest(first+q, candidates, k, func(c int) float32 { return dots[c*queryBlock+q] })
				}
			}
			return nil
		})
	}
	_ = group.Wait() // None of them fails.
	for _, e := range slices.Concat(found...) {
		pairs = append(pairs, graphs.Pair(int(e.Row), int(e.Col)*stride))
	}
	slices.SortFunc(pairs, graphs.CompareEdges)
	return slices.Compact(pairs)
}

// unitTFIDF multiplies each column by ln(1 + rows/(rows that have it)), and scales each row to length 1.
func unitTFIDF(x *graphs.Matrix) *graphs.Matrix {
	rarity, lengths := make([]float64, x.Cols()), make([]float64, x.Rows())
	for e := range x.All() {
		rarity[e.Col]++
	}
	for col, count := range rarity {
		rarity[col] = math.Log1p(float64(x.Rows()) / count)
	}
	for e := range x.All() {
		lengths[e.Row] = math.Hypot(lengths[e.Row], float64(e.Value)*rarity[e.Col])
	}
	entries := x.Entries()
	for i, e := range entries {
		entries[i].Value = float32(float64(e.Value) * rarity[e.Col] / lengths[e.Row])
	}
	return must(graphs.NewMatrix(x.Rows(), x.Cols(), entries))
}
