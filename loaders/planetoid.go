package loaders

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/unpickle"
)

// planetoidValidation is how many nodes after the training nodes validate, as in Kipf and Welling's code.
const planetoidValidation = 500

// readPlanetoid reads the files ind.NAME.* of Yang, Cohen and Salakhutdinov. The rows of allx and ally are
// the first nodes, and row i of tx and ty is the node on line i of test.index. Nodes in neither have no
// features and no label. The rows of y count the training nodes.
func readPlanetoid(p *parts) (*draft, error) {
	allx, tx := p.pickledMatrix("ind.*.allx"), p.pickledMatrix("ind.*.tx")
	ally, classes := p.oneHot("ind.*.ally")
	ty, testClasses := p.oneHot("ind.*.ty")
	y, _ := p.oneHot("ind.*.y")
	test := p.integers("ind.*.test.index")
	if p.err != nil {
		return nil, p.err
	}
	p.check(allx.Rows() == len(ally) && len(y) <= len(ally), "allx has %d rows, ally %d and y %d", allx.Rows(), len(ally), len(y))
	p.check(tx.Rows() == len(ty) && len(ty) == len(test), "tx has %d rows, ty %d and test.index %d", tx.Rows(), len(ty), len(test))
	p.check(allx.Cols() == tx.Cols() && classes == testClasses, "allx has %d columns and tx %d; ally has %d and ty %d", allx.Cols(), tx.Cols(), classes, testClasses)
	nodes := len(ally)
	for _, node := range test {
		p.check(node >= len(ally) && node < maxNodes, "test.index names node %d, outside %d to %d", node, len(ally), maxNodes-1)
		nodes = max(nodes, node+1)
	}
	if p.err != nil {
		return nil, p.err
	}

	d := &draft{ids: numbered(nodes), classNames: numbered(classes)}
	d.labels = slices.Concat(ally, slices.Repeat([]int{graphs.Unlabelled}, nodes-len(ally)))
	for row, node := range test {
		d.labels[node] = ty[row]
	}
	entries := allx.Entries()
	for e := range tx.All() {
		entries = append(entries, graphs.Entry{Row: int32(test[e.Row]), Col: e.Col, Value: e.Value})
	}
	d.features, p.err = graphs.NewMatrix(nodes, allx.Cols(), entries)
	known := count(min(len(y)+planetoidValidation, len(ally)))
	d.split = graphs.Split{Name: "Planetoid", Train: known[:len(y):len(y)], Validation: known[len(y):], Test: slices.Sorted(slices.Values(test))}
	p.read(d.linkPickled, "ind.*.graph")
	return d, p.err
}

func (d *draft) linkPickled(content []byte) error {
	neighbours, err := unpickle.ReadLists(content)
	for _, from := range slices.Sorted(maps.Keys(neighbours)) {
		for _, to := range neighbours[from] {
			if err := d.link(from, to); err != nil {
				return err
			}
		}
	}
	return err
}

func (p *parts) pickledMatrix(pattern string) (matrix *graphs.Matrix) {
	p.read(func(content []byte) (err error) {
		matrix, err = unpickleMatrix(content)
		return err
	}, pattern)
	return matrix
}

func unpickleMatrix(content []byte) (*graphs.Matrix, error) {
	arrays, err := unpickle.ReadCSR(content)
	if err != nil {
		return nil, err
	}
	return csrMatrix("", arrays.Shape, arrays.Starts, arrays.Cols, arrays.Values)
}

// oneHot reads labels. A row of zeros is a node without one.
func (p *parts) oneHot(pattern string) (labels []int, classes int) {
	p.read(func(content []byte) error {
		array, err := unpickle.ReadArray(content)
		if err != nil {
			return err
		}
		if classes = array.Cols; classes > maxClasses {
			return fmt.Errorf("its %d columns are over the limit of %d classes", classes, maxClasses)
		}
		labels = slices.Repeat([]int{graphs.Unlabelled}, array.Rows)
		for i, value := range array.Values {
			row := i / classes
			if value != 0 && (value != 1 || labels[row] != graphs.Unlabelled) {
				return fmt.Errorf("row %d is not one-hot", row)
			}
			if value == 1 {
				labels[row] = i % classes
			}
		}
		return nil
	}, pattern)
	return labels, classes
}

// count returns 0, 1, …, n−1.
func count(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
