package graphs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/internal/random"
)

// A Split says which nodes train a model, which select it, and which score it.
type Split struct {
	// Name says where the split comes from. It is printed with every result.
	Name                    string
	Train, Validation, Test []int
}

// RandomSplit draws the field's usual split of the labelled nodes: 10% for training, 10% for
// validation and the rest for testing, stratified by class. Every class has a training node.
func RandomSplit(labels []int, seed int) Split {
	rng := random.Stream(seed, "split")
	split := Split{Name: fmt.Sprintf("random 10/10/80, seed %d", seed)}
	var nodes []int
	for _, node := range rng.Perm(len(labels)) {
		if labels[node] != Unlabelled {
			nodes = append(nodes, node)
		}
	}
	slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(labels[a], labels[b]) })
	for from, to := 0, 0; from < len(nodes); from = to {
		for to < len(nodes) && labels[nodes[to]] == labels[nodes[from]] {
			to++
		}
		class := nodes[from:to]
		train := max(1, (len(class)+5)/10)
		validation := min(2*train, len(class))
		split.Train = append(split.Train, class[:train]...)
		split.Validation = append(split.Validation, class[train:validation]...)
		split.Test = append(split.Test, class[validation:]...)
	}
	slices.Sort(split.Train)
	slices.Sort(split.Validation)
	slices.Sort(split.Test)
	return split
}

// Hash identifies the three sets, whatever their order or the split's name.
func (s Split) Hash() string {
	sorted := func(nodes []int) []int { return slices.Sorted(slices.Values(nodes)) }
	return digest(sorted(s.Train), sorted(s.Validation), sorted(s.Test))
}

// String gives the name and sizes.
func (s Split) String() string {
	return fmt.Sprintf("%s (%d train, %d validation, %d test)", s.Name, len(s.Train), len(s.Validation), len(s.Test))
}

func (s Split) validate(labels []int) error {
	seen := make([]bool, len(labels))
	for _, node := range slices.Concat(s.Train, s.Validation, s.Test) {
		switch {
		case node < 0 || node >= len(labels):
			return fmt.Errorf("the split names node %d, but the graph has %d nodes", node, len(labels))
		case seen[node]:
			return fmt.Errorf("the split lists node %d twice", node)
		case labels[node] == Unlabelled:
			return fmt.Errorf("the split lists node %d, which has no label", node)
		}
		seen[node] = true
	}
	return nil
}
