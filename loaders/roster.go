package loaders

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
)

// A roster builds a draft from nodes and edges that go by their ids.
type roster struct {
	draft
	index idIndex
	// classes holds each node's class name, or "".
	classes []string
	// open says that no nodes were listed, so that the edges bring their own.
	open bool
	// alike maps the likeness of each id to the id, once an edge has named an unknown one.
	alike        map[string]string
	dangling     int
	firstUnknown string
}

func newRoster() *roster { return &roster{index: idIndex{}} }

// addNode takes a role of "train", "validation", "test" or "", in any usual spelling.
func (r *roster) addNode(id, class, role string) error {
	row := len(r.ids)
	switch _, repeated := r.index[id]; {
	case id == "":
		return errors.New("a node's id is empty")
	case id != strings.TrimSpace(id) || strings.Contains(id, "\r"):
		return fmt.Errorf("the id %.80q has blanks at an end or a carriage return, which a table of flips would lose", id)
	case repeated:
		return fmt.Errorf("the id %.80q is listed twice", id)
	case row == maxNodes:
		return checkNodeCount(row + 1)
	}
	r.index[id], r.ids, r.classes = row, append(r.ids, id), append(r.classes, class)

	var set *[]int
	switch strings.ToLower(role) {
	case "", "none", "unused":
		return nil
	case "train", "training":
		set = &r.split.Train
	case "val", "valid", "validation", "dev":
		set = &r.split.Validation
	case "test", "testing":
		set = &r.split.Test
	default:
		return fmt.Errorf("the split is %.40q, not one of train, validation and test, or empty", role)
	}
	r.split.Name, *set = ownSplit, append(*set, row)
	return nil
}

// addEdge drops an edge to a node that is not listed, unless the id looks like a garbled one.
func (r *roster) addEdge(source, target string, weight float32) error {
	from, fromErr := r.end(source)
	to, toErr := r.end(target)
	if fromErr == nil && toErr == nil && min(from, to) >= 0 {
		r.edges = append(r.edges, graphs.Entry{Row: int32(from), Col: int32(to), Value: weight})
	} else {
		r.dangling++
	}
	return cmp.Or(fromErr, toErr)
}

// end returns the row of an edge's end, or −1.
func (r *roster) end(id string) (int, error) {
	if row, known := r.index[id]; known {
		return row, nil
	}
	if r.open || id == "" {
		return len(r.ids), r.addNode(strings.Clone(id), "", "")
	}
	if row, known := r.index.row(id); known {
		return row, nil
	}
	if r.alike == nil {
		r.alike = make(map[string]string, len(r.ids))
		for _, listed := range r.ids {
			r.alike[likeness(listed)] = listed
		}
	}
	if listed, found := r.alike[likeness(id)]; found {
		return -1, fmt.Errorf("no node has the id %+.80q, but one has %+.80q: ids are text, so spell them alike", id, listed)
	}
	r.firstUnknown = cmp.Or(r.firstUnknown, id)
	return -1, nil
}

// finish numbers the classes in the order of their names.
func (r *roster) finish() (*draft, error) {
	if r.dangling > len(r.edges) {
		return nil, fmt.Errorf("%d of the %d edges name nodes that are not listed, such as %.80q", r.dangling, r.dangling+len(r.edges), r.firstUnknown)
	}
	if r.dangling > 0 {
		r.notes = append(r.notes, fmt.Sprintf("dropped %d edges to nodes that are not listed, such as %.80q", r.dangling, r.firstUnknown))
	}
	if r.open {
		if err := r.sortNodes(); err != nil {
			return nil, err
		}
	}
	names := indexOf(r.classes)
	delete(names, "")
	r.classNames = slices.SortedFunc(maps.Keys(names), compareNames)
	labels := indexOf(r.classNames)
	labels[""] = graphs.Unlabelled
	for _, class := range r.classes {
		r.labels = append(r.labels, labels[class])
	}
	return &r.draft, nil
}

// sortNodes orders the nodes that edges brought by their ids, so that the order of the edges does not matter.
func (r *roster) sortNodes() error {
	type node struct{ id, plain string }
	nodes, spellings, likenesses := make([]node, len(r.ids)), make(map[string]string, len(r.ids)), make(map[string]bool, len(r.ids))
	for i, id := range r.ids {
		nodes[i] = node{id, plainForm(id)}
		if other, both := spellings[nodes[i].plain]; both {
			return fmt.Errorf("it has both the ids %+.80q and %+.80q: ids are text, so spell them alike", other, id)
		}
		spellings[nodes[i].plain], likenesses[likeness(id)] = id, true
	}
	slices.SortFunc(nodes, func(a, b node) int { return compareNames(a.plain, b.plain) })
	rows := make([]int32, len(nodes))
	for row, n := range nodes {
		r.ids[row], rows[r.index[n.id]] = n.id, int32(row)
	}
	for i, e := range r.edges {
		r.edges[i].Row, r.edges[i].Col = rows[e.Row], rows[e.Col]
	}
	r.notes.count(len(r.ids)-len(likenesses), "kept apart %d ids that differ from another only in letter case or leading zeros")
	return nil
}
