package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/internal/jupyter"
	"github.com/gauntlet/gauntlet/notebooks"
)

type labFlags struct {
	run, out  string
	port      int
	noBrowser bool
	quick     bool
}

func (a *app) labCommand() *cobra.Command {
	var f labFlags
	cmd := &cobra.Command{
		Use:   "lab [DIR]",
		Short: "Open JupyterLab on the notebooks, or run one without a browser",
		Long: "Open JupyterLab on the notebooks, or run one without a browser.\n\n" +
			"It installs Jupyter and the GoNB kernel if need be, and copies the walkthroughs that DIR lacks into it.\n" +
			"DIR is the checkout's notebooks folder, or else ./notebooks.",
		Example: "  gauntlet lab\n  gauntlet lab --run 00_tour",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(append(args, filepath.Join(jupyter.Checkout(), "notebooks"))[0])
			if err != nil {
				return err
			}
			return a.lab(cmd.Context(), dir, f)
		},
	}
	cmd.Flags().StringVar(&f.run, "run", "", "execute this notebook, print its tables and write its HTML")
	cmd.Flags().StringVar(&f.out, "out", "out", "with --run, the folder for the executed copy and its HTML")
	cmd.Flags().BoolVar(&f.quick, "quick", false, "run the long notebooks with few seeds and small budgets, only to try their code")
	cmd.Flags().IntVar(&f.port, "port", 8888, "the first port to try")
	cmd.Flags().BoolVar(&f.noBrowser, "no-browser", false, "print the address without opening it")
	return cmd
}

func (a *app) lab(ctx context.Context, dir string, f labFlags) error {
	err := jupyter.Unpack(notebooks.Files, dir)
	if err != nil {
		return err
	}
	if f.run != "" {
		if f.run, err = jupyter.Locate(dir, f.run); err != nil {
			return usageError{err}
		}
	}
	lab, err := jupyter.SetUp(ctx, a.log, f.run == "")
	if err != nil {
		return err
	}
	if a.backend != "" {
		lab.Env = append(lab.Env, "GOMLX_BACKEND="+a.backend)
	}
	if a.noCache {
		lab.Env = append(lab.Env, "GAUNTLET_NO_CACHE=1")
	}
	if f.quick {
		lab.Env = append(lab.Env, "GAUNTLET_QUICK=1")
	}
	if f.run == "" {
		return lab.Open(ctx, dir, f.port, !f.noBrowser, func(url string) error {
			return a.print(map[string]string{"url": url}, "JupyterLab is starting at "+url+"\nCtrl-C stops it.")
		})
	}

	out, err := filepath.Abs(f.out)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.log, "Running %s.\n", f.run)
	report, err := lab.Run(ctx, f.run, out)
	if err != nil {
		return err
	}
	return a.print(report, strings.Join(append(report.Text, "The notebook with its plots: "+report.HTML), "\n\n"))
}
