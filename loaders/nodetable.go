package loaders

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

var (
	nodeTables = []string{"nodes.csv", "nodes.tsv", "nodes.txt"}
	edgeTables = []string{"edges.csv", "edges.tsv", "edges.txt"}
	idColumns  = []string{"id", "node_id", "node"}
	// maskColumns are the split as PyG has it, in the order of maskRoles.
	maskColumns = []string{"train_mask", "val_mask", "test_mask"}
	maskRoles   = []string{"train", "validation", "test"}
)

// readTables reads edges.csv, and nodes.csv if it is there.
func (f File) readTables(p *parts) (*draft, error) {
	r := newRoster()
	if r.open = !p.has(nodeTables...); r.open {
		p.check(f.takesOnly(edgeOptions) == nil, "it lacks the file nodes.csv, which the options need")
	} else {
		p.text(func(text string) (err error) {
			r, err = f.readNodeTable(text)
			return err
		}, nodeTables...)
	}
	return f.readEdgeFile(p, r, edgeTables...)
}

func (f File) readNodeTable(text string) (*roster, error) {
	table, found := delimited.Find(text, func(header []string) bool { return f.idColumn(header) >= 0 })
	if !found {
		return nil, fmt.Errorf("line 1: no header has the column %s; name the column of ids with the option id=NAME", cmp.Or(f.ID, "id"))
	}
	columns, err := f.nodeColumns(table.Header)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", table.Above, err)
	}
	n := f.nodeReader(table.Separator)
	n.notes.count(table.Titles, "skipped %d lines above the header of the nodes")
	n.notes.count(table.DropComments(true), "skipped %d comments among the nodes")
	n.notes.count(columns.unnamed, "ignored %d columns without a name")
	last := 0
	err = table.Rows(func(line int, fields []string) error {
		last = line
		return columns.read(n, line, fields)
	})
	if err := cmp.Or(err, n.endNodes()); err != nil {
		return nil, err
	}
	if row := len(n.ids) - 1; isTotal(n.ids[row]) && n.classes[row] == "" {
		return nil, fmt.Errorf("line %d: %q looks like a row of sums, not a node: delete it, or move it up", last, n.ids[row])
	}
	return n.roster, nil
}

// orDefault returns the name that the user gave, or else the usual ones.
func orDefault(given string, usual ...string) []string {
	if given != "" {
		return []string{given}
	}
	return usual
}

func (f File) labelColumn(header []string) int {
	return delimited.Column(header, orDefault(f.Label, "label", "class")...)
}

// idColumn falls back on a first column without a name, as pandas and R write their index.
func (f File) idColumn(header []string) int {
	column := delimited.Column(header, orDefault(f.ID, idColumns...)...)
	if column < 0 && f.ID == "" && len(header) > 0 && header[0] == "" && f.labelColumn(header) >= 0 {
		return 0
	}
	return column
}

// nodeColumns holds positions in a table's header. An absent column has −1.
type nodeColumns struct {
	id, label, split int
	masks, features  []int
	featureNames     []string
	unnamed          int
}

func (f File) nodeColumns(header []string) (c nodeColumns, err error) {
	named := func(list string) (columns []int) {
		names := strings.FieldsFunc(list, func(r rune) bool { return r == '+' })
		if delimited.Column(header, list) >= 0 {
			names = []string{list}
		}
		for _, name := range names {
			if columns = append(columns, delimited.Column(header, name)); slices.Contains(columns, -1) {
				err = cmp.Or(err, fmt.Errorf("there is no column %q among %.200s", name, strings.Join(header, ", ")))
			}
		}
		return columns
	}
	named(f.Label)
	named(f.Split)
	ignored, wanted := named(f.Ignore), named(f.Features)
	if err != nil {
		return c, err
	}
	header = slices.Clone(header)
	c.id = f.idColumn(header)
	for _, column := range ignored {
		header[column] = ""
	}
	c.label, c.split = f.labelColumn(header), delimited.Column(header, orDefault(f.Split, "split")...)
	for _, name := range maskColumns {
		c.masks = append(c.masks, delimited.Column(header, name))
	}
	roles := slices.DeleteFunc(append([]int{c.id, c.label, c.split}, c.masks...), func(column int) bool { return column < 0 })
	for column, name := range header {
		switch {
		case slices.Contains(roles, column) && slices.Contains(wanted, column):
			return c, fmt.Errorf("the column %s holds ids, labels or the split, so it cannot be a feature", name)
		case slices.Contains(roles, column) || slices.Contains(ignored, column) || wanted != nil && !slices.Contains(wanted, column):
		case name == "" || strings.HasPrefix(name, "Unnamed: "):
			c.unnamed++
		case slices.ContainsFunc(roles, func(role int) bool { return strings.EqualFold(header[role], name) }):
			return c, fmt.Errorf("the column %s is named twice", name)
		default:
			c.features, c.featureNames = append(c.features, column), append(c.featureNames, name)
		}
	}
	return c, nil
}

func (c nodeColumns) read(n *nodeReader, line int, fields []string) error {
	at := func(column int) string { return fieldAt(fields, column) }
	role := at(c.split)
	for i, column := range c.masks {
		set, err := new(delimited.Numbers).Parse(line, cmp.Or(at(column), "0"))
		switch {
		case err != nil:
			return fmt.Errorf("column %s: %w", maskColumns[i], err)
		case set != 0 && role != "":
			return errors.New("the splits overlap: the node is in both " + role + " and " + maskRoles[i])
		case set != 0:
			role = maskRoles[i]
		}
	}
	features := make([]string, len(c.features))
	for i, column := range c.features {
		features[i] = fields[column]
	}
	n.names = c.featureNames
	return n.readNode(line, at(c.id), at(c.label), role, features)
}

// fieldAt returns "" for an absent column.
func fieldAt(fields []string, column int) string {
	if column < 0 {
		return ""
	}
	return fields[column]
}
