package loaders

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

// File is a graph in an .npz archive laid out as DeepRobust's are: CSR arrays adj_* and attr_*
// (or a dense attr_matrix, or neither), and labels. It gets a random split with seed 0.
type File struct {
	Path string
	// LargestComponent drops every node outside it.
	LargestComponent bool
}

// Load implements Source.
func (f File) Load(context.Context) (*graphs.Dataset, error) {
	content, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	data, err := readDataset(filepath.Base(f.Path), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	if f.LargestComponent {
		data = largestComponent(data)
	}
	data.Split = graphs.RandomSplit(data.Labels, 0)
	return data, nil
}

// readDataset returns an archive's graph and labels, without a split.
func readDataset(name string, content []byte) (*graphs.Dataset, error) {
	archive, err := npz.Open(content)
	if err != nil {
		return nil, err
	}
	adjacency, err := readCSR(archive, "adj_")
	if err != nil {
		return nil, err
	}
	d, err := draftOf(adjacency)
	if err != nil {
		return nil, err
	}
	if d.features, err = readFeatures(archive); err != nil {
		return nil, err
	}
	var shape []int
	if d.labels, shape, err = npz.Numbers[int](archive, "labels"); err != nil {
		return nil, err
	}
	if len(d.labels) != adjacency.Rows() || shape[0] != adjacency.Rows() {
		return nil, fmt.Errorf("labels must hold one class for each of the %d nodes, not an array of shape %v", adjacency.Rows(), shape)
	}
	if archive.Has("class_names") {
		if d.classNames, err = archive.Strings("class_names"); err != nil && !errors.Is(err, npz.ErrPickled) {
			return nil, err
		}
	}
	return d.dataset(name)
}

func readFeatures(archive *npz.Archive) (*graphs.Matrix, error) {
	if archive.Has("attr_data") {
		return readCSR(archive, "attr_")
	}
	if !archive.Has("attr_matrix") {
		return nil, nil
	}
	values, shape, err := npz.Numbers[float32](archive, "attr_matrix")
	if err != nil {
		return nil, err
	}
	if len(shape) != 2 {
		return nil, fmt.Errorf("attr_matrix must have two dimensions, not the shape %v", shape)
	}
	return graphs.DenseMatrix(shape[0], shape[1], values)
}

// readCSR reads the arrays data, indices, indptr and shape, each with the prefix.
func readCSR(archive *npz.Archive, prefix string) (*graphs.Matrix, error) {
	values, _, valuesErr := npz.Numbers[float32](archive, prefix+"data")
	cols, _, colsErr := npz.Numbers[int](archive, prefix+"indices")
	starts, _, startsErr := npz.Numbers[int](archive, prefix+"indptr")
	shape, _, shapeErr := npz.Numbers[int](archive, prefix+"shape")
	if err := errors.Join(valuesErr, colsErr, startsErr, shapeErr); err != nil {
		return nil, err
	}
	return csrMatrix(prefix, shape, starts, cols, values)
}

func csrMatrix(prefix string, shape, starts, cols []int, values []float32) (*graphs.Matrix, error) {
	switch {
	case len(shape) != 2 || shape[0] < 0 || shape[1] < 0 || shape[1] > maxColumns:
		return nil, fmt.Errorf("%sshape is %v: it must give the rows, and at most %d columns", prefix, shape, maxColumns)
	case len(starts) != shape[0]+1 || starts[0] != 0 || !slices.IsSorted(starts) || starts[shape[0]] != len(cols) || len(cols) != len(values):
		return nil, fmt.Errorf("%[1]sindptr, %[1]sindices and %[1]sdata do not form a CSR matrix of %d rows", prefix, shape[0])
	}
	entries := make([]graphs.Entry, len(values))
	for row := range shape[0] {
		for k := starts[row]; k < starts[row+1]; k++ {
			if cols[k] < 0 || cols[k] >= shape[1] {
				return nil, fmt.Errorf("%sindices names column %d in row %d, but there are %d columns", prefix, cols[k], row, shape[1])
			}
			entries[k] = graphs.Entry{Row: int32(row), Col: int32(cols[k]), Value: values[k]}
		}
	}
	matrix, err := graphs.NewMatrix(shape[0], shape[1], entries)
	if err != nil {
		return nil, fmt.Errorf("%sdata: %w", prefix, err)
	}
	return matrix, nil
}
