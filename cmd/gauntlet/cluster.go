package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gauntlet/gauntlet/experiment/slurm"
	"github.com/gauntlet/gauntlet/viz"
)

// clusterFlags say where the work of sweep and reproduce runs, or that it is only listed.
type clusterFlags struct {
	slurm.Cluster
	dryRun, submit, status, cancel, wait bool
	resources                            *pflag.FlagSet
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "list the work and what is already stored")
	flags.BoolVar(&f.submit, "slurm", false, "submit to Slurm what is not stored")
	flags.BoolVar(&f.status, "status", false, "say how far the Slurm jobs are, and once they have ended give the results")
	flags.BoolVar(&f.wait, "wait", false, "wait for the Slurm jobs to end, and give the results")
	flags.BoolVar(&f.cancel, "cancel", false, "end the Slurm jobs; what they finished stays stored")
	cmd.MarkFlagsMutuallyExclusive("slurm", "status", "cancel")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "status", "cancel", "wait")

	f.resources = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.resources.StringVar(&f.Partition, "partition", "", "Slurm: the partition")
	f.resources.StringVar(&f.Time, "time", "", "Slurm: each job's time limit, as in 2:00:00")
	f.resources.StringVar(&f.Memory, "mem", "", "Slurm: each job's memory, as in 16G")
	f.resources.IntVar(&f.CPUs, "cpus", 1, "Slurm: each job's cores")
	f.resources.StringVar(&f.GPUs, "gpus", "", "Slurm: each job's GPUs, as in 1 or a100:1; the backend auto then means xla:cuda")
	f.resources.IntVar(&f.MaxRunning, "max-running", 0, "Slurm: the most jobs that run at once")
	f.resources.IntVar(&f.MaxJobs, "max-jobs", 1000, "Slurm: the most jobs in an array; beyond that, each takes several tasks")
	f.resources.StringArrayVar(&f.Options, "sbatch", nil, "Slurm: a further option for sbatch, as in --sbatch=--account=lab; may be repeated")
	flags.AddFlagSet(f.resources)
}

func (f clusterFlags) onCluster() bool { return f.submit || f.status || f.cancel || f.wait }

// check keeps a forgotten --slurm from starting the work on a login node.
func (f clusterFlags) check(noCache bool) (err error) {
	f.resources.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !f.onCluster() {
			err = usagef("--%s goes with --slurm", flag.Name)
		}
	})
	switch {
	case noCache && f.onCluster():
		return usagef("Slurm jobs hand over their results through the store, so --no-cache cannot be used")
	case min(f.CPUs, f.MaxJobs) < 1 || f.MaxRunning < 0:
		return usagef("--cpus, --max-jobs and --max-running must be at least 1")
	}
	return err
}

func (a *app) dryRun(ctx context.Context, f clusterFlags, work slurm.Work) error {
	auto := ""
	if f.submit {
		auto = f.AutoBackend()
	}
	plan, err := work.Plan(ctx, auto)
	if err != nil {
		return err
	}
	status, table := slurm.Status{}, viz.Table{Labels: 2}
	for _, task := range plan.Tasks {
		state := map[bool]slurm.State{true: slurm.Stored, false: slurm.Missing}[task.Stored(ctx)]
		status.Tasks = append(status.Tasks, slurm.TaskState{Name: task.Name, State: state})
		table.Rows = append(table.Rows, viz.Cells(string(state), task.Name))
	}
	table.Notes = []string{fmt.Sprintf("%d of %d tasks are stored for the %s backend.", status.Count(slurm.Stored), len(plan.Tasks), plan.Backend)}
	return a.print(map[string]any{"backend": plan.Backend, "tasks": status.Tasks}, table)
}

// viaCluster does what the flags ask. Once the jobs have ended, collect gives the results in place of the status.
func (a *app) viaCluster(ctx context.Context, f clusterFlags, work slurm.Work, collect func(backend string) error) error {
	f.Args = slices.Insert(f.Args, 1, "--slurm", "--backend="+a.backend)
	act := f.Status
	switch {
	case f.cancel:
		act = f.Cancel
	case f.submit:
		act = f.Submit
	}
	status, err := act(ctx, work)
	if err == nil && f.wait && status.Queued() {
		fmt.Fprintf(a.log, "%s\nWaiting. Ctrl-C leaves the jobs running.\n", status)
		status, err = f.Wait(ctx, work)
	}
	if err != nil {
		return err
	}
	if f.cancel || status.Queued() && !status.Complete() {
		if status.Queued() {
			defer fmt.Fprintln(a.log, "Once they have ended, --status or --wait in place of --slurm gives the results and writes any files.")
		}
		return a.print(status, status)
	}
	if status.Count(slurm.Missing) < len(status.Tasks) {
		err = collect(status.Backend)
	}
	if !status.Complete() {
		return errors.Join(err, fmt.Errorf("the work is unfinished\n%s", status))
	}
	return err
}
