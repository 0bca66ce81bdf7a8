package loaders

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/delimited"
)

var flipColumns = []string{"source", "target", "action", "made_for"}

func actionOf(g *graphs.Graph, pair graphs.Edge) string {
	if g.Has(pair) {
		return "remove"
	}
	return "add"
}

// encodeFlips writes a row for each flip, in order, and one for each target. Nodes go by their ids.
func encodeFlips(data *graphs.Dataset, p graphs.Perturbation) ([]byte, error) {
	if len(p.Features) > 0 {
		return nil, errors.New("a .csv file lists only flipped edges, and this attack changes features: write an .npz file")
	}
	origin := formatOrigin(p.Origin)
	records := [][]string{flipColumns}
	for _, flip := range p.Flips {
		records = append(records, []string{data.NodeIDs[flip.U], data.NodeIDs[flip.V], actionOf(data.Graph, flip), origin})
	}
	for _, node := range p.Targets {
		records = append(records, []string{data.NodeIDs[node], data.NodeIDs[node], "score", origin})
	}
	return []byte(delimited.Format(records)), nil
}

func decodeFlips(content []byte, data *graphs.Dataset) (graphs.Perturbation, error) {
	text, err := delimited.Text(content)
	if err != nil {
		return graphs.Perturbation{}, err
	}
	table, found := delimited.Find(text, func(header []string) bool {
		return delimited.Column(header, "source") >= 0 && delimited.Column(header, "target") >= 0
	})
	if !found {
		return graphs.Perturbation{}, errors.New("no header names the columns source and target")
	}
	list := flipList{data: data, nodes: indexOf(data.NodeIDs), lines: map[graphs.Edge]int{}}
	list.Origin = data.Origin(0)
	columns := map[string]int{}
	for _, name := range flipColumns {
		columns[name] = delimited.Column(table.Header, name)
	}
	err = table.Rows(func(line int, fields []string) error {
		return list.add(line, func(name string) string { return fieldAt(fields, columns[name]) })
	})
	return list.Perturbation, err
}

type flipList struct {
	graphs.Perturbation
	data   *graphs.Dataset
	nodes  idIndex
	lines  map[graphs.Edge]int
	origin string
}

func (l *flipList) add(line int, field func(column string) string) (err error) {
	if origin := field("made_for"); origin != "" && origin != l.origin {
		if l.origin != "" {
			return errors.New("it comes from another attack than the lines above")
		}
		l.origin = origin
		if l.Origin, err = originFor(l.data, origin); err != nil {
			return err
		}
	}
	var ends [2]int
	for i, column := range []string{"source", "target"} {
		var known bool
		if ends[i], known = l.nodes.row(field(column)); !known {
			return fmt.Errorf("%s has no node with the id %q; ids are those of its source file, as `predict` prints them", l.data.Title(), field(column))
		}
	}
	pair, action := graphs.Pair(ends[0], ends[1]), strings.ToLower(field("action"))
	switch {
	case l.lines[pair] > 0:
		return fmt.Errorf("it repeats the pair of line %d: list each pair once, in one direction", l.lines[pair])
	case action == "score" && pair.U == pair.V:
		l.Targets = append(l.Targets, ends[0])
	case pair.U == pair.V:
		return errors.New("it is a self-loop")
	case action != "" && action != actionOf(l.data.Graph, pair):
		return fmt.Errorf("its action is %q, but in %s a flip of that pair would %s an edge", action, l.data.Title(), actionOf(l.data.Graph, pair))
	default:
		l.Flips = append(l.Flips, pair)
	}
	l.lines[pair] = line
	return nil
}
