package testkit_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/testkit"
)

func Example() {
	data := testkit.Small("binary", 0)
	fmt.Println(data.Graph.NumNodes(), data.Graph.NumEdges(), len(data.ClassNames))
	// Output: 120 300 3
}
