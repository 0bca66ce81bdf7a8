package loaders

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

// maxGraphMLValues limits (nodes + edges) × keys, since a default gives every item a value.
const maxGraphMLValues = 200_000_000

// readGraphML takes the nodes' numeric attributes as features, and one attribute as the class.
func (f File) readGraphML(p *parts) (d *draft, err error) {
	p.text(func(text string) error {
		g, err := parseGraphML(text)
		if err != nil {
			return err
		}
		if (len(g.nodes)+len(g.edges))*len(g.keys) > maxGraphMLValues {
			return fmt.Errorf("its nodes and edges times its keys are over the limit of %d", maxGraphMLValues)
		}
		r, err := f.readGraphMLNodes(g)
		if err == nil {
			err = f.readGraphMLEdges(g, r)
		}
		if err == nil {
			d, err = r.finish()
		}
		return err
	}, "*.graphml")
	return d, p.err
}

// each visits the items with their values, and puts the line into any error.
func (c graphMLColumns) each(items []graphMLItem, visit func(item graphMLItem, fields []string) error) error {
	for _, item := range items {
		fields, err := c.row(item)
		if err == nil {
			err = visit(item, fields)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", item.line, err)
		}
	}
	return nil
}

func (f File) readGraphMLNodes(g *graphML) (*roster, error) {
	attributes := g.columnsFor("node")
	f.Label = cmp.Or(f.Label, attributes.likelyClass(g.nodes))
	f.ID = "<node id>"
	columns, err := f.nodeColumns(append(slices.Clip(attributes.names), f.ID))
	if err != nil {
		return nil, err
	}
	if f.Features == "" {
		columns.keepFeatures(func(column int) bool {
			return attributes.numeric[column] && delimited.Key(attributes.names[column]) != "id"
		})
	}
	n := f.nodeReader(0)
	n.numbers.Mark, n.undirected = '.', g.undirected
	if f.Label == "" {
		columns.label = -1
	} else {
		n.notes = append(n.notes, "took the class from the attribute "+f.Label)
	}
	if len(columns.features) > 0 {
		n.notes = append(n.notes, fmt.Sprintf("took the features from the attributes %.200s", strings.Join(columns.featureNames, ", ")))
	}
	err = attributes.each(g.nodes, func(node graphMLItem, fields []string) error {
		return columns.read(n, node.line, append(fields, node.get("id")))
	})
	return n.roster, cmp.Or(err, n.endNodes())
}

func (c *nodeColumns) keepFeatures(keep func(column int) bool) {
	features, names := c.features, c.featureNames
	c.features, c.featureNames = nil, nil
	for i, column := range features {
		if keep(column) {
			c.features, c.featureNames = append(c.features, column), append(c.featureNames, names[i])
		}
	}
}

// likelyClass returns the first usual name whose values repeat as classes do. In GraphML, "label" is often a caption.
func (c graphMLColumns) likelyClass(nodes []graphMLItem) string {
	for _, name := range []string{"class", "label", "value", "club", "community"} {
		column, values := delimited.Column(c.names, name), map[string]bool{}
		if column < 0 {
			continue
		}
		_ = c.each(nodes, func(_ graphMLItem, fields []string) error { // Reading the nodes reports any error.
			values[fields[column]] = true
			return nil
		})
		if len(values) <= max(len(nodes)/2, min(len(nodes)-1, 10)) {
			return c.names[column]
		}
	}
	return ""
}

func (f File) readGraphMLEdges(g *graphML, r *roster) error {
	attributes := g.columnsFor("edge")
	column := delimited.Column(attributes.names, orDefault(f.Weight, "weight")...)
	if column < 0 && f.Weight != "" {
		return fmt.Errorf("the edges have no attribute %q", f.Weight)
	}
	return attributes.each(g.edges, func(edge graphMLItem, fields []string) (err error) {
		weight := float32(1)
		if column >= 0 && fields[column] != "" {
			if weight, err = readWeight(fields[column]); err != nil {
				return err
			}
		}
		return r.addEdge(edge.get("source"), edge.get("target"), weight)
	})
}
