package npz_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/npz"
)

func Example() {
	content, _ := npz.Encode(map[string][]byte{"x.npy": npz.Array([]int64{1, 2, 3, 4, 5, 6}, 2, 3)})
	archive, _ := npz.Open(content)
	fmt.Println(npz.Numbers[float32](archive, "x"))
	// Output: [1 2 3 4 5 6] [2 3] <nil>
}
