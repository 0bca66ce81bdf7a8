package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/papers"
)

type reproduceFlags struct {
	setting papers.Setting
	data    []string
	out     string
	cluster clusterFlags
}

func (a *app) reproduceCommand() *cobra.Command {
	var f reproduceFlags
	help := "Reproduce a table or figure beside the published one. NAME is all, a paper, or one of:\n"
	for _, item := range papers.Items() {
		help += fmt.Sprintf("\n  %-18s %s", item.Name, item.Title)
	}
	cmd := &cobra.Command{
		Use: "reproduce NAME...", Short: "Reproduce a table or figure beside the published one", Long: help,
		Example: "  gauntlet reproduce noisygnn/table1 --data cora\n  gauntlet reproduce aars --quick",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			if cmd.Flags().Changed("seeds") && f.setting.Seeds < 1 {
				return usagef("--seeds must be at least 1")
			}
			return a.reproduce(cmd.Context(), names, f)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.data, "data", nil, "run on this DATA in place of the item's own; may be repeated")
	flags.IntVar(&f.setting.Seeds, "seeds", 0, "number of trainings in a cell (default 10)")
	flags.BoolVar(&f.setting.Quick, "quick", false, "only try the code, with few seeds, epochs and flips")
	flags.StringVar(&f.out, "out", "out", "the folder for the tables (.md, .csv, .tex) and figures (.png, .svg, .pdf)")
	f.cluster.addTo(cmd)
	return cmd
}

func (a *app) reproduce(ctx context.Context, names []string, f reproduceFlags) error {
	found, namesErr := parseAll(names, papers.Find)
	sources, dataErr := parseAll(f.data, func(text string) (loaders.Source, error) { return loaders.Parse(text, false) })
	if err := errors.Join(namesErr, dataErr, f.cluster.check(a.noCache)); err != nil {
		return usageError{err}
	}
	if err := a.preloadAll(ctx, sources); err != nil {
		return err
	}
	f.setting.Data, f.setting.Backend, f.setting.NoCache = sources, a.backend, a.noCache
	work := papers.Work{Setting: f.setting, Items: slices.Concat(found...)}
	switch {
	case f.cluster.dryRun:
		return a.dryRun(ctx, f.cluster, work)
	case !f.cluster.onCluster():
		return a.giveReports(work.Items, f.out, func(item papers.Item) (*papers.Report, error) {
			report, err := work.Reproduce(ctx, item.Name)
			if err != nil {
				return nil, err
			}
			return report, report.Save(f.out)
		})
	}
	f.cluster.Args = f.arguments(work.Items)
	f.cluster.Name = fmt.Sprintf("%q", f.cluster.Args)
	return a.viaCluster(ctx, f.cluster, work, func(backend string) error {
		work.Backend = backend
		return a.giveReports(work.Items, f.out, func(item papers.Item) (*papers.Report, error) { return work.Collect(ctx, item, f.out) })
	})
}

// arguments writes out the part of the command line that decides the work.
func (f reproduceFlags) arguments(items []papers.Item) []string {
	args := []string{"reproduce", fmt.Sprint("--quick=", f.setting.Quick)}
	if f.setting.Seeds > 0 {
		args = append(args, fmt.Sprint("--seeds=", f.setting.Seeds))
	}
	for _, data := range f.data {
		args = append(args, "--data="+data)
	}
	for _, item := range items {
		args = append(args, item.Name)
	}
	return args
}

// giveReports prints each report as soon as write has put its files into the folder. Nil is an unfinished one.
func (a *app) giveReports(items []papers.Item, dir string, write func(papers.Item) (*papers.Report, error)) error {
	reports := []*papers.Report{}
	for _, item := range items {
		report, err := write(item)
		if report != nil && !a.json {
			for _, table := range report.Tables {
				fmt.Fprintf(a.out, "%s\n\n", table)
			}
		}
		if err != nil {
			return err
		}
		if report != nil {
			reports = append(reports, report)
			fmt.Fprintf(a.log, "Wrote %s to %s/.\n", item.Name, strings.TrimSuffix(dir, "/"))
		}
	}
	if !a.json {
		return nil
	}
	return a.print(map[string]any{"results": reports}, nil)
}
