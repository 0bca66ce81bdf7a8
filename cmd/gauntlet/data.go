package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

const pathHelp = `PATH is a folder with edges.csv and nodes.csv, an edge list, an .npz, .mtx or .graphml file, or the
files of Planetoid, OGB, LINQS or Geom-GCN, compressed or not. Options name its columns, as in
my_graph:id=user,label=topic,ignore=name+email. "gauntlet list file" gives them all.`

// dataCommand makes a command whose one argument is DATA.
func (a *app) dataCommand(use, short, example string, action func(ctx context.Context, source loaders.Source) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: example,
		Long: fmt.Sprintf("%s.\n\nDATA is one of %v, synthetic[:options], or PATH[:options].\n%s", short, loaders.Benchmarks(), pathHelp),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one DATA, such as cora, synthetic or a file, not %q", args)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := loaders.Parse(args[0], a.lcc)
			if err != nil {
				return usageError{err}
			}
			return action(cmd.Context(), source)
		},
	}
	cmd.Flags().BoolVar(&a.lcc, "lcc", false, "keep only a file's largest connected component")
	return cmd
}

// load returns the data, and says what loading changed in a user's file.
func (a *app) load(ctx context.Context, source loaders.Source) (*graphs.Dataset, error) {
	data, err := source.Load(ctx)
	if _, isFile := source.(loaders.File); isFile && err == nil && len(data.Notes) > 0 {
		fmt.Fprintln(a.log, strings.TrimSpace(viz.Table{Notes: viz.Describe(data).Notes}.String()))
	}
	return data, err
}

// preload is load for work that takes a source. A benchmark stays one, since papers know it by its name.
func (a *app) preload(ctx context.Context, source loaders.Source) (loaders.Source, error) {
	if _, isFile := source.(loaders.File); !isFile {
		return source, nil
	}
	data, err := a.load(ctx, source)
	return loaders.From(data), err
}

func (a *app) preloadAll(ctx context.Context, sources []loaders.Source) (err error) {
	for i := 0; i < len(sources) && err == nil; i++ {
		sources[i], err = a.preload(ctx, sources[i])
	}
	return err
}

// loadWithAttack returns the data and the perturbation in a file. Without a file, that changes nothing.
func (a *app) loadWithAttack(ctx context.Context, source loaders.Source, attacked string) (data *graphs.Dataset, p graphs.Perturbation, err error) {
	if data, err = a.load(ctx, source); err != nil {
		return nil, p, err
	}
	if attacked == "" {
		return data, graphs.Perturbation{Origin: data.Origin(0)}, nil
	}
	p, err = loaders.ReadPerturbation(attacked, data)
	return data, p, err
}

func isSourceFile(path string, source loaders.Source) bool {
	file, _ := source.(loaders.File)
	input, inputErr := os.Stat(file.Path)
	output, outputErr := os.Stat(path)
	return inputErr == nil && outputErr == nil && os.SameFile(input, output)
}
