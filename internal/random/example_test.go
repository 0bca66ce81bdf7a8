package random_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/random"
)

func Example() {
	first := func(seed int, purpose string) uint64 { return random.Stream(seed, purpose).Uint64() }
	split := first(0, "split")
	fmt.Println(split == first(0, "split"), split == first(0, "dropout"))
	// Output: true false
}
