package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

func (a *app) infoCommand() *cobra.Command {
	return a.dataCommand("info DATA", "Show a graph's sizes, homophily and split, and what loading changed",
		"  gauntlet info cora\n  gauntlet info synthetic:nodes=20000,edges=100000",
		func(ctx context.Context, source loaders.Source) error {
			data, err := source.Load(ctx)
			if err != nil {
				return err
			}
			g, split := data.Graph, data.Split
			var homophily *float64 // It has no meaning without labels.
			if len(data.ClassNames) > 0 {
				homophily = new(data.Homophily())
			}
			return a.print(map[string]any{
				"name": data.Name, "generated": data.Generated, "nodes": g.NumNodes(), "edges": g.NumEdges(),
				"features": g.Features().Cols(), "feature_kind": g.FeatureKind(), "classes": len(data.ClassNames),
				"homophily": homophily, "notes": append([]string{}, data.Notes...),
				"split": map[string]any{"name": split.Name, "train": len(split.Train), "validation": len(split.Validation), "test": len(split.Test)},
			}, viz.Describe(data))
		})
}
