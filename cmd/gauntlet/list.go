package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/viz"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [NAME or KIND]",
		Short:   "List the data, models, defences and attacks, with their options and defaults",
		Example: "  gauntlet list\n  gauntlet list aars\n  gauntlet list attacks",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			methods := slices.DeleteFunc(experiment.Methods(), func(m experiment.Method) bool {
				return len(args) > 0 && !slices.Contains([]string{m.Name, string(m.Kind), string(m.Kind) + "s"}, strings.ToLower(args[0]))
			})
			if len(methods) == 0 {
				return usagef("%q is neither a method nor one of data, bases, defences and attacks", args[0])
			}
			var blocks []string
			for _, m := range methods {
				table := viz.Table{Labels: 3}
				for _, o := range m.Options {
					if o.Allowed != "" {
						o.Help += "; " + o.Allowed
					}
					if o.Tune != nil {
						o.Help += "; tunable"
					}
					table.Rows = append(table.Rows, viz.Cells("", o.Name+"="+cmp.Or(o.Default, "…"), o.Help))
				}
				blocks = append(blocks, strings.TrimSpace(m.Name+" ("+string(m.Kind)+"): "+m.Summary+"\n"+table.String()))
			}
			return a.print(map[string]any{"methods": methods}, strings.Join(blocks, "\n\n"))
		},
	}
}
