package loaders

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/internal/delimited"
	"github.com/gauntlet/gauntlet/internal/npz"
)

const (
	geomNodes = "out1_node_feature_label.txt"
	geomEdges = "out1_graph_edges.txt"
)

// readGeomGCN reads the two tables of Pei et al., and the masks of a split if they lie beside them.
func (f File) readGeomGCN(p *parts) (*draft, error) {
	n := f.nodeReader('\t')
	p.text(n.readGeomNodes, geomNodes)
	var d *draft
	p.text(func(text string) error {
		table, found := delimited.Find(text, func(header []string) bool { return len(header) == 2 && delimited.Key(header[0]) == "nodeid" })
		if !found {
			return errors.New("line 1: no header has the columns node_id and node_id")
		}
		table.Header = []string{"source", "target"}
		err := (&edgeReader{roster: n.roster, source: 0, target: 1, weight: -1}).readTable(table)
		if err == nil {
			d, err = n.finish()
		}
		return err
	}, geomEdges)
	if masks := fmt.Sprintf("*_split_*_%d.npz", f.Fold); f.Fold > 0 || p.has(masks) {
		p.read(func(content []byte) error {
			archive, err := npz.Open(content)
			if err == nil {
				err = d.readSplit(archive, 0)
				d.split.Name = foldName(f.Fold)
			}
			return err
		}, masks)
	}
	return d, p.err
}

// readGeomNodes puts the nodes in the order of their ids, which is that of the masks.
func (n *nodeReader) readGeomNodes(text string) error {
	table, found := delimited.Find(text, func(header []string) bool { return len(header) == 3 && delimited.Key(header[0]) == "nodeid" })
	if !found {
		return errors.New("line 1: no header has the columns node_id, feature and label")
	}
	type record struct {
		line                int
		id, features, class string
	}
	var records []record
	table.DropComments(false)
	err := table.Rows(func(line int, fields []string) error {
		records = append(records, record{line, fields[0], fields[1], fields[2]})
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(records, func(a, b record) int { return compareNames(a.id, b.id) })
	for _, r := range records {
		if err := n.readNode(r.line, r.id, r.class, "", strings.Split(r.features, ",")); err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return n.endNodes()
}
