package loaders

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const maxXMLDepth = 64

// A graphMLItem is a key, a node or an edge.
type graphMLItem struct {
	line       int
	attributes []xml.Attr
	// data maps the ids of keys to values. A key's own default is under "".
	data map[string]string
}

func attribute(attributes []xml.Attr, name string) string {
	for _, a := range attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (i graphMLItem) get(name string) string { return attribute(i.attributes, name) }

// A graphML is a document's one graph, as written.
type graphML struct {
	keys, nodes, edges []graphMLItem
	graphs             int
	undirected         bool
}

func parseGraphML(text string) (*graphML, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var (
		g     graphML
		path  []string
		item  graphMLItem
		key   string
		value strings.Builder
	)
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
			if err = g.open(path, token.Attr); isItem(path) {
				item = graphMLItem{line, token.Attr, map[string]string{}}
			} else if isValue(path) {
				key = attribute(token.Attr, "key")
				value.Reset()
			}
		case xml.CharData:
			if isValue(path) {
				value.Write(token)
			}
		case xml.EndElement:
			if isValue(path) {
				item.data[key] = strings.TrimSpace(value.String())
			} else if isItem(path) {
				list := map[string]*[]graphMLItem{"key": &g.keys, "node": &g.nodes, "edge": &g.edges}[token.Name.Local]
				*list = append(*list, item)
			}
			path = path[:len(path)-1]
		}
		if errors.Is(err, io.EOF) {
			return &g, nil
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New("malformed XML: " + syntax.Msg)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func isItem(path []string) bool {
	return len(path) == 2 && path[1] == "key" || len(path) == 3 && path[1] == "graph" && (path[2] == "node" || path[2] == "edge")
}

func isValue(path []string) bool {
	last := len(path) - 1
	return last > 0 && isItem(path[:last]) && (path[last] == "data" || path[last] == "default")
}

func (g *graphML) open(path []string, attributes []xml.Attr) error {
	switch name := path[len(path)-1]; {
	case path[0] != "graphml":
		return fmt.Errorf("the document is <%.40s>, not <graphml>", name)
	case len(path) > maxXMLDepth:
		return fmt.Errorf("it is nested more than the limit of %d deep", maxXMLDepth)
	case name == "hyperedge":
		return errors.New("hyperedges are not supported")
	case name == "graph" && !slices.Contains(path, "data"):
		if g.graphs++; g.graphs > 1 {
			return errors.New("a second or nested graph starts here, and only one is supported")
		}
		g.undirected = attribute(attributes, "edgedefault") == "undirected"
	}
	return nil
}

// graphMLColumns are the attributes that nodes or edges may have, as the columns of a table.
type graphMLColumns struct {
	names, defaults []string
	numeric         []bool
	// ofKey maps the id of a key to its column. NetworkX declares one name once for each type of its values.
	ofKey map[string]int
}

func (g *graphML) columnsFor(kind string) graphMLColumns {
	c, ofName := graphMLColumns{ofKey: map[string]int{}}, map[string]int{}
	for _, key := range g.keys {
		if !slices.Contains([]string{kind, "all", ""}, key.get("for")) {
			continue
		}
		name := cmp.Or(key.get("attr.name"), key.get("id"))
		if _, seen := ofName[name]; !seen {
			ofName[name] = len(c.names)
			c.names, c.defaults = append(c.names, name), append(c.defaults, key.data[""])
			c.numeric = append(c.numeric, slices.Contains([]string{"boolean", "int", "long", "float", "double"}, key.get("attr.type")))
		}
		c.ofKey[key.get("id")] = ofName[name]
	}
	return c
}

// row returns an item's value in each column.
func (c graphMLColumns) row(item graphMLItem) ([]string, error) {
	fields := slices.Clone(c.defaults)
	for _, key := range slices.Sorted(maps.Keys(item.data)) {
		column, declared := c.ofKey[key]
		if !declared {
			return nil, fmt.Errorf("the key %.40q is not declared for it", key)
		}
		fields[column] = item.data[key]
	}
	return fields, nil
}
