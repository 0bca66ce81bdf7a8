package unpickle_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/unpickle"
)

func Example() {
	fmt.Println(unpickle.ReadLists([]byte("\x80\x02ccollections\ndefaultdict\nc__builtin__\nlist\n\x85R(K\x00](K\x01K\x02eu.")))
	_, err := unpickle.ReadLists([]byte("\x80\x02cdatetime\ndate\n."))
	fmt.Println("any other class is refused:", err != nil)
	// Output:
	// map[0:[1 2]] <nil>
	// any other class is refused: true
}
