package audit_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
)

func Example() {
	report, err := audit.Audit{
		Data:    loaders.Synthetic{Nodes: 120, Classes: 3, Features: 200},
		Models:  []gnn.Model{gnn.GCN{Epochs: 40}},
		Budgets: graphs.Percent(10),
		Losses:  []string{"masked-ce"},
		Round:   5,
		Seeds:   1,
		Backend: "go",
		NoCache: true,
	}.Run(context.Background())
	if err != nil {
		panic(err)
	}
	worst := report.Results[0].Worst
	fmt.Println(report.Budgets, "cost over ten points:", worst[0].Mean-worst[1].Mean > 0.1)
	// Output: [0% 10%] cost over ten points: true
}

// The curve lies on average 0.15 above the floor, where a model that is always right lies 0.4 above it.
func ExampleRAUC() {
	fmt.Printf("%.3f\n", audit.RAUC([]float64{0, 10}, []float64{0.8, 0.7}, 0.6))
	// Output: 0.375
}
