package gnn

import (
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
)

// A sparse product with a weight for each entry gathers entries × width values, which dense features cannot afford.
func TestDropoutKeepsOnlySparseFeaturesSparse(t *testing.T) {
	dense, err := graphs.DenseMatrix(20, 20, slices.Repeat([]float32{0.5}, 400))
	must(err)
	for features, want := range map[*graphs.Matrix]bool{dense: false, graphs.Diagonal(20, 1): true} {
		g, err := graphs.New(20, nil, features)
		must(err)
		tape := newTape(g, 2, 20)
		if got := newPass(tape, true).Dropout(tape.features(), 0.5).term.sparse != nil; got != want {
			t.Errorf("with %d entries, sparse is %v", features.NonZeros(), got)
		}
	}
}
