// Package job describes one piece of work for the benchmarks, so that the library, the command line
// and a notebook cell can each be timed on the same.
package job

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
	"github.com/gauntlet/gauntlet/viz"
)

// A Job is a command of gauntlet's, with the values of its flags. A zero leaves a flag at its default.
type Job struct {
	// Command is info, train, attack, certify or audit.
	Command, Data, Backend          string
	Model, Attack, Budget, On, Loss string
	Seeds, Samples                  int
	// Out is the file that an attack writes.
	Out string
}

// Args returns the job as a command line.
func (j Job) Args() []string {
	args := []string{j.Command, j.Data}
	for _, flag := range [][2]string{
		{"backend", j.Backend}, {"model", j.Model}, {"attack", j.Attack}, {"budget", j.Budget}, {"on", j.On}, {"loss", j.Loss}, {"out", j.Out},
		{"seeds", strconv.Itoa(j.Seeds)}, {"samples", strconv.Itoa(j.Samples)}, {"pre-samples", strconv.Itoa(j.preSamples())},
	} {
		if flag[1] != "" && flag[1] != "0" {
			args = append(args, "--"+flag[0], flag[1])
		}
	}
	if j.Command == "attack" {
		args = append(args, "--evasion")
	}
	return args
}

func (j Job) preSamples() int { return (j.Samples + 99) / 100 }

// Run does the job through the library, and returns the table that the command would print.
func (j Job) Run(ctx context.Context) (viz.Table, error) {
	source, err := loaders.Parse(j.Data, false)
	if err != nil {
		return viz.Table{}, err
	}
	model, err := experiment.ParseModel(cmp.Or(j.Model, "gcn"))
	if err != nil {
		return viz.Table{}, err
	}
	var budgets []graphs.Budget
	if j.Budget != "" {
		budget, err := graphs.ParseBudget(j.Budget)
		if err != nil {
			return viz.Table{}, err
		}
		budgets = append(budgets, budget)
	}
	models := []gnn.Model{model}
	switch j.Command {
	case "info":
		return tabulate(viz.Describe)(source.Load(ctx))
	case "train":
		results, err := experiment.Grid{Data: []loaders.Source{source}, Models: models, Seeds: j.Seeds, Backend: j.Backend}.Run(ctx)
		if err == nil && results.Rows[0].NotApplicable != "" {
			err = gnn.ErrNotApplicable
		}
		return tabulate(func(r *experiment.Results) viz.Table { return viz.Scores(r, viz.Accuracy) })(results, err)
	case "attack":
		return j.attack(ctx, source, append(budgets, graphs.Budget{})[0])
	case "certify":
		certifier := robust.Certifier{Noise: robust.Noise{On: j.On}, Samples: j.Samples, PreSamples: j.preSamples()}
		return tabulate(viz.Radii)(experiment.Certification{Data: source, Models: models, Certifier: certifier, Backend: j.Backend}.Run(ctx))
	case "audit":
		a := audit.Audit{Data: source, Models: models, Budgets: budgets, Seeds: j.Seeds, Backend: j.Backend}
		if j.Loss != "" {
			a.Losses = []string{j.Loss}
		}
		return tabulate(viz.Leaderboard)(a.Run(ctx))
	}
	return viz.Table{}, fmt.Errorf("unknown command %q", j.Command)
}

func (j Job) attack(ctx context.Context, source loaders.Source, budget graphs.Budget) (viz.Table, error) {
	attack, err := experiment.ParseAttack(j.Attack)
	if err != nil {
		return viz.Table{}, err
	}
	data, err := source.Load(ctx)
	if err != nil {
		return viz.Table{}, err
	}
	p, err := experiment.Threat{Attack: attack, Budget: budget, Evasion: true, Backend: j.Backend}.Run(ctx, data)
	if err != nil {
		return viz.Table{}, err
	}
	return viz.Changes(data, p), loaders.WritePerturbation(j.Out, data, p)
}

func tabulate[T any](table func(T) viz.Table) func(T, error) (viz.Table, error) {
	return func(result T, err error) (viz.Table, error) {
		if err != nil {
			return viz.Table{}, err
		}
		return table(result), nil
	}
}
