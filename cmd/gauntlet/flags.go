package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
)

// gridFlags are those that train and audit share. Each words its own --attack and --budget.
type gridFlags struct {
	grid             experiment.Grid
	attacks, budgets []string
}

func (f *gridFlags) addTo(cmd *cobra.Command, seeds int) {
	addModelFlag(cmd, &f.grid.Labels)
	cmd.Flags().IntVar(&f.grid.Seeds, "seeds", seeds, "number of trainings")
	cmd.Flags().IntVar(&f.grid.FirstSeed, "seed", 0, "the first model seed")
}

func addModelFlag(cmd *cobra.Command, texts *[]string) {
	cmd.Flags().StringArrayVar(texts, "model", []string{"gcn"}, "a base and its defences, as in gin+noisy:beta=0.1; may be repeated")
}

func (f gridFlags) parseGrid() (experiment.Grid, error) {
	grid := f.grid
	var errs [4]error
	grid.Models, errs[0] = parseAll(grid.Labels, experiment.ParseModel)
	grid.Attacks, errs[1] = parseAll(f.attacks, experiment.ParseAttack)
	grid.Budgets, errs[2] = parseAll(f.budgets, graphs.ParseBudget)
	if grid.Seeds < 1 {
		errs[3] = errors.New("--seeds must be at least 1")
	}
	return grid, errors.Join(errs[:]...)
}

func parseAll[T any](texts []string, parse func(string) (T, error)) (values []T, err error) {
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
