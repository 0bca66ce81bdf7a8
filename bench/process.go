package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gauntlet/gauntlet/internal/home"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

func output(cmd *exec.Cmd) []byte {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v", cmd, err)
	}
	return out
}

// process times a gauntlet command, each time with a new store.
func process(command string, args ...string) timing {
	return timing{strings.Join(append([]string{command}, args...), " "), func(data string) float64 {
		_, folder := locate(data)
		program := viz.Must(filepath.Abs(filepath.Join("bin", "gauntlet")))
		return median(func() {
			scratch := viz.Must(os.MkdirTemp("", "gauntlet-bench"))
			defer os.RemoveAll(scratch)
			cmd := exec.Command(program, slices.Concat([]string{command, data}, args)...)
			cmd.Dir, cmd.Env = scratch, append(os.Environ(), "GAUNTLET_CACHE="+scratch, "GAUNTLET_DATA="+folder)
			output(cmd)
		})
	}}
}

// locate returns a benchmark's file and the data folder that holds it, downloading it if need be.
func locate(data string) (file, folder string) {
	viz.Must(loaders.Benchmark(data).Load(context.Background()))
	for _, folder = range []string{os.Getenv("GAUNTLET_DATA"), viz.Must(home.Store("data"))} {
		folder = viz.Must(filepath.Abs(folder))
		file = filepath.Join(folder, "npz", data+".npz")
		if _, err := os.Stat(file); err == nil {
			break
		}
	}
	return file, folder
}

// python returns an interpreter with PyTorch and PyTorch Geometric: GAUNTLET_PEER_PYTHON, or a private one.
var python = sync.OnceValue(func() string {
	if own := os.Getenv("GAUNTLET_PEER_PYTHON"); own != "" {
		return own
	}
	env := viz.Must(home.Tools("peer"))
	program := filepath.Join(env, "bin", "python")
	if exec.Command(program, "-c", "import torch_geometric").Run() != nil {
		log.Printf("Installing PyTorch into %s with micromamba (once).", env)
		output(exec.Command("micromamba", "create", "-y", "-q", "-p", env, "--override-channels", "-c", "conda-forge",
			"python=3.12", "pytorch-cpu", "pytorch_geometric", "scipy"))
	}
	return program
})

// peer times one of peer.py's jobs, multiplied by how often the work needs it.
func peer(job string, times float64) timing {
	return timing{fmt.Sprintf("%s × %v", job, times), func(data string) float64 {
		file, _ := locate(data)
		best := math.Inf(1)
		for _, threads := range slices.Compact([]int{1, runtime.NumCPU()}) {
			var result struct{ Seconds float64 }
			line := output(exec.Command(python(), filepath.Join("bench", "peer.py"), job, file, fmt.Sprint("--threads=", threads), fmt.Sprint("--repeat=", *repeats)))
			viz.Must(0, json.Unmarshal(line, &result))
			best = min(best, result.Seconds)
		}
		return times * best
	}}
}
