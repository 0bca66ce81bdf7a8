package gauntlet_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

// A plain and a defended model each train on a poisoned graph.
func Example() {
	results, err := experiment.Grid{
		Data:    []loaders.Source{loaders.Synthetic{Nodes: 200, Classes: 3}},
		Models:  []gnn.Model{gnn.GCN{}, robust.Jaccard{}},
		Attacks: []attacks.Attack{attacks.DICE{}},
		Budgets: graphs.Percent(25),
		Seeds:   2,
		NoCache: true,
	}.Run(context.Background())
	if err != nil {
		panic(err)
	}
	for _, row := range results.Rows {
		fmt.Println(row.Model, "under", row.Attack, "beats guessing:", row.Accuracy.Mean > 1.0/3)
	}
	// Output:
	// gcn under dice beats guessing: true
	// jaccard under dice beats guessing: true
}
