package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/jupyter"
)

// An interface runs a job in a process of its own, with an empty store.
var interfaces = map[string]func(j job.Job, limit time.Duration) job.Outcome{"cli": viaCLI, "library": viaLibrary, "cell": viaCell}

const noLimit = 24 * time.Hour

func gauntlet() string { return must(filepath.Abs(filepath.Join("bin", "gauntlet"))) }

// execute runs a program with a new store, and returns its standard output and what it cost.
func execute(limit time.Duration, program string, args ...string) ([]byte, job.Outcome) {
	store := must(os.MkdirTemp(scratch, "store"))
	defer os.RemoveAll(store)
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &out, &complaints, append(os.Environ(), "GAUNTLET_CACHE="+store, "GAUNTLET_DATA="+dataFolder())

	// On Linux a child's peak memory starts from its parent's, which this resets.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	start := time.Now()
	err := cmd.Run()
	if cmd.ProcessState == nil {
		fatalf("%s: %w", cmd, err)
	}
	outcome := job.Outcome{Total: job.Time{Wall: time.Since(start).Seconds()}, CutOff: ctx.Err() != nil}
	outcome.Total.CPU, outcome.PeakMB = job.Spent(cmd.ProcessState.SysUsage().(*syscall.Rusage))
	if err != nil && !outcome.CutOff {
		outcome.Error = fmt.Sprintf("%s (%v)", strings.TrimSpace(complaints.String()), err)
	}
	return out.Bytes(), outcome
}

// output is execute for a program that must succeed.
func output(program string, args ...string) ([]byte, job.Outcome) {
	out, outcome := execute(noLimit, program, args...)
	if outcome.Error != "" {
		fatalf("%s %s: %s", filepath.Base(program), strings.Join(args, " "), outcome.Error)
	}
	return out, outcome
}

func viaCLI(j job.Job, limit time.Duration) job.Outcome {
	_, outcome := execute(limit, gauntlet(), j.Args()...)
	return outcome
}

// viaLibrary leaves out the start of the process.
func viaLibrary(j job.Job, limit time.Duration) job.Outcome {
	out, outcome := execute(noLimit, must(os.Executable()), "-job", string(must(json.Marshal(j))), "-limit", limit.String())
	if outcome.Error == "" {
		must(0, json.Unmarshal(out, &outcome))
	}
	return outcome
}

func viaCell(j job.Job, limit time.Duration) job.Outcome {
	return inNotebook(limit, job.Job{Command: "info", Data: "synthetic"}, j)[1]
}

// inNotebook runs a cell for each job, all over one store. The first absorbs the kernel's start.
// Each later one's wall time runs from the end of the one before, and so includes compiling it.
func inNotebook(limit time.Duration, jobs ...job.Job) []job.Outcome {
	var cells []map[string]any
	for i, j := range jobs {
		// The number makes every cell differ from the last, so that it is compiled and linked anew.
		source := fmt.Sprintf("import %q\n%%%%\njob.Measure(%q, %v+%d)", "github.com/gauntlet/gauntlet/bench/job", must(json.Marshal(j)), limit.Seconds(), i)
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "metadata": struct{}{}, "outputs": []any{}, "execution_count": nil})
	}
	dir := filepath.Join(scratch, "lab")
	notebook := filepath.Join(dir, "bench.ipynb")
	must(0, os.MkdirAll(dir, 0o755))
	must(0, os.WriteFile(notebook, must(json.Marshal(map[string]any{"cells": cells, "metadata": struct{}{}, "nbformat": 4, "nbformat_minor": 4})), 0o644))

	out, whole := execute(noLimit, gauntlet(), "lab", dir, "--run", notebook, "--out", filepath.Join(dir, "out"), "--json")
	var report jupyter.Report
	if whole.Error == "" {
		must(0, json.Unmarshal(out, &report))
	}
	lines, outcomes := json.NewDecoder(strings.NewReader(strings.Join(report.Text, ""))), make([]job.Outcome, len(jobs))
	for i := range outcomes {
		if outcomes[i].Error = whole.Error; whole.Error != "" {
			continue
		}
		if must(0, lines.Decode(&outcomes[i])); i > 0 {
			outcomes[i].Total.Wall = outcomes[i].Ended - outcomes[i-1].Ended
		}
	}
	return outcomes
}

func seconds(t job.Time) float64 {
	if *cpuClock {
		return t.CPU
	}
	return t.Wall
}

func clockNote() string {
	if *cpuClock {
		return "Seconds of processor time, and peak resident MB."
	}
	return "Seconds on the wall clock, and peak resident MB."
}

// describe puts an outcome in a table's cell and in the log, and counts it if it is a failure.
func describe(what string, o job.Outcome) (text string) {
	defer func() { log.Printf("%s: %s", what, text) }()
	switch {
	case o.CutOff:
		return fmt.Sprintf("> %v s", limit.Seconds())
	case o.Error == "":
		return fmt.Sprintf("%.2f s %5.0f MB", seconds(o.Total), o.PeakMB)
	case strings.Contains(o.Error, gnn.ErrNotApplicable.Error()):
		return "n/a"
	case strings.Contains(o.Error, attacks.ErrTooLarge.Error()):
		return "too large"
	}
	failures++
	log.Print(o.Error)
	return "FAILED"
}
