package room_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/internal/room"
)

// A room of one byte has no place for a second piece of work until the first has left.
func Example() {
	r := room.New(1)
	_, leave, err := r.Enter(context.Background(), 1e9)
	fmt.Println("alone:", err)

	impatient, giveUp := context.WithCancel(context.Background())
	giveUp()
	_, _, err = r.Enter(impatient, 1e9)
	fmt.Println("beside it:", err)
	leave()
	// Output:
	// alone: <nil>
	// beside it: context canceled
}
