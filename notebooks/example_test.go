package notebooks_test

import (
	"fmt"
	"io/fs"

	"github.com/gauntlet/gauntlet/notebooks"
)

func Example() {
	names, _ := fs.Glob(notebooks.Files, "00_*")
	fmt.Println(names)
	// Output: [00_tour.ipynb]
}
