package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/experiment/sweep"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

type sweepFlags struct {
	cluster clusterFlags
	out     []string
	text    string
}

func (a *app) sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep FILE.yaml",
		Short: "Run a grid from a file, here or on Slurm",
		Long: `Run a grid from a file, here or on Slurm. Only data and models are required:

  data: [cora, citeseer]      # and lcc, split-seeds
  attacks: [metattack, dice]  # and attack-seeds, evasion
  budgets: [0%, 10%]
  models:
    - gcn
    - name: gcn+noisy
      options: {beta: [0.05, 0.1]}
  seeds: 10                   # and first-seed, backend`,
		Example: "  gauntlet sweep study.yaml --out results.csv\n  gauntlet sweep study.yaml --slurm --time 2:00:00 --mem 8G\n  gauntlet sweep study.yaml --status --out results.csv",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.sweep(cmd.Context(), args[0], f) },
	}
	cmd.Flags().StringArrayVar(&f.out, "out", nil, "write every run with its provenance into this .csv or .json file; may be repeated")
	cmd.Flags().StringVar(&f.text, "text", "", "the file's text at submission, so that a later edit does not change the jobs")
	cmd.Flags().Lookup("text").Hidden = true
	f.cluster.addTo(cmd)
	return cmd
}

func (a *app) sweep(ctx context.Context, path string, f sweepFlags) (err error) {
	if f.text == "" {
		if f.text, err = sweep.Text(path); err != nil {
			return usageError{err}
		}
	}
	grid, err := sweep.Parse(path, f.text)
	if err := cmp.Or(err, f.cluster.check(a.noCache), checkOutputs(f.out, path, grid)); err != nil {
		return usageError{err}
	}
	if err := a.preloadAll(ctx, grid.Data); err != nil {
		return err
	}
	grid.Backend, grid.NoCache = cmp.Or(a.backend, grid.Backend), a.noCache
	switch {
	case f.cluster.dryRun:
		return a.dryRun(ctx, f.cluster, grid)
	case !f.cluster.onCluster():
		results, err := grid.Run(ctx)
		if results == nil {
			return err
		}
		return errors.Join(err, a.giveResults(results, f.out))
	}
	if f.cluster.Name, err = realPath(path); err != nil {
		return err
	}
	f.cluster.Args = []string{"sweep", "--text=" + f.text, "--", path}
	return a.viaCluster(ctx, f.cluster, grid, func(backend string) error {
		grid.Backend = backend
		results, err := grid.Stored(ctx)
		if results == nil {
			return err
		}
		return a.giveResults(results, f.out) // The status says what is lacking, and why.
	})
}

// realPath is the same by whichever links the file's folder was reached.
func realPath(path string) (string, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return filepath.Join(dir, filepath.Base(path)), err
}

// checkOutputs finds before the work what would fail after it.
func checkOutputs(paths []string, file string, grid experiment.Grid) error {
	inputs := append([]loaders.Source{loaders.File{Path: file}}, grid.Data...)
	for _, path := range paths {
		switch folder, err := os.Stat(filepath.Dir(path)); {
		case !slices.Contains([]string{".csv", ".json"}, strings.ToLower(filepath.Ext(path))):
			return fmt.Errorf("--out %s must end in .csv or .json", path)
		case err != nil || !folder.IsDir():
			return fmt.Errorf("there is no folder %s for --out", filepath.Dir(path))
		case slices.ContainsFunc(inputs, func(input loaders.Source) bool { return isSourceFile(path, input) }):
			return fmt.Errorf("--out %s is also an input, and would be lost", path)
		}
	}
	return nil
}

func (a *app) giveResults(results *experiment.Results, paths []string) error {
	table := viz.Scores(results, viz.Accuracy)
	if len(results.Failed) > 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("Cells that failed or did not finish, here left out or shown as n/a: %d.", len(results.Failed)))
	}
	var errs []error
	for _, path := range paths {
		errs = append(errs, results.Save(path))
	}
	return errors.Join(append(errs, a.print(results, table))...)
}
