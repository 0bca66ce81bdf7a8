package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
	"github.com/gauntlet/gauntlet/viz"
)

type auditFlags struct {
	gridFlags
	study                         audit.Audit
	poisoning, inductive, certify bool
	floor                         float64
	out                           string
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	var cmd *cobra.Command
	cmd = a.dataCommand("audit DATA --model M", "Audit models against attacks that know them",
		"  gauntlet audit cora --model gcn --model jaccard --out report.html\n  gauntlet audit synthetic --model aars --poisoning --budget 5%,10% --json",
		func(ctx context.Context, source loaders.Source) error {
			if f.study.Data, f.study.Backend, f.study.NoCache = source, a.backend, a.noCache; cmd.Flag("floor").Changed {
				f.study.Floor = &f.floor
			}
			return a.audit(ctx, f)
		})
	f.addTo(cmd, 3)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the report into this .html file")
	flags.BoolVar(&f.poisoning, "poisoning", false, "train anew on each attacked graph")
	flags.BoolVar(&f.inductive, "inductive", false, "train without the test nodes, then evade")
	flags.StringSliceVar(&f.budgets, "budget", nil, "shares of the edges or counts, joined by commas (default 1%,2.5%,5%,10%,15%)")
	flags.StringSliceVar(&f.study.Losses, "loss", audit.DefaultLosses(), "the losses that the attacks try")
	flags.Float64Var(&f.study.Round, "round", 0, "the attacks' flips in each round, as a percentage of the edges; larger is faster (default 0.25)")
	flags.StringArrayVar(&f.attacks, "attack", nil, "a further attack on the edges, such as prbcd:true-labels; may be repeated")
	flags.Float64Var(&f.floor, "floor", 0, "the accuracy above which RAUC counts, such as 0.65 (default: an MLP's, measured)")
	flags.BoolVar(&f.certify, "certify", false, "add certified accuracy, with the defaults of the certify command")
	cmd.MarkFlagsMutuallyExclusive("poisoning", "inductive")
	return cmd
}

func (f auditFlags) parse() (study audit.Audit, err error) {
	grid, err := f.parseGrid()
	study = f.study
	study.Models, study.Labels, study.Attacks, study.Budgets = grid.Models, grid.Labels, grid.Attacks, grid.Budgets
	study.Seeds, study.FirstSeed = grid.Seeds, grid.FirstSeed
	if f.poisoning {
		study.Threat = audit.Poisoning
	} else if f.inductive {
		study.Threat = audit.Inductive
	}
	if f.certify {
		study.Certify = &robust.Certifier{Seed: study.FirstSeed}
	}
	folder, folderErr := os.Stat(filepath.Dir(f.out))
	switch {
	case err != nil:
		return study, err
	case f.out != "" && !strings.EqualFold(filepath.Ext(f.out), ".html"):
		return study, fmt.Errorf("--out %s must end in .html; for JSON, use --json", f.out)
	case folderErr != nil || !folder.IsDir():
		return study, fmt.Errorf("--out %s lies in no folder that exists", f.out)
	}
	return study, study.Validate()
}

func (a *app) audit(ctx context.Context, f auditFlags) error {
	study, err := f.parse()
	if err != nil {
		return usageError{err}
	}
	if study.Data, err = a.preload(ctx, study.Data); err != nil {
		return err
	}
	report, err := study.Run(ctx)
	if err != nil {
		return err
	}
	text := viz.Brief(report)
	if report.Certificates != nil {
		text += "\n\n" + viz.Radii(report.Certificates).String()
	}
	if err := a.print(report, text); err != nil || f.out == "" {
		return err
	}
	return viz.SaveReport(report, f.out)
}
