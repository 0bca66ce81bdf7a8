package loaders

import (
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

// setNames are the sets of a split as the names of arrays have them, in the order of setsOf.
var setNames = []string{"train", "val", "test"}

func setsOf(s *graphs.Split) []*[]int { return []*[]int{&s.Train, &s.Validation, &s.Test} }

// readSplit reads the lists idx_*, or the masks *_mask or *_masks, which may hold several folds.
func (d *draft) readSplit(archive *npz.Archive, fold int) (err error) {
	folds, owner := 1, make([]string, len(d.ids))
	for i, set := range setsOf(&d.split) {
		name := firstOf(archive, "idx_"+setNames[i], setNames[i]+"_mask", setNames[i]+"_masks")
		switch name {
		case "":
			continue
		case "idx_" + setNames[i]:
			*set, _, err = npz.Numbers[int](archive, name)
		default:
			*set, folds, err = readMask(archive, name, len(d.ids), fold)
		}
		if err != nil {
			return err
		}
		for _, node := range *set {
			if node < 0 || node >= len(owner) {
				return fmt.Errorf("%s names node %d, outside 0 to %d", name, node, len(owner)-1)
			}
			if owner[node] != "" {
				return fmt.Errorf("the splits overlap: node %s is in both %s and %s", d.ids[node], owner[node], name)
			}
			owner[node] = name
		}
		if d.split.Name = ownSplit; folds > 1 {
			d.split.Name = foldName(fold)
		}
	}
	if fold >= folds {
		return fmt.Errorf("there is no fold %d: the last is %d", fold, folds-1)
	}
	return nil
}

func foldName(fold int) string { return fmt.Sprintf("%s, fold %d", ownSplit, fold) }

// readMask takes folds as rows, as the heterophilous graphs have them, or as columns, as PyG does.
func readMask(archive *npz.Archive, name string, nodes, fold int) (set []int, folds int, err error) {
	mask, shape, err := npz.Numbers[int](archive, name)
	if err != nil {
		return nil, 0, err
	}
	if len(shape) > 2 || !slices.Contains(shape, nodes) || slices.ContainsFunc(mask, func(v int) bool { return v != 0 && v != 1 }) {
		return nil, 0, fmt.Errorf("%s, of shape %v, must hold 0 or 1 for each of the %d nodes", name, shape, nodes)
	}
	folds = len(mask) / nodes
	first, step := fold, folds
	if shape[len(shape)-1] == nodes {
		first, step = fold*nodes, 1
	}
	for node := 0; node < nodes && fold < folds; node++ {
		if mask[first+node*step] == 1 {
			set = append(set, node)
		}
	}
	return set, folds, nil
}
