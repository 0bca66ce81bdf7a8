package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

type trainFlags struct {
	gridFlags
	attacked, save, plot string
}

func (a *app) trainCommand() *cobra.Command {
	var f trainFlags
	cmd := a.dataCommand("train DATA --model M", "Train models and score them, on a clean or an attacked graph",
		"  gauntlet train cora --model gcn --model gcn+noisy:beta=tune --model aars --attack published --budget 0%,10%\n"+
			"  gauntlet train synthetic --model gin:hidden=32 --attack dice --budget 10% --evasion",
		func(ctx context.Context, source loaders.Source) error { return a.train(ctx, source, f) })
	f.addTo(cmd, 10)
	flags := cmd.Flags()
	flags.IntSliceVar(&f.grid.SplitSeeds, "split-seed", nil, "draw a random 10/10/80 split with each of these seeds, in place of the data's own")
	flags.StringArrayVar(&f.attacks, "attack", nil, "an attack, with any options; may be repeated")
	flags.StringSliceVar(&f.budgets, "budget", nil, "shares of the edges (5%) or counts (253), joined by commas")
	flags.IntSliceVar(&f.grid.AttackSeeds, "attack-seed", nil, "run the attack with each of these seeds (default 0)")
	flags.StringVar(&f.attacked, "attacked", "", "a graph attacked earlier or elsewhere (.npz), or its flips (.csv)")
	flags.BoolVar(&f.grid.Evasion, "evasion", false, "attack after training on the clean graph, instead of before")
	flags.StringVar(&f.save, "save", "", "write the run with the best validation accuracy into this folder")
	flags.StringVar(&f.plot, "plot", "", "draw accuracy by budget, or without budgets by epoch, into this .png, .svg or .pdf file")
	for _, other := range []string{"attack", "budget", "attack-seed"} {
		cmd.MarkFlagsMutuallyExclusive("attacked", other)
	}
	return cmd
}

func (f trainFlags) parse() (grid experiment.Grid, err error) {
	if grid, err = f.parseGrid(); err != nil {
		return grid, err
	}
	grid.KeepWeights = f.save != ""
	if f.attacked != "" {
		grid.Attacks = []attacks.Attack{attacks.Fixed{}} // It is read once the data is loaded.
	}
	if grid.KeepWeights && max(len(grid.Models), len(grid.Attacks), len(grid.Budgets)) > 1 {
		return grid, errors.New("--save keeps one model, so give at most one model, attack and budget")
	}
	return grid, grid.Validate()
}

func (a *app) train(ctx context.Context, source loaders.Source, f trainFlags) error {
	f.grid.Data, f.grid.Backend, f.grid.NoCache = []loaders.Source{source}, a.backend, a.noCache
	grid, err := f.parse()
	if err != nil {
		return usageError{err}
	}
	data, err := a.load(ctx, source)
	if err != nil {
		return err
	}
	grid.Data[0] = loaders.From(data)
	if f.attacked != "" {
		p, err := loaders.ReadPerturbation(f.attacked, data)
		if err != nil {
			return err
		}
		grid.Attacks[0] = attacks.Fixed{Label: filepath.Base(f.attacked), Perturbation: p}
	}
	results, err := grid.Run(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(results.Rows, func(r experiment.Row) bool { return r.NotApplicable == "" }) {
		return errors.New(results.Rows[0].NotApplicable)
	}
	if err := a.print(results, viz.Scores(results, viz.Accuracy)); err != nil {
		return err
	}
	if f.save != "" {
		best := results.Rows[0].Best()
		if err := best.Trained.Checkpoint(data).Save(f.save); err != nil {
			return err
		}
		fmt.Fprintf(a.log, "Saved the run with seed %d, the best on the validation nodes, in %s.\n", best.Seed, f.save)
	}
	switch {
	case f.plot == "":
		return nil
	case len(grid.Budgets) == 0:
		return viz.History(results).Save(f.plot)
	}
	return viz.Curves(results, viz.Accuracy).Save(f.plot)
}
