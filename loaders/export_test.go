package loaders

import (
	"path/filepath"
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

// ReadPlanetoid reads the files whose paths start with the prefix.
func ReadPlanetoid(prefix string) (*graphs.Dataset, error) {
	paths, _ := filepath.Glob(prefix + ".*")
	d, err := readPlanetoid(&parts{files: bundle.Files(paths...)})
	if err != nil {
		return nil, err
	}
	return d.dataset(prefix)
}
