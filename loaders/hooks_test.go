package loaders

import (
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/bundle"
)

// ServeFrom lets the tests outside the package redirect downloads.
var ServeFrom = serveFrom

// ShrinkArxiv sets the sizes that ogbn-arxiv must have, until the test ends.
func ShrinkArxiv(t *testing.T, citations, features int) {
	whole := publishedArxiv
	t.Cleanup(func() { publishedArxiv = whole })
	publishedArxiv.Citations, publishedArxiv.Features = citations, features
}

// ReadFiles loads a folder that is in memory.
func ReadFiles(contents map[string]string) (*graphs.Dataset, error) {
	files := bundle.Bundle{}
	for name, content := range contents {
		files.Add(name, []byte(content))
	}
	return File{}.read(files)
}
