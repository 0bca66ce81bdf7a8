package loaders

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

// A Layout names the arrays of an exported archive. Both have node_names and class_names, label a node
// without a class −1, and leave out the features of a graph that has none.
type Layout string

const (
	// DeepRobust has the CSR arrays adj_* and attr_*, labels, and idx_train, idx_val and idx_test.
	DeepRobust Layout = "deeprobust"
	// PyG has the fields of torch_geometric.data.Data: x, edge_index, y, train_mask, val_mask and test_mask.
	PyG Layout = "pyg"
)

// CheckExport refuses a path or a layout that Export would.
func CheckExport(path string, layout Layout) error {
	if layout != DeepRobust && layout != PyG {
		return fmt.Errorf("the layout must be %s or %s, not %q", PyG, DeepRobust, layout)
	}
	if !strings.EqualFold(filepath.Ext(path), ".npz") {
		return fmt.Errorf("%s must end in .npz", path)
	}
	return CheckPerturbationPath(path)
}

// Export writes a data set as an .npz archive without pickles, which File reads too.
func Export(path string, data *graphs.Dataset, layout Layout) error {
	if err := cmp.Or(CheckExport(path, layout), data.Validate()); err != nil {
		return err
	}
	members := map[string][]byte{"node_names.npy": npz.Texts(data.NodeIDs)}
	if len(data.ClassNames) > 0 {
		members["class_names.npy"] = npz.Texts(data.ClassNames)
	}
	if layout == DeepRobust {
		addDeepRobust(members, data)
	} else if err := addPyG(members, data); err != nil {
		return err
	}
	content, err := npz.Encode(members)
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, content, 0o644)
}

func addDeepRobust(members map[string][]byte, data *graphs.Dataset) {
	addCSR(members, "adj_", data.Graph.Adjacency())
	if data.Graph.FeatureKind() != graphs.NoFeatures {
		addCSR(members, "attr_", data.Graph.Features())
	}
	members["labels.npy"] = integerArray(data.Labels)
	for i, set := range setsOf(&data.Split) {
		members["idx_"+setNames[i]+".npy"] = integerArray(*set)
	}
}

func addPyG(members map[string][]byte, data *graphs.Dataset) error {
	g := data.Graph
	if x := g.Features(); g.FeatureKind() != graphs.NoFeatures {
		if 4*x.Rows()*x.Cols() > npz.MaxMemberBytes {
			return fmt.Errorf("dense features of %d×%d are over the limit of %d bytes: the layout %s keeps them sparse", x.Rows(), x.Cols(), npz.MaxMemberBytes, DeepRobust)
		}
		members["x.npy"] = npz.Array(x.Dense(), x.Rows(), x.Cols())
	}
	var sources, targets []int64
	for e := range g.Adjacency().All() {
		sources, targets = append(sources, int64(e.Row)), append(targets, int64(e.Col))
	}
	members["edge_index.npy"], members["y.npy"] = npz.Array(append(sources, targets...), 2, len(targets)), integerArray(data.Labels)
	for i, set := range setsOf(&data.Split) {
		mask := make([]bool, g.NumNodes())
		for _, node := range *set {
			mask[node] = true
		}
		members[setNames[i]+"_mask.npy"] = npz.Array(mask, len(mask))
	}
	return nil
}

func integerArray(values []int) []byte {
	wide := make([]int64, len(values))
	for i, value := range values {
		wide[i] = int64(value)
	}
	return npz.Array(wide, len(wide))
}
