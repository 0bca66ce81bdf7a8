package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/gomlx/go-xla/installer"
	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/jupyter"
	"github.com/gauntlet/gauntlet/internal/store"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

type check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	var install bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is installed, and how to mend what is not",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var installErr error
			if install {
				installErr = a.install(cmd.Context())
			}
			checks, table := diagnose(), viz.Table{Labels: 3}
			for _, c := range checks {
				table.Rows = append(table.Rows, viz.Cells(map[bool]string{true: "ok", false: "missing"}[c.OK], c.Name, c.Detail))
			}
			return errors.Join(a.print(map[string]any{"checks": checks}, table), installErr)
		},
	}
	cmd.Flags().BoolVar(&install, "install", false, "download XLA's plugins, Jupyter, the kernel and the small benchmarks")
	return cmd
}

// install tries every part, so that one that fails does not hold up the others.
func (a *app) install(ctx context.Context) error {
	_, err := jupyter.SetUp(ctx, a.log, true)
	errs := []error{err}
	for _, benchmark := range loaders.Benchmarks() {
		if benchmark.InProGNN() { // ogbn-arxiv is large, so it waits for its first use.
			_, err := benchmark.Load(ctx)
			errs = append(errs, err)
		}
	}
	fmt.Fprintln(a.log, "Installing XLA's plugins.")
	return errors.Join(append(errs, installer.AutoInstall("", true, installer.Quiet))...)
}

func diagnose() (checks []check) {
	add := func(name string, ok bool, found, fix string) {
		checks = append(checks, check{name, ok, map[bool]string{true: found, false: fix}[ok]})
	}
	add("SIMD", strings.Contains(runtime.Version(), "simd"), runtime.Version(), "the go backend is slower: build with `make build`, or set GOEXPERIMENT=simd")
	for _, name := range []string{"go", "xla:cpu", "xla:cuda"} {
		_, err := gnn.OpenBackend(name)
		if name == "xla:cuda" && !installer.HasNvidiaGPU() {
			err = errors.New("this machine has no NVIDIA GPU")
		}
		add("backend "+name, err == nil, "usable", fmt.Sprint(err))
	}
	for _, program := range []string{"go", "gcc"} {
		path, err := exec.LookPath(program)
		add(program, err == nil, path, "install it: notebook cells are compiled with it")
	}
	found := jupyter.Find()
	add("Jupyter", found != "", found, "`gauntlet lab` installs it")
	for _, benchmark := range loaders.Benchmarks() {
		add("data "+string(benchmark), benchmark.IsLocal(), "on this machine", "downloaded at first use, or set GAUNTLET_DATA")
	}
	s, err := store.Open()
	if err == nil {
		err = writable(s.Dir)
	}
	add("store", err == nil, s.Dir, fmt.Sprintf("set GAUNTLET_CACHE to a folder that can be written: %v", err))
	return checks
}

func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
