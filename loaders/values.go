package loaders

import (
	"fmt"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/delimited"
)

// featureRows collects features from text, a node at a time.
type featureRows struct {
	numbers delimited.Numbers
	// names are those of the columns, if they have any.
	names       []string
	entries     []graphs.Entry
	rows, width int
}

func (f *featureRows) add(line int, fields []string) error {
	if f.rows == 0 {
		f.width = len(fields)
	}
	if len(fields) != f.width {
		return fmt.Errorf("it has %d features, and the first node %d", len(fields), f.width)
	}
	for col, field := range fields {
		value, err := f.numbers.Parse(line, field)
		switch {
		case err != nil && f.names != nil && f.rows > 0:
			return fmt.Errorf("column %s: %w", f.names[col], err)
		case err != nil && f.names != nil:
			return fmt.Errorf("column %[1]s: %[2]w; if the column is not a feature, give the option label=%[1]s or ignore=%[1]s", f.names[col], err)
		case err != nil:
			return fmt.Errorf("feature %d: %w", col+1, err)
		case value != 0:
			f.entries = append(f.entries, graphs.Entry{Row: int32(f.rows), Col: int32(col), Value: value})
		}
	}
	f.rows++
	return nil
}

// matrix returns nil if there are no columns.
func (f *featureRows) matrix() (*graphs.Matrix, error) {
	if err := f.numbers.Doubt(); err != nil || f.width == 0 {
		return nil, err
	}
	return graphs.NewMatrix(f.rows, f.width, f.entries)
}

// A classReader reads class names from text, and refuses those that may not mean what they say.
type classReader struct {
	// unlabelled is File.Unlabelled.
	unlabelled string
	spellings  map[string]string
}

func (c *classReader) read(class string) (string, error) {
	if class == "" || class == c.unlabelled {
		return "", nil
	}
	switch first, seen := c.spellings[likeness(class)]; {
	case first == class:
		return first, nil
	case seen:
		return "", fmt.Errorf("the label %+.80q looks like %+.80q above: spell one class alike, and two classes apart", class, first)
	case c.unlabelled == "" && (isMissing(class) || class == "-1" || class == "-1.0"):
		return "", fmt.Errorf("the label %[1]q may be a class or mean none: give the option unlabelled=%[1]s, or unlabelled=empty to keep it as a class", class)
	}
	class = strings.Clone(class)
	c.spellings[likeness(class)] = class
	return class, nil
}

// A nodeReader adds nodes whose labels and features are text to a roster.
type nodeReader struct {
	*roster
	classReader
	featureRows
}

func (f File) nodeReader(separator rune) *nodeReader {
	numbers := delimited.Numbers{Mark: map[string]byte{"point": '.', "comma": ','}[f.Decimal], Separator: separator}
	return &nodeReader{newRoster(), classReader{f.Unlabelled, map[string]string{}}, featureRows{numbers: numbers}}
}

func (n *nodeReader) readNode(line int, id, class, role string, features []string) error {
	class, err := n.read(class)
	if err != nil {
		return err
	}
	if err := n.addNode(strings.Clone(id), class, role); err != nil {
		return err
	}
	return n.add(line, features)
}

// endNodes is called after the last node.
func (n *nodeReader) endNodes() (err error) {
	if err := checkNodeCount(len(n.ids)); err != nil {
		return err
	}
	n.features, err = n.matrix()
	n.featureNames = n.names
	return err
}

// readWeight reads an edge's weight. Only its sign matters, so its decimal mark is never in doubt.
func readWeight(text string) (float32, error) {
	weight, err := new(delimited.Numbers).Parse(0, text)
	if err != nil {
		return 0, fmt.Errorf("the weight: %w", err)
	}
	if weight < 0 {
		return 0, fmt.Errorf("the edge has the negative weight %s", text)
	}
	return weight, nil
}
