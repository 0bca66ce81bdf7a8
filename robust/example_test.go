package robust_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

// Defences nest: this GIN has its edges pruned, and trains with noise on its hidden state.
func Example() {
	ctx := context.Background()
	data, _ := loaders.Synthetic{Nodes: 200, Classes: 3}.Load(ctx)
	backend, _ := gnn.OpenBackend("go")
	model := robust.Noisy{Base: robust.Jaccard{Base: gnn.GIN{Epochs: 20}, Threshold: new(0.03)}}
	runs, err := backend.Train(ctx, model, data.Task(), 0)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.0f%% of the edges were kept\n", 100**runs[0].EdgesKept)
	// Output: 76% of the edges were kept
}
