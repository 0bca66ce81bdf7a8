// Command gauntlet trains, attacks and scores graph neural networks. Run it without arguments for help.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

func main() { os.Exit(run(viz.Context(), os.Args[1:], os.Stdout, os.Stderr)) }

// An app holds what every command shares.
type app struct {
	out, log      io.Writer
	json, noCache bool
	backend       string
	lcc           bool
	// started is set once cobra has accepted the command line.
	started bool
}

// A usageError is a mistake in the command line, which exits with 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(ctx context.Context, args []string, out, log io.Writer) (exitCode int) {
	a := &app{out: out, log: log}
	root := &cobra.Command{
		Use:           "gauntlet",
		Short:         "How robust is this graph neural network, really?",
		Version:       experiment.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), gnn.CheckBackendName(a.backend))
			a.started = err == nil
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.StringVar(&a.backend, "backend", "", "auto, go, xla:cpu or xla:cuda (default: GOMLX_BACKEND, or else auto)")
	flags.BoolVar(&a.noCache, "no-cache", false, "neither read nor write stored results")
	root.AddCommand(
		a.infoCommand(), a.trainCommand(), a.attackCommand(), a.predictCommand(), a.certifyCommand(), a.auditCommand(),
		a.reproduceCommand(), a.sweepCommand(), a.exportCommand(),
		a.listCommand(), a.labCommand(), a.doctorCommand(), a.cacheCommand(),
	)
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(log)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(log, viz.Explain(err))
	if !a.started || errors.As(err, &usageError{}) {
		fmt.Fprintf(log, "See `%s --help`.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// print writes a result in the form that was asked for.
func (a *app) print(asJSON, asText any) error {
	if !a.json {
		_, err := fmt.Fprintln(a.out, asText)
		return err
	}
	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(asJSON)
}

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
			if file, isFile := source.(loaders.File); isFile && cmd.Name() != "info" {
				source = userFile{file, a.log}
			}
			return action(cmd.Context(), source)
		},
	}
	cmd.Flags().BoolVar(&a.lcc, "lcc", false, "keep only a file's largest connected component")
	return cmd
}

// A userFile says what loading changed.
type userFile struct {
	loaders.File
	log io.Writer
}

func (f userFile) Load(ctx context.Context) (*graphs.Dataset, error) {
	data, err := f.File.Load(ctx)
	if err == nil && len(data.Notes) > 0 {
		fmt.Fprintln(f.log, strings.TrimSpace(viz.Table{Notes: viz.Describe(data).Notes}.String()))
	}
	return data, err
}
