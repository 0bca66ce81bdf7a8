package sweep_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/experiment/sweep"
)

func Example() {
	grid, err := sweep.Parse("study.yaml", `
data: synthetic
attacks: dice
budgets: [0%, 10%]
models:
  - gcn
  - name: gcn+noisy
    options: {beta: [0.05, 0.1]}
`)
	fmt.Println(grid.Labels, grid.Budgets, err)
	// Output: [gcn gcn+noisy:beta=0.05 gcn+noisy:beta=0.1] [0% 10%] <nil>
}
