package loaders_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/loaders"
)

func Example() {
	source, _ := loaders.Parse("synthetic:nodes=1000,edges=3000", false)
	data, _ := source.Load(context.Background())
	fmt.Println(data.Title(), data.Graph.NumEdges(), data.Homophily())
	// Output: synthetic:nodes=1000,edges=3000 (generated) 3000 0.8
}

func ExampleLists() {
	data, _ := loaders.Lists{
		Nodes: []loaders.Node{{ID: "ann", Class: "red", Features: []float32{1}}, {ID: "bo", Features: []float32{0.5}}},
		Edges: [][2]string{{"ann", "bo"}, {"bo", "ann"}, {"bo", "cy"}},
	}.Load(context.Background())
	fmt.Println(data.NodeIDs, data.Labels, data.ClassNames, data.Graph.Edges(), data.Notes)
	// Output: [ann bo] [0 -1] [red] [{0 1}] [dropped 1 edges to nodes that are not listed, such as "cy"]
}
