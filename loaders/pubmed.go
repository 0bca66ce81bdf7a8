package loaders

import (
	"context"
	"fmt"
	"path"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/bundle"
)

// pubMedFiles lists Planetoid's files. No checksum of allx is known, so its shape is checked instead.
func pubMedFiles() []remoteFile {
	var files []remoteFile
	for _, part := range []string{"allx", "ally", "tx", "ty", "y", "graph", "test.index"} {
		files = append(files, published("planetoid/ind.pubmed."+part))
	}
	files[0].check = func(content []byte) error {
		const rows, cols = 18717, 500
		allx, err := unpickleMatrix(content)
		if err == nil && (allx.Rows() != rows || allx.Cols() != cols) {
			err = fmt.Errorf("it is %d×%d, not %d×%d", allx.Rows(), allx.Cols(), rows, cols)
		}
		return err
	}
	return files
}

func loadPubMed(ctx context.Context) (*graphs.Dataset, error) {
	files := bundle.Bundle{}
	for _, file := range pubMedFiles() {
		content, err := file.read(ctx)
		if err != nil {
			return nil, err
		}
		files.Add(path.Base(file.path), content)
	}
	d, err := readPlanetoid(&parts{files: files})
	if err != nil {
		return nil, err
	}
	return d.dataset(string(PubMed))
}
