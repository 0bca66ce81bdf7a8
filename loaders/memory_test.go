package loaders_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestBadListsNameTheNode(t *testing.T) {
	for want, second := range map[string]loaders.Node{
		`node 1: the id "a" is listed twice`: {ID: "a", Features: []float32{1}},
		"node 1 has 0 features":              {ID: "b"},
		"entry (1, 0) is NaN":                {ID: "b", Features: []float32{float32(math.NaN())}},
		"has blanks at an end":               {ID: "b ", Features: []float32{1}},
	} {
		_, err := loaders.Lists{Nodes: []loaders.Node{{ID: "a", Features: []float32{1}}, second}}.Load(t.Context())
		kit.WantError(t, err, want)
	}
}

func TestGonumGraphs(t *testing.T) {
	directed := simple.NewWeightedDirectedGraph(0, 0)
	directed.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(30), T: simple.Node(4), W: 2})
	directed.AddNode(simple.Node(-1))
	describe := func(n graph.Node) loaders.Node {
		return loaders.Node{Class: fmt.Sprint(n.ID() > 0), Features: []float32{float32(n.ID())}}
	}
	for notes, g := range map[string]graph.Graph{
		"[made 1 one-way edges undirected set the weight of 1 weighted edges to 1]": directed, "[]": graph.Undirect{G: directed},
	} {
		data, err := loaders.Gonum{Graph: g, Describe: describe}.Load(t.Context())
		if got := summary(data, err); got != "-1=false 4=true 30=true 4~30 [-1 4 30]" || fmt.Sprint(data.Notes) != notes {
			t.Errorf("got %s and %v", got, data.Notes)
		}
	}
	directed.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(4), T: simple.Node(30), W: math.NaN()})
	_, err := loaders.Gonum{Graph: directed}.Load(t.Context())
	kit.WantError(t, err, "from 4 to 30 has the weight NaN")
}
