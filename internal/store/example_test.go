package store_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/store"
)

func Example() {
	s := &store.Store{} // In memory. Open gives the user's.
	for _, seed := range []int{3, 3, 4} {
		square, _ := store.Memo(s, store.Key("square").With(seed), func() (int, error) {
			fmt.Println("computing", seed)
			return seed * seed, nil
		})
		fmt.Println(square)
	}
	// Output:
	// computing 3
	// 9
	// 9
	// computing 4
	// 16
}
