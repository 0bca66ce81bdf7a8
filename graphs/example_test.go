package graphs_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/graphs"
)

func Example() {
	path, _ := graphs.New(3, []graphs.Edge{{U: 0, V: 1}, {U: 2, V: 1}}, nil)
	attacked, _ := path.Apply(graphs.Perturbation{Flips: []graphs.Edge{{U: 0, V: 1}, {U: 0, V: 2}}})
	fmt.Println(path.Edges(), attacked.Edges())
	// Output: [{0 1} {1 2}] [{0 2} {1 2}]
}
