package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/papers"
)

type reproduceFlags struct {
	setting papers.Setting
	data    []string
	out     string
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
	return cmd
}

func (a *app) reproduce(ctx context.Context, names []string, f reproduceFlags) error {
	found, namesErr := parseAll(names, papers.Find)
	sources, dataErr := parseAll(f.data, func(text string) (loaders.Source, error) { return loaders.Parse(text, false) })
	if err := errors.Join(namesErr, dataErr); err != nil {
		return usageError{err}
	}
	f.setting.Data, f.setting.Backend, f.setting.NoCache = sources, a.backend, a.noCache
	var reports []*papers.Report
	for _, items := range found {
		for _, item := range items {
			report, err := f.setting.Reproduce(ctx, item.Name)
			if err != nil {
				return err
			}
			for _, table := range report.Tables {
				if !a.json {
					fmt.Fprintf(a.out, "%s\n\n", table)
				}
			}
			if err := report.Save(f.out); err != nil {
				return err
			}
			reports = append(reports, report)
			fmt.Fprintf(a.log, "Wrote %s to %s/.\n", item.Name, strings.TrimSuffix(f.out, "/"))
		}
	}
	if !a.json {
		return nil
	}
	return a.print(map[string]any{"results": reports}, nil)
}
