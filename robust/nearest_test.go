package robust

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestNearestPairsAreThoseOfAFullSort(t *testing.T) {
	x := kit.Must(loaders.Synthetic{Nodes: 300, Kind: "real"}.Load(t.Context())).Graph.Features()
	for _, stride := range []int{1, 7} {
		var want []graphs.Edge
		for i := range x.Rows() {
			var others []int
			for j := 0; j < x.Rows(); j += stride {
				if j != i && x.Dot(i, j) > 0 {
					others = append(others, j)
				}
			}
			slices.SortFunc(others, func(a, b int) int { return cmp.Compare(x.Dot(i, b), x.Dot(i, a)) })
			for _, j := range others[:min(3, len(others))] {
				want = append(want, graphs.Pair(i, j))
			}
		}
		slices.SortFunc(want, graphs.CompareEdges)
		if got := nearestPairs(x, 3, stride); !slices.Equal(got, slices.Compact(want)) {
			t.Errorf("with a stride of %d, the %d pairs are others", stride, len(got))
		}
	}
}

func TestTFIDFByHand(t *testing.T) {
	x := kit.Must(graphs.DenseMatrix(3, 3, []float32{1, 2, 0, -5, 0, 0, 0, 0, 0}))
	common, rare := math.Log(1+3.0/2), 2*math.Log(1+3.0/1)
	length := math.Hypot(common, rare)
	kit.Close(t, "unit rows", unitTFIDF(x).Dense(), []float64{common / length, rare / length, 0, -1, 0, 0, 0, 0, 0}, 1e-6)
}
