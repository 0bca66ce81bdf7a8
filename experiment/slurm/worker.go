package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/store"
)

// work does one job's share of the tasks. One that fails is recorded for Status, and the others go on.
func (j *job) work(ctx context.Context, share string) error {
	tasks := map[string]experiment.Task{}
	for _, task := range j.plan.Tasks {
		tasks[short(task.ID)] = task
	}
	var errs []error
	for id := range strings.FieldsSeq(share) {
		task, found := tasks[id]
		if !found {
			errs = append(errs, fmt.Errorf("task %s is no longer part of the work: its data has changed since submission, so submit again", id))
			continue
		}
		fmt.Fprintln(os.Stderr, "Task:", task.Name)
		err := j.attempt(ctx, task, tasks)
		if ctx.Err() != nil || errors.Is(err, store.ErrWrite) {
			return errors.Join(append(errs, err)...)
		}
		if err != nil && !errors.Is(err, errWaiting) {
			errs = append(errs, j.store.Put(failureKey(task.ID), err.Error()))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

var errWaiting = errors.New("left for the next submission")

// attempt never makes up for a task that it needs: every other job that needs it would do the same.
func (j *job) attempt(ctx context.Context, task experiment.Task, tasks map[string]experiment.Task) error {
	var failure error
	for _, id := range task.Needs {
		switch needed := j.stateOf(ctx, tasks[short(id)]); {
		case needed.State == Missing:
			return fmt.Errorf("%w: %q did not finish", errWaiting, needed.Name)
		case needed.State == Failed && !task.Tolerant:
			failure = cmp.Or(failure, errors.New(needed.Error))
		}
	}
	if failure != nil {
		return failure
	}
	return task.Run(ctx)
}
