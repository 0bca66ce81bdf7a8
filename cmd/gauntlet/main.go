// Command gauntlet trains, attacks and scores graph neural networks. Run it without arguments for help.
//
//	gauntlet train cora --model gcn --model gin+noisy --attack metattack --budget 5%
//
// Each command turns its flags into one of the library's descriptions, such as an experiment.Grid, runs it
// and prints the result. Results go to standard output and progress to standard error. A mistake in the
// command line exits with 2, and any other error with 1.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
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
