package loaders

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/delimited"
)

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
	records := [][]string{{"source", "target", "action", "made_for"}}
	for _, flip := range p.Flips {
		records = append(records, []string{data.NodeIDs[flip.U], data.NodeIDs[flip.V], actionOf(data.Graph, flip), origin})
	}
	for _, node := range p.Targets {
		records = append(records, []string{data.NodeIDs[node], data.NodeIDs[node], "score", origin})
	}
	return []byte(delimited.Format(records)), nil
}

func decodeFlips(content []byte, data *graphs.Dataset) (graphs.Perturbation, error) {
	rows, err := delimited.Read(content, "source", "target")
	if err != nil {
		return graphs.Perturbation{}, err
	}
	list := flipList{data: data, nodes: map[string]int{}, lines: map[graphs.Edge]int{}}
	list.Origin = data.Origin(0)
	for node, id := range data.NodeIDs {
		list.nodes["'"+id] = node // As written if it looks like a formula.
	}
	for node, id := range data.NodeIDs {
		list.nodes[id] = node
	}
	for _, row := range rows {
		if err := list.add(row); err != nil {
			return graphs.Perturbation{}, fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	return list.Perturbation, nil
}

type flipList struct {
	graphs.Perturbation
	data   *graphs.Dataset
	nodes  map[string]int
	lines  map[graphs.Edge]int
	origin string
}

// asFloat matches a whole number as pandas and NumPy write it. It leaves out 1.000, which may mean a thousand.
var asFloat = regexp.MustCompile(`^\d+(\.0|\.\d+[eE]\+\d+)$`)

func (l *flipList) node(id string) (node int, known bool) {
	if node, known = l.nodes[id]; !known && asFloat.MatchString(id) {
		number, _ := strconv.ParseFloat(id, 64)
		node, known = l.nodes[strconv.FormatFloat(number, 'f', -1, 64)]
	}
	return node, known
}

func (l *flipList) add(row delimited.Row) (err error) {
	if origin := row.Fields["made_for"]; origin != "" && origin != l.origin {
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
		if ends[i], known = l.node(row.Fields[column]); !known {
			return fmt.Errorf("%s has no node with the id %q; ids are those of its source file, as `predict` prints them", l.data.Title(), row.Fields[column])
		}
	}
	pair, action := graphs.Pair(ends[0], ends[1]), strings.ToLower(row.Fields["action"])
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
	l.lines[pair] = row.Line
	return nil
}
