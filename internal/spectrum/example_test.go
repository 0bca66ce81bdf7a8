package spectrum_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/spectrum"
)

// A triangle's adjacency has the eigenvalues 2, −1 and −1.
func Example() {
	triangle, _ := graphs.DenseMatrix(3, 3, []float32{0, 1, 1, 1, 0, 1, 1, 1, 0})
	values, _ := spectrum.Largest(3, 2, spectrum.Times(triangle))
	fmt.Printf("%.3f\n", values)
	// Output: [2.000 -1.000]
}
