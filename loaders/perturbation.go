package loaders

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

// perturbationFormat is the version of the origin that both kinds of file carry.
const perturbationFormat = 1

const originLayout = "gauntlet/%d graph=%s split=%s seed=%d"

func formatOrigin(o graphs.Origin) string {
	return fmt.Sprintf(originLayout, perturbationFormat, o.GraphHash, o.SplitHash, o.Seed)
}

func parseOrigin(text string) (o graphs.Origin, err error) {
	var format int
	_, err = fmt.Sscanf(strings.ToLower(text), originLayout, &format, &o.GraphHash, &o.SplitHash, &o.Seed)
	if format > perturbationFormat {
		return o, fmt.Errorf("it has format %d, and this version of Gauntlet reads format %d", format, perturbationFormat)
	}
	if err != nil {
		return o, fmt.Errorf("%q does not say which graph it was made for", text)
	}
	return o, nil
}

// CheckPerturbationPath refuses a path that WritePerturbation would, so that no work is wasted on it.
func CheckPerturbationPath(path string) error {
	if !slices.Contains([]string{".npz", ".csv"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("%s must end in .npz, for the attacked graph, or .csv, for the flips", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s to write %s in", filepath.Dir(path), filepath.Base(path))
	}
	return nil
}

// WritePerturbation writes an attack on the data. An .npz file holds the attacked adjacency as
// scipy.sparse.save_npz would, and any changed features as attr_*. A .csv file lists the flips.
func WritePerturbation(path string, data *graphs.Dataset, p graphs.Perturbation) error {
	if err := CheckPerturbationPath(path); err != nil {
		return err
	}
	attacked, err := data.Perturbed(p)
	if err != nil {
		return err
	}
	var content []byte
	if strings.EqualFold(filepath.Ext(path), ".csv") {
		content, err = encodeFlips(data, p)
	} else {
		content, err = encodeAttacked(attacked.Graph, p)
	}
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, content, 0o644)
}

func encodeAttacked(g *graphs.Graph, p graphs.Perturbation) ([]byte, error) {
	members := map[string][]byte{"format.npy": npz.Text("csr"), "made_for.npy": npz.Text(formatOrigin(p.Origin))}
	addCSR(members, "", g.Adjacency())
	if len(p.Features) > 0 {
		addCSR(members, "attr_", g.Features())
	}
	if len(p.Targets) > 0 {
		targets := make([]int64, len(p.Targets))
		for i, node := range p.Targets {
			targets[i] = int64(node)
		}
		members["targets.npy"] = npz.Array(targets, len(targets))
	}
	return npz.Encode(members)
}

func addCSR(members map[string][]byte, prefix string, m *graphs.Matrix) {
	starts, cols, values := make([]int64, m.Rows()+1), make([]int32, 0, m.NonZeros()), make([]float32, 0, m.NonZeros())
	for i := range m.Rows() {
		rowCols, rowValues := m.Row(i)
		starts[i+1], cols, values = int64(m.RowStart(i+1)), append(cols, rowCols...), append(values, rowValues...)
	}
	members[prefix+"indptr.npy"], members[prefix+"indices.npy"] = npz.Array(starts, len(starts)), npz.Array(cols, len(cols))
	members[prefix+"data.npy"], members[prefix+"shape.npy"] = npz.Array(values, len(values)), npz.Array([]int64{int64(m.Rows()), int64(m.Cols())}, 2)
}

// ReadPerturbation reads what WritePerturbation wrote, a sparse adjacency saved by SciPy or DeepRobust,
// or a table of flips with the columns source and target. A file that says it was made for another
// graph is refused here, and for another split when it is applied. One that does not say is taken to
// be for the data's own split.
func ReadPerturbation(path string, data *graphs.Dataset) (p graphs.Perturbation, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return p, err
	}
	if bytes.HasPrefix(content, []byte("PK")) || strings.EqualFold(filepath.Ext(path), ".npz") {
		p, err = decodeAttacked(content, data)
	} else {
		p, err = decodeFlips(content, data)
	}
	if err != nil {
		return graphs.Perturbation{}, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// originFor reads a file's origin, or takes the data's own if there is none.
func originFor(data *graphs.Dataset, text string) (graphs.Origin, error) {
	own := data.Origin(0)
	if text == "" {
		return own, nil
	}
	origin, err := parseOrigin(text)
	if err == nil && origin.GraphHash != own.GraphHash {
		err = fmt.Errorf("it was made for another graph than %s", data.Title())
	}
	return origin, err
}

func decodeAttacked(content []byte, data *graphs.Dataset) (p graphs.Perturbation, err error) {
	archive, err := npz.Open(content)
	if err != nil {
		return p, err
	}
	var origin []string
	if archive.Has("made_for") {
		if origin, err = archive.Strings("made_for"); err != nil {
			return p, err
		}
	}
	if p.Origin, err = originFor(data, strings.Join(origin, "")); err != nil {
		return p, err
	}
	attacked, err := readAttackedGraph(archive)
	if err != nil {
		return p, err
	}
	if p.Flips, err = data.Graph.FlipsTo(attacked); err != nil {
		return p, fmt.Errorf("it was made for another graph than %s: %w", data.Title(), err)
	}
	if _, removed := p.Count(data.Graph); origin == nil && removed > data.Graph.NumEdges()/2 {
		return p, fmt.Errorf("it lacks most of the edges of %s, so it was made for another graph or another order of the nodes", data.Title())
	}
	if archive.Has("targets") {
		if p.Targets, _, err = npz.Numbers[int](archive, "targets"); err != nil {
			return p, err
		}
	}
	features, err := readFeatures(archive)
	if features != nil && err == nil {
		p.Features, err = features.Minus(data.Graph.Features())
	}
	return p, err
}

// readAttackedGraph refuses what a clean graph's loader would mend, since here it means a faulty attack.
func readAttackedGraph(archive *npz.Archive) (*graphs.Graph, error) {
	var adjacency *graphs.Matrix
	var err error
	switch {
	case archive.Has("adj_indptr"):
		adjacency, err = readCSR(archive, "adj_")
	case archive.Has("indptr"): // CSC is the same, for a matrix that must be symmetric.
		adjacency, err = readCSR(archive, "")
	case archive.Has("row"):
		adjacency, err = readCOO(archive)
	default:
		err = errors.New("it holds no CSR, CSC or COO matrix: save it with scipy.sparse.save_npz(path, matrix.tocsr())")
	}
	if err != nil {
		return nil, err
	}
	g, err := undirected(adjacency)
	if err != nil {
		return nil, err
	}
	if wrong, _ := adjacency.Minus(g.Adjacency()); len(wrong) > 0 {
		e := wrong[0]
		return nil, fmt.Errorf("an attacked graph must be symmetric, 0/1 and without self-loops, but entry (%d, %d) is %v and (%d, %d) is %v",
			e.Row, e.Col, adjacency.At(int(e.Row), int(e.Col)), e.Col, e.Row, adjacency.At(int(e.Col), int(e.Row)))
	}
	return g, nil
}

func readCOO(archive *npz.Archive) (*graphs.Matrix, error) {
	values, _, valuesErr := npz.Numbers[float32](archive, "data")
	rows, _, rowsErr := npz.Numbers[int](archive, "row")
	cols, _, colsErr := npz.Numbers[int](archive, "col")
	shape, _, shapeErr := npz.Numbers[int](archive, "shape")
	if err := errors.Join(valuesErr, rowsErr, colsErr, shapeErr); err != nil {
		return nil, err
	}
	if len(shape) != 2 || slices.Max(shape) > maxColumns || len(rows) != len(values) || len(cols) != len(values) {
		return nil, fmt.Errorf("row, col and data do not form a matrix of shape %v, within the limit of %d", shape, maxColumns)
	}
	entries := make([]graphs.Entry, len(values))
	for k, value := range values {
		// Clamping keeps a wild index out of range, for NewMatrix to refuse.
		entries[k] = graphs.Entry{Row: int32(max(-1, min(rows[k], maxColumns))), Col: int32(max(-1, min(cols[k], maxColumns))), Value: value}
	}
	return graphs.NewMatrix(shape[0], shape[1], entries)
}
