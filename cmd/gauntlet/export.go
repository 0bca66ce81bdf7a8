package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/loaders"
)

func (a *app) exportCommand() *cobra.Command {
	var layout, out, attacked string
	cmd := a.dataCommand("export DATA --for pyg|deeprobust --out FILE.npz", "Write a graph with its labels, ids and split for another library",
		"  gauntlet export my_graph --for pyg --out graph.npz\n  gauntlet export cora --attacked flips.csv --for deeprobust --out attacked.npz",
		func(ctx context.Context, source loaders.Source) error {
			return a.export(ctx, source, loaders.Layout(layout), out, attacked)
		})
	cmd.Flags().StringVar(&layout, "for", "", "pyg or deeprobust")
	cmd.Flags().StringVar(&out, "out", "", "the .npz file to write")
	cmd.Flags().StringVar(&attacked, "attacked", "", "write this attacked version of the graph (.npz or .csv)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("for"), cmd.MarkFlagRequired("out")))
	return cmd
}

func (a *app) export(ctx context.Context, source loaders.Source, layout loaders.Layout, out, attacked string) error {
	if err := loaders.CheckExport(out, layout); err != nil {
		return usageError{err}
	}
	if isSourceFile(out, source) || isSourceFile(out, loaders.File{Path: attacked}) {
		return usagef("%s is read by this command, and would be lost", out)
	}
	data, p, err := a.loadWithAttack(ctx, source, attacked)
	if err == nil {
		data, err = data.Perturbed(p)
	}
	if err != nil {
		return err
	}
	if err := loaders.Export(out, data, layout); err != nil {
		return err
	}
	nodes, edges := data.Graph.NumNodes(), data.Graph.NumEdges()
	return a.print(map[string]any{"data": data.Title(), "for": layout, "out": out, "nodes": nodes, "edges": edges, "split": data.Split.String()},
		fmt.Sprintf("Wrote %s: %d nodes, %d edges, and the split %s.", out, nodes, edges, data.Split))
}
