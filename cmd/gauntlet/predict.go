package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

func (a *app) predictCommand() *cobra.Command {
	var dir, attacked string
	cmd := a.dataCommand("predict DATA --checkpoint DIR", "Print each node's class and confidence, as CSV",
		"  gauntlet train cora --model aars --save model\n  gauntlet predict cora --checkpoint model",
		func(ctx context.Context, source loaders.Source) error { return a.predict(ctx, source, dir, attacked) })
	cmd.Flags().StringVar(&dir, "checkpoint", "", "a folder that train --save wrote")
	cmd.Flags().StringVar(&attacked, "attacked", "", "predict on this attacked version of the graph (.npz or .csv)")
	cobra.CheckErr(cmd.MarkFlagRequired("checkpoint"))
	return cmd
}

type nodePrediction struct {
	Node       string  `json:"node"`
	Class      string  `json:"class"`
	Confidence float64 `json:"confidence"`
}

func (a *app) predict(ctx context.Context, source loaders.Source, dir, attacked string) error {
	checkpoint, err := gnn.LoadCheckpoint(dir)
	if err != nil {
		return err
	}
	model, err := experiment.ParseModel(checkpoint.Model)
	if err != nil {
		return fmt.Errorf("only built-in models load here; use Checkpoint.Restore in Go for others: %w", err)
	}
	trained, err := checkpoint.Restore(model)
	if err != nil {
		return err
	}
	data, p, err := a.loadWithAttack(ctx, source, attacked)
	if err != nil {
		return err
	}
	if data.Graph, err = data.Graph.Apply(p); err != nil { // Predicting does not depend on the split.
		return err
	}
	if data.Graph, err = data.WithFeatures(checkpoint.FeatureNames); err != nil {
		return fmt.Errorf("the checkpoint does not fit: %w", err)
	}
	backend, err := gnn.OpenBackend(a.backend)
	if err != nil {
		return err
	}
	predictions, err := backend.Predict(data.Graph, trained)
	if err != nil {
		return fmt.Errorf("the checkpoint does not fit %s: %w", data.Title(), err)
	}

	var nodes []nodePrediction
	table := viz.Table{Header: []string{"node", "class", "confidence"}}
	for node, id := range data.NodeIDs {
		class := predictions[0].Class(node)
		p := nodePrediction{id, checkpoint.ClassNames[class], predictions[0].Probabilities(node)[class]}
		nodes, table.Rows = append(nodes, p), append(table.Rows, viz.Cells(p.Node, p.Class, fmt.Sprintf("%.6f", p.Confidence)))
	}
	return a.print(map[string]any{"backend": backend.Name(), "data": data.Title(), "model": checkpoint.Model, "predictions": nodes},
		strings.TrimSuffix(table.CSV(), "\n"))
}
