package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/store"
)

// A State is what the store knows of a task.
type State string

// A task is missing until it ends by itself. So is one whose job was killed, as for its time or memory.
const (
	Stored  State = "stored"
	Failed  State = "failed"
	Missing State = "missing"
)

// A TaskState is one line of a Status.
type TaskState struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	Error string `json:"error,omitempty"`
}

// A Status says how far some work is.
type Status struct {
	// Job is the name of all its jobs in Slurm, and Logs the folder of their output.
	Job     string      `json:"job"`
	Logs    string      `json:"logs"`
	Backend string      `json:"backend"`
	Tasks   []TaskState `json:"tasks"`
	// Queue counts the unfinished jobs by their state.
	Queue map[string]int `json:"queue"`
	// Submitted is how many tasks this call queued.
	Submitted int `json:"submitted"`
}

func failureKey(id string) store.Key { return store.Key(id).With("failure") }

func (j *job) stateOf(ctx context.Context, task experiment.Task) TaskState {
	state := TaskState{Name: task.Name, State: Missing}
	if task.Stored(ctx) {
		state.State = Stored
	} else if j.store.Get(failureKey(task.ID), &state.Error) {
		state.State = Failed
	}
	return state
}

func (j *job) status(ctx context.Context) (*Status, error) {
	// The queue is read first, so that a job which ends meanwhile does not look lost.
	queue, err := queueOf(ctx, j.name)
	if err != nil {
		return nil, err
	}
	status := &Status{Job: j.name, Logs: j.logs(), Backend: j.plan.Backend, Queue: queue}
	for _, task := range j.plan.Tasks {
		status.Tasks = append(status.Tasks, j.stateOf(ctx, task))
	}
	return status, nil
}

// Count returns how many tasks are in a state.
func (s *Status) Count(state State) (count int) {
	for _, task := range s.Tasks {
		if task.State == state {
			count++
		}
	}
	return count
}

// Complete reports whether every task is stored.
func (s *Status) Complete() bool { return s.Count(Stored) == len(s.Tasks) }

// Queued reports whether any job has yet to end.
func (s *Status) Queued() bool { return len(s.Queue) > 0 }

func (s *Status) String() string {
	var lines []string
	if s.Submitted > 0 {
		lines = append(lines, fmt.Sprintf("Tasks submitted: %d.", s.Submitted))
	}
	lines = append(lines, fmt.Sprintf("%s on the %s backend: %d of %d tasks stored, %d failed.", s.Job, s.Backend, s.Count(Stored), len(s.Tasks), s.Count(Failed)))
	for _, task := range s.Tasks {
		if task.State == Failed {
			lines = append(lines, fmt.Sprintf("  Failed to %s: %s", task.Name, task.Error))
		}
	}
	var counts []string
	for _, state := range slices.Sorted(maps.Keys(s.Queue)) {
		counts = append(counts, fmt.Sprint(s.Queue[state], " ", state))
	}
	switch {
	case s.Queued():
		lines = append(lines, "Jobs in the queue: "+strings.Join(counts, ", ")+". Nothing more is submitted until they end.", "Logs: "+s.Logs)
	case !s.Complete():
		lines = append(lines, "No job is in the queue. Submitting queues only the tasks that are not stored.", "Logs: "+s.Logs)
	}
	return strings.Join(lines, "\n")
}
