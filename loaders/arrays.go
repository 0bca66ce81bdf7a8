package loaders

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

func (f File) readNPZ(p *parts) (d *draft, err error) {
	p.read(func(content []byte) error {
		d, err = readArrays(content, f.Fold)
		return err
	}, "*.npz")
	return d, p.err
}

// firstOf returns the first of the names that the archive has, or "".
func firstOf(archive *npz.Archive, names ...string) string {
	if i := slices.IndexFunc(names, archive.Has); i >= 0 {
		return names[i]
	}
	return ""
}

// readArrays reads an .npz archive with the names that DeepRobust, gnn-benchmark, the heterophilous graphs
// of Platonov et al., PyG or SciPy give their arrays.
func readArrays(content []byte, fold int) (*draft, error) {
	archive, err := npz.Open(content)
	if err != nil {
		return nil, err
	}
	if archive.Has("labels_data") {
		return nil, errors.New("labels_data gives a node several labels, and only one class for each is supported")
	}
	features, err := readFeatures(archive)
	if err != nil {
		return nil, err
	}
	labels, err := readLabels(archive)
	if err != nil {
		return nil, err
	}
	nodes := len(labels)
	if features != nil {
		nodes = features.Rows()
	}
	d, err := readStructure(archive, nodes)
	if err != nil {
		return nil, err
	}
	d.features, d.labels = features, labels
	return d, cmp.Or(d.readNames(archive), d.readSplit(archive, fold))
}

func readLabels(archive *npz.Archive) ([]int, error) {
	name := firstOf(archive, "labels", "node_labels", "y")
	if name == "" {
		return nil, nil
	}
	labels, shape, err := npz.Numbers[int](archive, name)
	if err == nil && (len(shape) == 0 || shape[0] != len(labels)) {
		err = fmt.Errorf("%s must hold one class for each node, not an array of shape %v", name, shape)
	}
	return labels, err
}

func readFeatures(archive *npz.Archive) (*graphs.Matrix, error) {
	if archive.Has("attr_data") {
		return readCSR(archive, "attr_")
	}
	name := firstOf(archive, "attr_matrix", "node_features", "x")
	if name == "" {
		return nil, nil
	}
	values, shape, err := npz.Numbers[float32](archive, name)
	if err != nil {
		return nil, err
	}
	if len(shape) != 2 || len(values) == 0 {
		return nil, fmt.Errorf("%s must have a row of values for each node, not the shape %v", name, shape)
	}
	matrix, err := graphs.DenseMatrix(shape[0], shape[1], values)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return matrix, nil
}

// readStructure reads a sparse adjacency, the pairs in edges, or the two rows of edge_index.
// The count of nodes is 0 if no other array gives it.
func readStructure(archive *npz.Archive, nodes int) (*draft, error) {
	name := firstOf(archive, "edges", "edge_index")
	if adjacency, err := readAdjacency(archive); err == nil {
		return draftOf(adjacency)
	} else if name == "" || !errors.Is(err, errNoMatrix) {
		return nil, err
	}
	ends, shape, err := npz.Numbers[int](archive, name)
	if err != nil {
		return nil, err
	}
	count, inPairs := len(ends)/2, name == "edges"
	if want := map[bool][]int{true: {count, 2}, false: {2, count}}[inPairs]; !slices.Equal(shape, want) {
		return nil, fmt.Errorf("%s has the shape %v, not %v", name, shape, want)
	}
	if nodes == 0 {
		nodes = slices.Max(append(ends, -1)) + 1
	}
	if err := checkNodeCount(nodes); err != nil {
		return nil, err
	}
	d := &draft{ids: numbered(nodes), undirected: inPairs}
	for k := range count {
		from, to := ends[k], ends[count+k]
		if inPairs {
			from, to = ends[2*k], ends[2*k+1]
		}
		if err := d.link(from, to); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return d, d.readWeights(archive)
}

func (d *draft) readWeights(archive *npz.Archive) error {
	if !archive.Has("edge_weight") {
		return nil
	}
	weights, _, err := npz.Numbers[float32](archive, "edge_weight")
	if err != nil {
		return err
	}
	if len(weights) != len(d.edges) {
		return fmt.Errorf("edge_weight has %d values for %d edges", len(weights), len(d.edges))
	}
	for k, weight := range weights {
		if d.edges[k].Value = weight; math.IsNaN(float64(weight)) || math.IsInf(float64(weight), 0) {
			return fmt.Errorf("edge_weight: value %d is %v, not a finite number", k, weight)
		}
	}
	return nil
}

func (d *draft) readNames(archive *npz.Archive) (err error) {
	if d.classNames, err = d.names(archive, "class_names"); err != nil {
		return err
	}
	ids, err := d.names(archive, "node_names")
	if ids == nil {
		return err
	}
	if len(ids) != len(d.ids) {
		return fmt.Errorf("node_names has %d names for %d nodes", len(ids), len(d.ids))
	}
	listed := newRoster()
	for _, id := range ids {
		if err := listed.addNode(strings.TrimSpace(id), "", ""); err != nil { // Cora-ML's end in line breaks.
			return fmt.Errorf("node_names: %w", err)
		}
	}
	d.ids = listed.ids
	return nil
}

// names reads text or whole numbers. It returns nil if the array is absent or pickled.
func (d *draft) names(archive *npz.Archive, name string) ([]string, error) {
	if !archive.Has(name) {
		return nil, nil
	}
	texts, err := archive.Strings(name)
	if errors.Is(err, npz.ErrPickled) {
		d.notes = append(d.notes, "did not open the pickled "+name)
		return nil, nil
	}
	if err != nil {
		numbers, _, numbersErr := npz.Numbers[int](archive, name)
		if numbersErr != nil {
			return nil, err
		}
		for _, number := range numbers {
			texts = append(texts, strconv.Itoa(number))
		}
	}
	return texts, nil
}
