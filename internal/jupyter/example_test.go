package jupyter_test

import (
	"fmt"
	"os"
	"testing/fstest"

	"github.com/gauntlet/gauntlet/internal/jupyter"
)

// A notebook that is already there may have been edited, so it stays.
func ExampleUnpack() {
	dir, _ := os.MkdirTemp("", "notebooks")
	defer os.RemoveAll(dir)
	for _, version := range []string{"first", "second"} {
		if err := jupyter.Unpack(fstest.MapFS{"tour.ipynb": {Data: []byte(version)}}, dir); err != nil {
			panic(err)
		}
	}
	path, _ := jupyter.Locate(dir, "tour")
	content, _ := os.ReadFile(path)
	fmt.Println(string(content))
	// Output: first
}
