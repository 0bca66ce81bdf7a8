// Package slurm runs a grid as Slurm job arrays, which leave their results in the store:
//
//	viz.Show(slurm.Cluster{Partition: "cpu", Time: "2:00:00"}.Submit(ctx, study))
//
// Code cannot be sent to another machine, so each job runs a copy of this very program, with the same
// arguments and working folder. When the copy reaches the first call to this package for that work, it
// does its tasks and exits. So whatever comes before that call runs again in every job.
//
// The store (GAUNTLET_CACHE) and the data must be on a file system that the nodes share.
package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/home"
	"github.com/gauntlet/gauntlet/internal/store"
)

// Work is anything that can list its tasks, such as an experiment.Grid.
type Work interface {
	Plan(ctx context.Context, autoBackend string) (*experiment.Plan, error)
}

// A Cluster says what each job asks of Slurm. What is unset is left to the cluster's defaults.
type Cluster struct {
	// Partition, Time and Memory are sbatch's --partition, --time and --mem.
	Partition, Time, Memory string
	// CPUs is the number for each job, 1 by default.
	CPUs int
	// GPUs is a count or TYPE:COUNT. It makes the backend "auto" mean xla:cuda, which otherwise means go.
	GPUs string
	// MaxRunning limits how many jobs of an array run at once.
	MaxRunning int
	// MaxJobs limits the size of an array, to 1000 by default. Beyond that or Slurm's own limit, each
	// job takes several tasks.
	MaxJobs int
	// Options are further arguments for sbatch, such as "--account=lab".
	Options []string

	// Name is how Status and Cancel find the jobs. By default that is a hash of the work, so that they
	// no longer do once the work is edited.
	Name string
	// Args, if set, replaces this program's arguments in the jobs.
	Args []string
}

// AutoBackend returns what the backend "auto" means in the jobs.
func (c Cluster) AutoBackend() string {
	if c.GPUs != "" && c.GPUs != "0" {
		return "xla:cuda"
	}
	return "go"
}

// Submit queues the tasks that the store lacks, so calling it again resubmits what was lost or has failed.
// While earlier jobs for the work are in the queue, it submits nothing.
func (c Cluster) Submit(ctx context.Context, work Work) (*Status, error) {
	if min(c.CPUs, c.MaxRunning, c.MaxJobs) < 0 {
		return nil, errors.New("a number of CPUs or jobs cannot be negative")
	}
	return c.with(ctx, work, c.AutoBackend(), func(j *job) (*Status, error) {
		status, err := j.status(ctx)
		if err != nil || status.Queued() || status.Complete() {
			return status, err
		}
		submitted, err := j.submit(ctx, status)
		if err == nil {
			status, err = j.status(ctx)
		}
		if err != nil {
			return nil, err
		}
		status.Submitted = submitted
		return status, nil
	})
}

// Status says what is stored, what failed, and what is in the queue.
func (c Cluster) Status(ctx context.Context, work Work) (*Status, error) {
	return c.with(ctx, work, "", func(j *job) (*Status, error) { return j.status(ctx) })
}

// Wait returns the status once no job for the work is in the queue. Interrupting it leaves the jobs running.
func (c Cluster) Wait(ctx context.Context, work Work) (*Status, error) {
	return c.with(ctx, work, "", func(j *job) (*Status, error) { return j.wait(ctx) })
}

// Cancel ends the work's jobs, and waits until they have left the queue. What they finished stays stored.
func (c Cluster) Cancel(ctx context.Context, work Work) (*Status, error) {
	return c.with(ctx, work, "", func(j *job) (*Status, error) {
		if err := cancel(ctx, j.name); err != nil {
			return nil, err
		}
		return j.wait(ctx)
	})
}

// A job is some work on a cluster, over all its submissions.
type job struct {
	Cluster
	plan *experiment.Plan
	// name is Slurm's for all the arrays, and dir holds their program, scripts and logs.
	name, dir string
	store     *store.Store
}

// These tell a copy of the program which job it is.
const (
	jobVariable   = "GAUNTLET_JOB"
	tasksVariable = "GAUNTLET_TASKS"
)

// with calls act, unless this process is one of the jobs. Those never submit, cancel or wait.
func (c Cluster) with(ctx context.Context, work Work, auto string, act func(*job) (*Status, error)) (*Status, error) {
	running := os.Getenv(jobVariable)
	if running != "" {
		auto = os.Getenv(backendVariable)
	}
	j, err := c.open(ctx, work, auto)
	switch {
	case err != nil:
		return nil, err
	case running == "":
		return act(j)
	case running == j.name:
		if err := j.work(ctx, os.Getenv(tasksVariable)); err != nil {
			fmt.Fprintln(os.Stderr, "Error:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	fmt.Fprintf(os.Stderr, "Passing over %s in search of %s. If no task follows, the data has changed since submission.\n", j.name, running)
	return &Status{Job: j.name, Backend: j.plan.Backend}, nil
}

// open plans the work. Without auto, that backend is the one that the named work was submitted with.
func (c Cluster) open(ctx context.Context, work Work, auto string) (j *job, err error) {
	j = &job{Cluster: c}
	if j.store, err = store.Open(); err != nil {
		return nil, err
	}
	key := store.Key("slurm").With(c.Name)
	if auto == "" && c.Name != "" {
		j.store.Get(j.backendKey(), &auto)
	}
	if j.plan, err = work.Plan(ctx, cmp.Or(auto, c.AutoBackend())); err != nil {
		return nil, err
	}
	for _, task := range j.plan.Tasks {
		if task.ID == "" || j.plan.NoCache {
			return nil, fmt.Errorf("jobs hand over their results through the store, which cannot hold that of %q: "+
				"the store is turned off, or a method has a closure in a field, or is a cell's code that uses os, io, net, time or embed", task.Name)
		}
		if c.Name == "" {
			key = key.With(task.ID)
		}
	}
	jobs, err := Folder()
	j.name = "gauntlet-" + string(key.With(jobs)[:12])
	j.dir = filepath.Join(jobs, j.name)
	return j, err
}

func (j *job) backendKey() store.Key { return store.Key("slurm backend").With(j.Name) }

// Folder returns where each submission has a folder with its program, scripts and logs.
func Folder() (string, error) { return home.Store("slurm") }

func (j *job) wait(ctx context.Context) (*Status, error) {
	// The manual warns that frequent calls of squeue slow the controller for everyone.
	for start := time.Now(); ; {
		queue, err := queueOf(ctx, j.name)
		if err != nil {
			return nil, err
		}
		if len(queue) == 0 {
			return j.status(ctx)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(time.Second+time.Since(start)/10, time.Minute)):
		}
	}
}
