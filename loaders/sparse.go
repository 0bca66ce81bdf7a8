package loaders

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

var errNoMatrix = errors.New("it holds no CSR, CSC or COO matrix: save it with scipy.sparse.save_npz(path, matrix.tocsr())")

// readAdjacency reads DeepRobust's arrays adj_*, or what scipy.sparse.save_npz wrote.
func readAdjacency(archive *npz.Archive) (*graphs.Matrix, error) {
	switch {
	case archive.Has("adj_indptr"):
		return readCSR(archive, "adj_")
	case archive.Has("indptr"): // CSC gives the transpose, which is the same undirected graph.
		return readCSR(archive, "")
	case archive.Has("row"):
		return readCOO(archive)
	}
	return nil, errNoMatrix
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

func readCOO(archive *npz.Archive) (*graphs.Matrix, error) {
	values, _, valuesErr := npz.Numbers[float32](archive, "data")
	rows, _, rowsErr := npz.Numbers[int](archive, "row")
	cols, _, colsErr := npz.Numbers[int](archive, "col")
	shape, _, shapeErr := npz.Numbers[int](archive, "shape")
	if err := errors.Join(valuesErr, rowsErr, colsErr, shapeErr); err != nil {
		return nil, err
	}
	if len(shape) != 2 || slices.Max(shape) > maxNodes || len(rows) != len(values) || len(cols) != len(values) {
		return nil, fmt.Errorf("row, col and data do not form a matrix of shape %v, within the limit of %d", shape, maxNodes)
	}
	entries := make([]graphs.Entry, len(values))
	for k, value := range values {
		// Clamping keeps a wild index out of range, for NewMatrix to refuse.
		entries[k] = graphs.Entry{Row: int32(max(-1, min(rows[k], maxNodes))), Col: int32(max(-1, min(cols[k], maxNodes))), Value: value}
	}
	return graphs.NewMatrix(shape[0], shape[1], entries)
}
