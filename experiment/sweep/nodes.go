package sweep

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gauntlet/gauntlet/internal/options"
)

// Values are read from their text, so that YAML's own guesses (010 as 8, 0.10 as 0.1) never apply.

func errorAt(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }

func document(text string) (*yaml.Node, error) {
	var first *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && first == nil:
			return nil, errors.New("it is empty: a sweep needs the keys data and models")
		case errors.Is(err, io.EOF):
			return first, nil
		case err != nil:
			return nil, fmt.Errorf("it is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		case resolve(next.Content[0]) == nil:
		case first != nil:
			return nil, errorAt(&next, errors.New("a second document begins, but a file holds one sweep"))
		default:
			first = next.Content[0]
		}
	}
}

// resolve follows an alias, and returns nil for a value that is left out.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind == yaml.ScalarNode && node.Tag == "!!null" {
		return nil
	}
	return node
}

// pairs visits a mapping in order.
func pairs(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return errorAt(node, errors.New("expected lines of the form key: value"))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if line, repeated := lines[key.Value]; repeated {
			return errorAt(key, fmt.Errorf("%s is already given on line %d", key.Value, line))
		}
		lines[key.Value] = key.Line
		if err := visit(key, resolve(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func fields(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	values := map[string]*yaml.Node{}
	return values, pairs(node, func(key, value *yaml.Node) error {
		if !slices.Contains(known, key.Value) {
			return errorAt(key, fmt.Errorf("unknown key %q: choose from %s", key.Value, strings.Join(known, ", ")))
		}
		if values[key.Value] = value; value == nil {
			return errorAt(key, fmt.Errorf("%s has no value: give one, or leave the key out", key.Value))
		}
		return nil
	})
}

// items visits the entries of a list. A single value is a list of one.
func items(node *yaml.Node, visit func(item *yaml.Node) error) error {
	if node == nil {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		return visit(node)
	}
	for _, item := range node.Content {
		if resolve(item) == nil {
			return errorAt(item, errors.New("an entry of the list is empty"))
		}
		if err := visit(resolve(item)); err != nil {
			name, _, _ := strings.Cut(item.Value, ":")
			if node.Style == yaml.FlowStyle && strings.Contains(name, "=") {
				return fmt.Errorf("%w (within [ ], a comma ends an entry: put one with several options in quotes)", err)
			}
			return err
		}
	}
	return nil
}

func one[T any](node *yaml.Node, into *T, parse func(string) (T, error)) (err error) {
	if node == nil {
		return nil
	}
	if node.Kind != yaml.ScalarNode {
		return errorAt(node, errors.New("expected a single value"))
	}
	if *into, err = parse(strings.TrimSpace(node.Value)); err != nil {
		return errorAt(node, err)
	}
	return nil
}

func list[T any](node *yaml.Node, into *[]T, parse func(string) (T, error)) error {
	return items(node, func(item *yaml.Node) error {
		var value T
		err := one(item, &value, parse)
		*into = append(*into, value)
		return err
	})
}

const maxCombinations = 10_000

// methods is list for entries that may also be a name with lists of options, which gives every combination.
func methods[T any](node *yaml.Node, into *[]T, parse func(string) (T, error)) error {
	return items(node, func(item *yaml.Node) error {
		if item.Kind == yaml.SequenceNode {
			return errorAt(item, errors.New("expected a name, not a list within the list"))
		}
		texts := []*yaml.Node{item}
		if item.Kind == yaml.MappingNode {
			var err error
			if texts, err = combinations(item, func(text string) error { _, err := parse(text); return err }); err != nil {
				return err
			}
		}
		return list(&yaml.Node{Kind: yaml.SequenceNode, Content: texts}, into, parse)
	})
}

// combinations writes out a method with each choice of its options, the last varying fastest.
// Each value is checked as it is added, so that a mistake gets its own line.
func combinations(entry *yaml.Node, check func(string) error) ([]*yaml.Node, error) {
	keys, err := fields(entry, "name", "options")
	if err != nil {
		return nil, err
	}
	if keys["name"] == nil {
		return nil, errorAt(entry, errors.New("the entry needs a name"))
	}
	checked := func(text string) (string, error) { return text, check(text) }
	var name string
	if err := one(keys["name"], &name, checked); err != nil || keys["options"] == nil {
		return []*yaml.Node{keys["name"]}, err
	}
	texts := []string{name}
	err = pairs(keys["options"], func(option, values *yaml.Node) error {
		var longer []string
		for _, text := range texts {
			parts, joint := options.Parts(text), ":"
			if strings.Contains(parts[len(parts)-1], ":") {
				joint = ","
			}
			if err := list(values, &longer, func(value string) (string, error) { return checked(text + joint + option.Value + "=" + value) }); err != nil {
				return err
			}
			if len(longer) == 0 || len(longer) > maxCombinations {
				return errorAt(option, fmt.Errorf("option %s needs at least one value, and an entry may have at most %d combinations", option.Value, maxCombinations))
			}
		}
		texts = longer
		return nil
	})
	nodes := make([]*yaml.Node, len(texts))
	for i, text := range texts {
		nodes[i] = &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: entry.Line}
	}
	return nodes, err
}
