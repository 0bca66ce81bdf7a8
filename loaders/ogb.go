package loaders

import (
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/delimited"
)

// The files of a node-classification task in the Open Graph Benchmark. Only the mapping has a header.
const (
	ogbNodeCount  = "raw/num-node-list.csv"
	ogbEdgeCount  = "raw/num-edge-list.csv"
	ogbEdges      = "raw/edge.csv"
	ogbFeatures   = "raw/node-feat.csv"
	ogbLabels     = "raw/node-label.csv"
	ogbYears      = "raw/node_year.csv"
	ogbTrain      = "split/*/train.csv"
	ogbValidation = "split/*/valid.csv"
	ogbTest       = "split/*/test.csv"
	ogbClassNames = "mapping/labelidx2*.csv"
)

// readOGB follows read_csv_graph_raw in the ogb package.
func readOGB(p *parts) (*draft, error) {
	nodes, edges := p.integers(ogbNodeCount), p.integers(ogbEdgeCount)
	p.check(len(nodes) == 1 && len(edges) == 1, "%s and %s must describe one graph, not %d and %d", ogbNodeCount, ogbEdgeCount, len(nodes), len(edges))
	if p.err != nil {
		return nil, p.err
	}
	if err := checkNodeCount(nodes[0]); err != nil {
		return nil, fileError{ogbNodeCount, err}
	}
	d := &draft{ids: numbered(nodes[0])}
	p.records(ogbEdges, 2, func(fields []string) error {
		from, to, err := wholePair(fields)
		if err != nil {
			return err
		}
		return d.link(from, to)
	})
	p.check(len(d.edges) == edges[0], "%s has %d edges, but %s says %d", ogbEdges, len(d.edges), ogbEdgeCount, edges[0])
	if p.has(ogbLabels) {
		p.records(ogbLabels, 1, d.addOGBLabel)
		p.check(len(d.labels) == nodes[0], "%s has %d labels for %d nodes", ogbLabels, len(d.labels), nodes[0])
	}
	if p.has(ogbClassNames) {
		p.records(ogbClassNames, 2, d.addOGBClassName)
	}
	if p.has(ogbTrain, ogbValidation, ogbTest) {
		d.split = graphs.Split{Train: p.integers(ogbTrain), Validation: p.integers(ogbValidation), Test: p.integers(ogbTest)}
		if p.err == nil {
			d.split.Name = "OGB " + path.Base(path.Dir(p.files.Find(ogbTrain)[0]))
		}
	}
	if p.has(ogbFeatures) {
		p.text(d.readOGBFeatures, ogbFeatures)
	}
	return d, p.err
}

// addOGBLabel takes "nan" for a node without a label, as OGB does.
func (d *draft) addOGBLabel(fields []string) (err error) {
	label := graphs.Unlabelled
	if !strings.EqualFold(fields[0], "nan") {
		label, err = wholeNumber(fields[0])
	}
	d.labels = append(d.labels, label)
	return err
}

func (d *draft) addOGBClassName(fields []string) error {
	switch label, err := wholeNumber(fields[0]); {
	case err != nil && d.classNames == nil: // The header.
		d.classNames = []string{}
	case err != nil || label != len(d.classNames):
		return fmt.Errorf("it names class %.40q where class %d is due", fields[0], len(d.classNames))
	default:
		d.classNames = append(d.classNames, fields[1])
	}
	return nil
}

func (d *draft) readOGBFeatures(text string) error {
	rows, width := 0, 0
	entries := make([]graphs.Entry, 0, strings.Count(text, ",")+len(d.ids))
	err := delimited.Body{Text: text, Separator: ','}.Each(func(_ int, fields []string) error {
		if rows == 0 {
			width = len(fields)
		}
		if len(fields) != width {
			return fmt.Errorf("it has %d features, and the first row %d", len(fields), width)
		}
		for col, field := range fields {
			value, err := strconv.ParseFloat(field, 32)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("%.40q is not a finite number", field)
			}
			entries = append(entries, graphs.Entry{Row: int32(rows), Col: int32(col), Value: float32(value)})
		}
		rows++
		return nil
	})
	if err != nil {
		return err
	}
	if rows != len(d.ids) {
		return fmt.Errorf("it has %d rows for %d nodes", rows, len(d.ids))
	}
	d.features, err = graphs.NewMatrix(rows, width, entries)
	return err
}
