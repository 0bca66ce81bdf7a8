package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// withheld matches the variables that would hide jobs from squeue and scancel, or that describe
// the job or the notebook that this program itself runs in.
var withheld = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SLURM_MEM_PER_|GONB_)`)

func call(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), withheld.MatchString)
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%s failed: %s", program, strings.TrimSpace(string(exit.Stderr))))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is not on PATH: run this on a login node of a Slurm cluster", program)
	}
	return string(output), err
}

func mine(name string) []string {
	return []string{"--name=" + name, fmt.Sprint("--user=", os.Getuid())}
}

// queueOf counts the unfinished jobs by state, and the pending ones by their reason too.
// It does not use sacct, which needs accounting that a cluster may not have.
func queueOf(ctx context.Context, name string) (map[string]int, error) {
	output, err := call(ctx, "squeue", append(mine(name), "--all", "--array", "--noheader", "--format=%T %r")...)
	queue := map[string]int{}
	for line := range strings.Lines(output) {
		state, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		if state = strings.ToLower(state); state == "pending" && reason != "None" {
			state += " (" + reason + ")"
		}
		queue[state]++
	}
	return queue, err
}

func cancel(ctx context.Context, name string) error {
	_, err := call(ctx, "scancel", mine(name)...)
	return err
}

var arrayLimits = regexp.MustCompile(`(?:MaxArraySize\s*= |max_array_tasks=)(\d+)`)

// arraySize lowers a number of jobs to what the cluster allows in one array.
func arraySize(ctx context.Context, wanted int) (int, error) {
	config, err := call(ctx, "scontrol", "show", "config")
	for _, match := range arrayLimits.FindAllStringSubmatch(config, -1) {
		limit, _ := strconv.Atoi(match[1])
		wanted = min(wanted, limit)
	}
	if wanted == 0 {
		return 0, errors.New("this cluster has job arrays turned off: run without Slurm's options, inside one job")
	}
	return wanted, err
}

// sbatch queues a script as an array that starts once another has ended, and returns its id.
func (j *job) sbatch(ctx context.Context, script string, size int, after string) (string, error) {
	array := fmt.Sprint("0-", size-1)
	if j.MaxRunning > 0 {
		array += fmt.Sprint("%", j.MaxRunning)
	}
	// A requeued job starts its script again, which finds what it had finished in the store.
	args := []string{"--nodes=1", "--ntasks=1", fmt.Sprint("--cpus-per-task=", max(j.CPUs, 1)), "--export=ALL", "--requeue", "--open-mode=append"}
	for _, option := range [][2]string{{"--partition=", j.Partition}, {"--time=", j.Time}, {"--mem=", j.Memory}, {"--gres=gpu:", j.GPUs}} {
		if option[1] != "" {
			args = append(args, option[0]+option[1])
		}
	}
	args = append(args, j.Options...)
	if after != "" {
		// Under afterok, one failed job would leave the whole next array pending for ever.
		args = append(args, "--dependency=afterany:"+after)
	}
	args = append(args, "--parsable", "--job-name="+j.name, "--array="+array, "--output="+strings.ReplaceAll(j.logs(), "%", "%%")+"/%A_%a.log", script)
	output, err := call(ctx, "sbatch", args...)
	id, _, _ := strings.Cut(strings.TrimSpace(output), ";")
	if _, notNumber := strconv.Atoi(id); err == nil && notNumber != nil {
		return "", fmt.Errorf("sbatch printed %q, not a job's id", output)
	}
	return id, err
}
