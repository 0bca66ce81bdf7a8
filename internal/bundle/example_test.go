package bundle_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/bundle"
)

func Example() {
	files := bundle.Bundle{}
	files.Add("my_graph/Edges.CSV", []byte("ann,bo"))
	inside := files.OnlyFolder()
	names := inside.Find("edges.*")
	content, err := inside.Read(names[0])
	fmt.Println(names, string(content), err)
	// Output: [Edges.CSV] ann,bo <nil>
}
