package loaders

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

var (
	sourceColumns = []string{"source", "src", "from", "source_id", "from_id", "from_node", "from_node_id", "node1", "id1"}
	targetColumns = []string{"target", "dst", "to", "target_id", "to_id", "to_node", "to_node_id", "node2", "id2", "destination"}
)

const maxEdgeColumns = 10_000

// readEdgeList reads a graph that is only its edges.
func (f File) readEdgeList(p *parts) (*draft, error) {
	r := newRoster()
	r.open = true
	d, err := f.readEdgeFile(p, r, "*")
	if part, ok := errors.AsType[fileError](err); ok {
		part.cause = fmt.Errorf("%w (read as an edge list, since its name is not that of another format)", part.cause)
		return nil, part
	}
	return d, err
}

func (f File) readEdgeFile(p *parts, r *roster, patterns ...string) (d *draft, err error) {
	p.text(func(text string) error {
		if err := f.readEdges(text, r); err != nil {
			return err
		}
		d, err = r.finish()
		return err
	}, patterns...)
	return d, p.err
}

// An edgeReader adds the records of one file to a roster. Its weight is −1 if there is no such column.
type edgeReader struct {
	*roster
	source, target, weight int
	// firstLines holds the line on which each node of an open roster was first named.
	firstLines []int
	lastLine   int
}

func (f File) readEdges(text string, r *roster) error {
	e := &edgeReader{roster: r}
	table, found := delimited.Find(text, func(header []string) bool {
		if len(header) > maxEdgeColumns {
			return false
		}
		e.source = delimited.Column(header, orDefault(f.Source, sourceColumns...)...)
		e.target = delimited.Column(header, orDefault(f.Target, targetColumns...)...)
		e.weight = delimited.Column(header, orDefault(f.Weight, "weight")...)
		return min(e.source, e.target) >= 0 && e.source != e.target && (e.weight >= 0 || f.Weight == "")
	})
	var err error
	switch {
	case hasPrefixFold(text, matrixMarketBanner):
		return errors.New("line 1: it is a Matrix Market file, so its name must end in .mtx")
	case found:
		err = e.readTable(table)
	case f.Source+f.Target+f.Weight != "":
		return fmt.Errorf("line 1: no header has the columns %s", strings.Join(delimited.Trim([]string{cmp.Or(f.Source, "source"), cmp.Or(f.Target, "target"), f.Weight}), ", "))
	default:
		err = e.readBare(text)
	}
	if err != nil || !r.open {
		return err
	}
	return e.checkNewNodes()
}

// checkNewNodes refuses cells that are not ids. With no list of nodes to check against, they would become nodes.
func (e *edgeReader) checkNewNodes() error {
	texts := slices.DeleteFunc(count(len(e.ids)), func(node int) bool { return isDigits(withoutFraction(e.ids[node])) })
	for _, node := range texts {
		switch id, line := e.ids[node], e.firstLines[node]; {
		case line == e.lastLine && len(e.edges) > 1 && isTotal(id):
			return fmt.Errorf("line %d: it looks like a row of sums, not an edge: delete it, or move it up", line)
		case 2*len(texts) < len(e.ids) && isMissing(id):
			return fmt.Errorf("line %d: among ids that are numbers, %q looks like a missing value", line, id)
		}
	}
	return nil
}

func (e *edgeReader) readTable(table delimited.Table) error {
	e.notes.count(table.Titles, "skipped %d lines above the header of the edges")
	e.notes.count(table.DropComments(!e.open || table.Separator != delimited.Blanks), "skipped %d comments among the edges")
	var others []string
	for column, name := range table.Header {
		if name != "" && !slices.Contains([]int{e.source, e.target, e.weight}, column) {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		e.notes = append(e.notes, fmt.Sprintf("ignored the edges' columns %.200s", strings.Join(others, ", ")))
	}
	return table.Rows(e.read)
}

func (e *edgeReader) read(line int, fields []string) (err error) {
	weight := float32(1)
	if e.weight >= 0 {
		if weight, err = readWeight(fields[e.weight]); err != nil {
			return err
		}
	}
	e.lastLine = line
	err = e.addEdge(fields[e.source], fields[e.target], weight)
	for e.open && len(e.firstLines) < len(e.ids) {
		e.firstLines = append(e.firstLines, line)
	}
	return err
}

// readBare reads lines of a source, a target, and perhaps a weight and a time, as SNAP and KONECT write them.
func (e *edgeReader) readBare(text string) error {
	if strings.HasSuffix(delimited.FirstRecord(text), "}") {
		text = networkXData.ReplaceAllStringFunc(text, networkXWeight)
	}
	first := delimited.FirstRecord(text)
	if first == "" {
		return errors.New("it holds neither edges nor a header")
	}
	body := delimited.Body{Text: text, Separator: separatorOf(first)}
	e.notes.count(body.DropComments(false), "skipped %d comments among the edges")
	width, firstLine := len(delimited.Fields(first, body.Separator)), 0
	if e.source, e.target, e.weight = 0, 1, 2; width < 3 {
		e.weight = -1
	}
	err := body.Each(func(line int, fields []string) error {
		var err error
		switch fields = delimited.Trim(fields); {
		case width < 2 || width > 4:
			err = fmt.Errorf("it has %d fields, but an edge is a source, a target, and perhaps a weight and a time", width)
		case len(fields) != width:
			err = fmt.Errorf("it has %d fields, and line %d has %d", len(fields), firstLine, width)
		default:
			err = e.read(line, fields)
		}
		if firstLine = cmp.Or(firstLine, line); err != nil && line == firstLine {
			err = fmt.Errorf("%w. %s", err, headerAdvice)
		}
		return err
	})
	if err == nil && width == 2 && e.isStray(delimited.Fields(first, body.Separator)) {
		return fmt.Errorf("line %d: %.80q may be an edge, a title or a header, since no other line has its names. %s", firstLine, first, headerAdvice)
	}
	if width == 4 {
		e.notes = append(e.notes, "ignored the edges' fourth column")
	}
	return err
}

const headerAdvice = "Start a title with #, and give the file the header source,target or name its own with the options source= and target="

// isStray reports whether neither end of the first edge is a number or a node known from elsewhere.
func (e *edgeReader) isStray(ends []string) bool {
	return !slices.ContainsFunc(ends, func(id string) bool {
		row, known := e.index.row(id)
		return isDigits(withoutFraction(id)) || known && (!e.open || len(e.edges) == 1 || e.mentions(int32(row)) > 1)
	})
}

// mentions counts the edges at a node.
func (e *edgeReader) mentions(node int32) (count int) {
	for _, edge := range e.edges {
		if edge.Row == node || edge.Col == node {
			count++
		}
	}
	return count
}

var blanksAndDecimalComma = regexp.MustCompile(`^\s*[^\s,]+\s+[^\s,]+\s+-?\d+,\d+\s*$`)

func separatorOf(record string) rune {
	for _, separator := range "\t;,|" {
		if len(delimited.Fields(record, separator)) > 1 && (separator != ',' || !blanksAndDecimalComma.MatchString(record)) {
			return separator
		}
	}
	return delimited.Blanks
}

// networkx.write_edgelist ends each line with a dictionary, such as {} or {'weight': 4}.
var (
	networkXData   = regexp.MustCompile(`(?m)\{.*\}$`)
	networkXNumber = regexp.MustCompile(`'weight': (?:np\.\w+\()?([^,)}]+)`)
)

func networkXWeight(dictionary string) string {
	if match := networkXNumber.FindStringSubmatch(dictionary); match != nil {
		return match[1]
	}
	return "1"
}
