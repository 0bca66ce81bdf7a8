package graphs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Unlabelled is the label of a node whose class is unknown.
const Unlabelled = -1

// ErrNoLabels is the error for training on a graph without classes.
var ErrNoLabels = errors.New("no node has a label, so there is nothing to train on: " +
	"give a folder with edges.csv and a nodes.csv that has the columns id and label, or name the column of labels, as in DATA:label=topic")

// A Dataset is a graph with all that is known about its nodes.
type Dataset struct {
	// Name labels the data in tables and results.
	Name string
	// Generated marks data that a program made up. Every output says so.
	Generated bool
	Graph     *Graph
	// Labels holds an index into ClassNames for each node, or Unlabelled.
	Labels     []int
	ClassNames []string
	// FeatureNames has a name for each feature column, if the source gives them.
	FeatureNames []string
	// NodeIDs holds each node's name in the source, so that it survives taking a component.
	NodeIDs []string
	Split   Split
	// Notes say what loading merged or dropped.
	Notes []string
}

// Title is the name as users see it, marked if the data is generated.
func (d *Dataset) Title() string {
	if d.Generated {
		return d.Name + " (generated)"
	}
	return d.Name
}

// Validate checks that the labels, names and split fit the graph.
func (d *Dataset) Validate() error {
	if d.Graph == nil {
		return errors.New("the data set has no graph")
	}
	n := d.Graph.NumNodes()
	if len(d.Labels) != n || len(d.NodeIDs) != n {
		return fmt.Errorf("the graph has %d nodes, but there are %d labels and %d node ids", n, len(d.Labels), len(d.NodeIDs))
	}
	for node, label := range d.Labels {
		if label < Unlabelled || label >= len(d.ClassNames) {
			return fmt.Errorf("node %s has label %d, but there are %d classes", d.NodeIDs[node], label, len(d.ClassNames))
		}
	}
	return d.Split.validate(d.Labels)
}

// WithFeatures returns the graph with the named feature columns, in that order. Where either side has
// no names, columns go by position.
func (d *Dataset) WithFeatures(names []string) (*Graph, error) {
	if len(names) == 0 || len(d.FeatureNames) == 0 || slices.Equal(names, d.FeatureNames) {
		return d.Graph, nil
	}
	own, wanted := map[string]int32{}, map[int32]int32{}
	for col, name := range d.FeatureNames {
		own[strings.ToLower(name)] = int32(col)
	}
	for place, name := range names {
		col, found := own[strings.ToLower(name)]
		if _, taken := wanted[col]; !found || taken {
			return nil, fmt.Errorf("%s has no feature column %q", d.Title(), name)
		}
		wanted[col] = int32(place)
	}
	var entries []Entry
	for e := range d.Graph.features.All() {
		if place, kept := wanted[e.Col]; kept {
			entries = append(entries, Entry{e.Row, place, e.Value})
		}
	}
	features := assemble(d.Graph.NumNodes(), len(names), entries)
	return &Graph{adjacency: d.Graph.adjacency, features: features, kind: kindOf(features)}, nil
}

// Hash identifies all that a result can depend on: the graph, the labels and the split.
func (d *Dataset) Hash() string {
	return digest([]byte(d.Graph.Hash()), d.Labels, []int{len(d.ClassNames)}, []byte(d.Split.Hash()))
}

// Homophily returns the share of edges between labelled nodes that join two of one class.
func (d *Dataset) Homophily() float64 {
	same, labelled := 0, 0
	for _, e := range d.Graph.Edges() {
		if a, b := d.Labels[e.U], d.Labels[e.V]; a != Unlabelled && b != Unlabelled {
			labelled++
			same += oneIf(a == b)
		}
	}
	return float64(same) / float64(max(labelled, 1))
}

// Labelled is a set of nodes with their classes.
type Labelled struct{ Nodes, Labels []int }

// Labelled returns the nodes with their true labels.
func (d *Dataset) Labelled(nodes []int) Labelled {
	labels := make([]int, len(nodes))
	for i, node := range nodes {
		labels[i] = d.Labels[node]
	}
	return Labelled{nodes, labels}
}

// A Task is what a model may learn from. It has no place for test labels or a second graph.
type Task struct {
	Graph             *Graph
	Classes           int
	Train, Validation Labelled
}

// Task returns the learning problem, without the test labels.
func (d *Dataset) Task() Task {
	return Task{d.Graph, len(d.ClassNames), d.Labelled(d.Split.Train), d.Labelled(d.Split.Validation)}
}

// Validate checks that there is something to learn, and that every node and label exists.
func (t Task) Validate() error {
	if t.Graph != nil && t.Classes == 0 {
		return ErrNoLabels
	}
	if t.Graph == nil || len(t.Train.Nodes) == 0 {
		return errors.New("training needs a graph and at least one training node")
	}
	seen := make([]bool, t.Graph.NumNodes())
	for _, set := range []Labelled{t.Train, t.Validation} {
		if len(set.Nodes) != len(set.Labels) {
			return fmt.Errorf("%d nodes come with %d labels", len(set.Nodes), len(set.Labels))
		}
		for i, node := range set.Nodes {
			switch label := set.Labels[i]; {
			case node < 0 || node >= len(seen):
				return fmt.Errorf("node %d is not in the graph of %d nodes", node, len(seen))
			case seen[node]:
				return fmt.Errorf("node %d is listed twice among the training and validation nodes", node)
			case label < 0 || label >= t.Classes:
				return fmt.Errorf("node %d has label %d, but there are %d classes", node, label, t.Classes)
			}
			seen[node] = true
		}
	}
	return nil
}
