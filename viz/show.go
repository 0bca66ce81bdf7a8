// Package viz shows results as tables and plots, in a GoNB notebook or a terminal.
//
//	var ctx = viz.Context()
//	%%
//	viz.Show(grid.Run(ctx))
//
// A function here turns a result into a Table or a Figure, which are values: Show displays one in the form
// that suits where it runs, and its Save method writes it in the format of the file's ending.
package viz

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
)

// Show displays tables, figures, results, data sets and a paper's reports, and prints anything else.
// It takes a call's results directly; if one is an error, it prints that and fails the cell by ending the program.
func Show(values ...any) {
	for _, value := range values {
		if err, failed := value.(error); failed {
			fail(err)
		}
	}
	for _, value := range values {
		show(value)
	}
	if gonbui.IsNotebook {
		gonbui.Sync()
	}
}

// Must returns the value, or fails the cell as Show does.
func Must[T any](value T, err error) T {
	if err != nil {
		fail(err)
	}
	return value
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, Explain(err))
	os.Exit(1)
}

// Explain words an error for a user.
func Explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "Interrupted. Finished work is stored, so running this again resumes."
	}
	return "Error: " + err.Error()
}

func show(value any) {
	switch value := value.(type) {
	case nil:
	case *experiment.Results:
		show(Scores(value, Accuracy))
	case *experiment.Certificates:
		show(Radii(value))
	case *audit.Report:
		showAudit(value)
	case *graphs.Dataset:
		show(Describe(value))
	case interface{ Parts() []any }:
		for _, part := range value.Parts() {
			show(part)
		}
	case Table:
		if gonbui.IsNotebook {
			display(map[mime]any{"text/html": value.HTML(), "text/plain": value.String()})
		} else {
			fmt.Println(value)
		}
	case Figure:
		if gonbui.IsNotebook {
			display(map[mime]any{"image/png": Must(value.PNG()), "text/plain": value.Title})
		} else {
			fmt.Printf("%s: a figure shows only in a notebook; write it to a file with Save.\n", value.Title)
		}
	default:
		fmt.Println(value)
	}
}

type mime = protocol.MIMEType

func display(forms map[mime]any) { gonbui.SendData(&protocol.DisplayData{Data: forms}) }
