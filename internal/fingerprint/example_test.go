package fingerprint_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
)

func Example() {
	narrow := fingerprint.Of(gnn.GCN{Hidden: 16})
	fmt.Println(narrow == fingerprint.Of(gnn.GCN{Hidden: 16}), narrow == fingerprint.Of(gnn.GCN{Hidden: 64}))
	fmt.Printf("a closure: %q\n", fingerprint.Of(func() string { return narrow }))
	// Output:
	// true false
	// a closure: ""
}
