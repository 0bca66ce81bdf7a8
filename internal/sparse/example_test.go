package sparse_test

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// The adjacency of the path 0–1–2 sums each node's neighbours.
func Example() {
	backend, _ := gnn.OpenBackend("go")
	path := sparse.NewPattern(3, 3, []int32{0, 1, 1, 2}, []int32{1, 0, 2, 1}, nil)
	product := graph.MustNewExec(backend.Engine(), func(x *graph.Node) *graph.Node {
		return graph.Reshape(sparse.Product(path, nil, graph.Reshape(x, 3, 1, 1)), 3)
	})
	defer product.Finalize()
	fmt.Println(product.MustCall([]float32{1, 10, 100})[0].Value())
	// Output: [10 101 10]
}
