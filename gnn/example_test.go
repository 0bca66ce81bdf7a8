package gnn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/loaders"
)

// SGC smooths a linear model's logits twice (Wu et al., 2019).
type SGC struct{}

func (SGC) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	a = a.WithLoops(1).Normalised()
	return a.Mul(a.Mul(p.Linear("out", x, p.Classes(), gnn.Glorot)))
}

func Example() {
	ctx := context.Background()
	data, err := loaders.Synthetic{Nodes: 500}.Load(ctx)
	if err != nil {
		log.Fatal(err)
	}
	backend, err := gnn.OpenBackend("go")
	if err != nil {
		log.Fatal(err)
	}
	runs, err := backend.Train(ctx, SGC{}, data.Task(), 0)
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := backend.Predict(data.Graph, runs...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(runs[0].History), "epochs; better than 70%:", predictions[0].Score(data.Labelled(data.Split.Test)).Accuracy > 0.7)
	// Output: 200 epochs; better than 70%: true
}
