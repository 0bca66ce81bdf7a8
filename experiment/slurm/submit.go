package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
)

const backendVariable = "GOMLX_BACKEND"

func (j *job) logs() string    { return filepath.Join(j.dir, "logs") }
func (j *job) program() string { return filepath.Join(j.dir, "program") }

// submit queues an array for each stage of the unfinished tasks, and returns how many those are.
func (j *job) submit(ctx context.Context, status *Status) (int, error) {
	for _, option := range j.Options {
		if !strings.HasPrefix(option, "-") {
			return 0, fmt.Errorf("%q is no option of sbatch: write each as --name=value", option)
		}
	}
	if strings.Contains(j.dir, `\`) {
		return 0, fmt.Errorf("a backslash cannot be in the path of Slurm's logs: set GAUNTLET_CACHE to another folder than %s", filepath.Dir(filepath.Dir(j.dir)))
	}
	size, err := arraySize(ctx, cmp.Or(j.MaxJobs, 1000))
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(j.copyProgram(), j.store.Put(j.backendKey(), j.plan.Backend)); err != nil {
		return 0, fmt.Errorf("preparing the jobs: %w", err)
	}
	var unfinished []experiment.Task
	for i, task := range j.plan.Tasks {
		if status.Tasks[i].State != Stored {
			unfinished = append(unfinished, task)
			j.store.Delete(failureKey(task.ID))
		}
	}
	previous := ""
	for i, stage := range stages(unfinished) {
		shares, path := deal(stage, size), filepath.Join(j.dir, fmt.Sprintf("stage%d.sh", i+1))
		if err = j.writeScript(path, shares); err == nil {
			previous, err = j.sbatch(ctx, path, len(shares), previous)
		}
		if err != nil { // Half a submission would stand in the way of the next.
			return 0, errors.Join(err, cancel(context.WithoutCancel(ctx), j.name))
		}
	}
	return len(unfinished), nil
}

// stages puts each task in the first stage after those of the tasks that it needs.
func stages(tasks []experiment.Task) (all [][]experiment.Task) {
	next := map[string]int{}
	for _, task := range tasks {
		stage := 0
		for _, id := range task.Needs {
			stage = max(stage, next[id])
		}
		if next[task.ID] = stage + 1; stage == len(all) {
			all = append(all, nil)
		}
		all[stage] = append(all[stage], task)
	}
	return all
}

// deal gives the tasks to at most so many jobs in turn, and all of a group to the same one.
func deal(tasks []experiment.Task, jobs int) (shares [][]string) {
	places := map[string]int{}
	for _, task := range tasks {
		group := cmp.Or(task.Group, task.ID)
		place, found := places[group]
		if !found {
			place = len(places) % jobs
			places[group] = place
		}
		if place == len(shares) {
			shares = append(shares, nil)
		}
		shares[place] = append(shares[place], short(task.ID))
	}
	return shares
}

// short keeps scripts within Slurm's limit on their size.
func short(id string) string { return id[:16] }

// copyProgram keeps the jobs' code from changing: GoNB overwrites its program at each cell, as a rebuild does.
// A cell's source goes with it, since the keys of its methods are made from that.
func (j *job) copyProgram() error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(j.logs(), 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(j.dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			err = cmp.Or(err, os.Remove(filepath.Join(j.dir, entry.Name())))
		}
	}
	for i, source := range fingerprint.CellSource() {
		path := filepath.Join(j.dir, fmt.Sprintf("cell%d.go", i))
		// Source that is newer than its program is not trusted.
		err = cmp.Or(err, os.WriteFile(path, source, 0o644), os.Chtimes(path, time.Time{}, time.Now().Add(-24*time.Hour)))
	}
	return cmp.Or(err, renameio.WriteFile(j.program(), program, 0o755, renameio.WithTempDir(j.dir)))
}

func (j *job) writeScript(path string, shares [][]string) error {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	var script strings.Builder
	export := func(name, value string) { fmt.Fprintf(&script, "export %s=%s\n", name, shellescape.Quote(value)) }
	fmt.Fprintf(&script, "#!/bin/sh\nset -e\ncd %s\n", shellescape.Quote(folder))
	export("GAUNTLET_CACHE", filepath.Dir(j.store.Dir))
	export(backendVariable, j.plan.Backend)
	export(jobVariable, j.name)
	if fingerprint.CellSource() != nil {
		export("GONB_TMP_DIR", j.dir)
	}
	script.WriteString(`# Not every cluster confines a job to what it asked for.
export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-1}"
[ "${SLURM_MEM_PER_NODE:-0}" = 0 ] || export GOMEMLIMIT="${SLURM_MEM_PER_NODE}MiB"
case $SLURM_ARRAY_TASK_ID in
`)
	for i, ids := range shares {
		fmt.Fprintf(&script, "%d) ", i)
		export(tasksVariable, strings.Join(ids, " "))
		script.WriteString(";;\n")
	}
	args := j.Args
	if args == nil {
		args = os.Args[1:]
	}
	fmt.Fprintf(&script, "esac\nexec %s\n", shellescape.QuoteCommand(append([]string{j.program()}, args...)))
	return os.WriteFile(path, []byte(script.String()), 0o755)
}
