package slurm_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/experiment/slurm"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
)

// Before submitting, see which tasks Cluster.Submit would queue. That needs no cluster.
func Example() {
	cluster := slurm.Cluster{Time: "2:00:00", GPUs: "1"}
	var study slurm.Work = experiment.Grid{
		Data:    []loaders.Source{loaders.Synthetic{Nodes: 200}},
		Models:  []gnn.Model{gnn.GCN{}, gnn.GIN{}},
		Attacks: []attacks.Attack{attacks.DICE{}},
		Budgets: graphs.Percent(5),
		Backend: "auto",
		NoCache: true, // Leave this out to submit: jobs hand over their results through the store.
	}
	plan, err := study.Plan(context.Background(), cluster.AutoBackend())
	if err != nil {
		panic(err)
	}
	fmt.Println(plan.Backend)
	for _, task := range plan.Tasks {
		fmt.Println(task.Name)
	}
	// Output:
	// xla:cuda
	// perturb synthetic:nodes=200 (generated) under dice at 5%
	// train gcn on synthetic:nodes=200 (generated) under dice at 5%
	// train gin on synthetic:nodes=200 (generated) under dice at 5%
}
