package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

type attackFlags struct {
	threat                    experiment.Threat
	attack, budget, out, plot string
	splitSeeds                []int
}

func (a *app) attackCommand() *cobra.Command {
	var f attackFlags
	cmd := a.dataCommand("attack DATA --attack A --budget B --out FILE", "Attack a graph, and write the result",
		"  gauntlet attack cora --attack metattack --budget 5% --out cora_meta.npz\n  gauntlet train cora --attacked cora_meta.npz",
		func(ctx context.Context, source loaders.Source) error { return a.attack(ctx, source, f) })
	flags := cmd.Flags()
	flags.StringVar(&f.attack, "attack", "", "an attack with any options, or a structure and a feature attack joined by +")
	flags.StringVar(&f.budget, "budget", "", "a share of the edges (5%) or a count (253)")
	flags.StringVar(&f.out, "out", "", "an .npz file for the attacked graph, or a .csv file for the flips")
	flags.IntVar(&f.threat.Seed, "attack-seed", 0, "the attack's seed")
	flags.IntVar(&f.threat.Seed, "seed", 0, "the same as --attack-seed")
	flags.IntSliceVar(&f.splitSeeds, "split-seed", nil, "draw a random 10/10/80 split with this seed, in place of the data's own")
	flags.BoolVar(&f.threat.Evasion, "evasion", false, "aim at a model that trained on the clean graph")
	flags.StringVar(&f.plot, "plot", "", "draw what changed into this .png, .svg or .pdf file")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("attack"), cmd.MarkFlagRequired("out")))
	cmd.MarkFlagsMutuallyExclusive("seed", "attack-seed")
	return cmd
}

func (f attackFlags) parse(source loaders.Source) (t experiment.Threat, err error) {
	t = f.threat
	if t.Attack, err = experiment.ParseAttack(f.attack); err != nil {
		return t, err
	}
	var budgets []graphs.Budget
	if f.budget != "" {
		if t.Budget, err = graphs.ParseBudget(f.budget); err != nil {
			return t, err
		}
		budgets = append(budgets, t.Budget)
	}
	switch {
	case len(f.splitSeeds) > 1:
		return t, errors.New("an attack is made for one split, so give one --split-seed")
	case isSourceFile(f.out, source):
		return t, fmt.Errorf("%s is the graph to attack, and would be lost", f.out)
	}
	return t, errors.Join(experiment.CheckAttacks([]attacks.Attack{t.Attack}, budgets), loaders.CheckPerturbationPath(f.out))
}

func (a *app) attack(ctx context.Context, source loaders.Source, f attackFlags) error {
	f.threat.Backend, f.threat.NoCache = a.backend, a.noCache
	threat, err := f.parse(source)
	if err != nil {
		return usageError{err}
	}
	backend, err := gnn.OpenBackend(a.backend)
	if err != nil {
		return err
	}
	data, err := a.load(ctx, source)
	if err != nil {
		return err
	}
	for _, seed := range f.splitSeeds {
		data.Split = graphs.RandomSplit(data.Labels, seed)
	}
	p, err := threat.Run(ctx, data)
	if err != nil {
		return err
	}
	if err := loaders.WritePerturbation(f.out, data, p); err != nil {
		return err
	}

	added, removed := p.Count(data.Graph)
	usesLabels, table := attacks.NeedsOf(threat.Attack).TrueLabels, viz.Changes(data, p)
	table.Notes = append(table.Notes, fmt.Sprintf("Wrote %s, made by %s with seed %d for the split %s.", f.out, f.attack, threat.Seed, data.Split))
	if usesLabels {
		table.Notes = append(table.Notes, "The attack read the true labels of the test nodes.")
	}
	err = a.print(map[string]any{
		"data": data.Title(), "split": data.Split.String(), "attack": f.attack, "budget": f.budget, "seed": threat.Seed,
		"evasion": threat.Evasion, "backend": backend.Name(), "added": added, "removed": removed, "features_changed": len(p.Features),
		"targets": append([]int{}, p.Targets...), "target_ids": append([]string{}, sparse.Pick(data.NodeIDs, p.Targets)...), "attack_uses_test_labels": usesLabels, "out": f.out,
	}, table)
	if err != nil || f.plot == "" {
		return err
	}
	return viz.ChangesFigure(data, p).Save(f.plot)
}
