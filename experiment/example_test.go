package experiment_test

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

func Example() {
	results, err := experiment.Grid{
		Data:    []loaders.Source{loaders.Synthetic{Nodes: 500}},
		Models:  []gnn.Model{gnn.GCN{}},
		Attacks: []attacks.Attack{attacks.DICE{}},
		Budgets: graphs.Percent(0, 50),
		Seeds:   2,
		NoCache: true,
	}.Run(context.Background())
	if err == nil {
		fmt.Println("DICE costs over five points:", results.Rows[0].Accuracy.Mean-results.Rows[1].Accuracy.Mean > 0.05)
	}
	// Output: DICE costs over five points: true
}

func ExampleParseModel() {
	model, _ := experiment.ParseModel("gin:hidden=32+noisy:beta=0.05")
	noisy := model.(robust.Noisy)
	fmt.Println(*noisy.Beta, noisy.Base.(gnn.GIN).Hidden)
	// Output: 0.05 32
}
