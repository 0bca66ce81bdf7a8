package main

import (
	"cmp"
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
	"time"

	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/home"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// A timing returns seconds on one benchmark. Gauntlet's are those of the whole process, with an empty
// store and all cores. The peer's leave out its imports and loading, at the better of one thread and all.
type timing struct {
	name    string
	seconds func(data, backend string) float64
}

// A comparison sets our time against another. A positive goal is the least speed-up wanted; a
// negative one is the most cost.
type comparison struct {
	group, work   string
	ours, against timing
	goal          float64
}

var gcn = process("train", "--model", "gcn", "--seeds", "10")

// attack includes training the surrogate and writing the file, which the peer's times leave out.
func attack(name string, args ...string) timing {
	return process("attack", append([]string{"--attack", name, "--out", "attacked.npz"}, args...)...)
}

var comparisons = []comparison{
	{"training", "GCN, 10 seeds", gcn, peer("gcn-pyg", 10), 12},
	{"training", "GCN, 10 seeds", gcn, peer("gcn-tuned", 10), 2},
	{"training", "A user's GCN", library("user's GCN", usersGCN{}), library("built-in GCN", gnn.GCN{}), -1.3},
	{"training", "NoisyGCN, one β", process("train", "--model", "gcn+noisy", "--seeds", "10"), gcn, -1.5},
	{"training", "AARS", process("train", "--model", "aars", "--seeds", "10"), gcn, -4},
	{"defences", "Jaccard", process("train", "--model", "gcn+jaccard", "--seeds", "10"), gcn, -1.2},
	{"defences", "Guard", process("train", "--model", "gcn+guard", "--seeds", "10"), gcn, -3},
	{"defences", "RGCN, width 16", process("train", "--model", "rgcn:hidden=16", "--seeds", "10"), gcn, -3},
	{"defences", "RGCN, width 64", process("train", "--model", "rgcn", "--seeds", "10"), gcn, -3},
	{"defences", "Self-training", process("train", "--model", "selftrain", "--seeds", "10"), gcn, -5},
	{"defences", "10,000 smoothing samples", process("certify", "--model", "gcn"), gcn, -5},
	{"attacks", "Metattack, 253 flips", attack("metattack", "--budget", "253"), peer("metattack-flip", 253), 100},
	{"attacks", "PGD, 200 steps", attack("pgd:true-labels,loss=ce", "--budget", "5%", "--evasion"), peer("pgd-step", 200), 20},
	{"attacks", "PR-BCD, 125 steps", attack("prbcd:true-labels", "--budget", "5%", "--evasion"), peer("prbcd-pyg", 1), 4},
	{"audit", "Default audit of a GCN", process("audit", "--model", "gcn", "--out", "report.html"), peer("prbcd-pyg", 1), -4},
}

// usersGCN is a GCN as someone would type it in a cell, in the textbook's order and without the helpers.
type usersGCN struct{}

func (usersGCN) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	a = a.WithLoops(1).Normalised()
	h := a.Mul(x.MatMul(p.Weights("w1", x.Width(), 16, 0.25))).Add(p.Weights("b1", 1, 16, 0.25)).ReLU()
	return a.Mul(p.Dropout(h, 0.5).MatMul(p.Weights("w2", 16, p.Classes(), 0.38))).Add(p.Weights("b2", 1, p.Classes(), 0.38))
}

// timed holds the timings taken so far, since groups share some.
var timed = map[[3]string]float64{}

func (t timing) on(data, backend string) float64 {
	key := [3]string{t.name, data, backend}
	if _, found := timed[key]; !found {
		log.Printf("Timing %s on %s.", t.name, data)
		timed[key] = t.seconds(data, backend)
	}
	return timed[key]
}

// benchmarks returns those of the chosen data that peer.py can read.
func benchmarks() []string {
	readable := []string{"cora", "citeseer", "cora_ml", "polblogs"}
	return slices.DeleteFunc(chooseData(cmp.Or(*dataFlag, "cora")), func(name string) bool { return !slices.Contains(readable, name) })
}

var sideBySideHeader = []string{"Data", "Work", "Against", "Ours (s)", "Theirs (s)", "Ratio", "Goal", "Met"}

func sideBySide(group string) {
	if len(benchmarks()) == 0 {
		log.Printf("Skipping %s, which takes cora, citeseer, cora_ml or polblogs.", group)
	}
	for _, backend := range backends() {
		table := viz.Table{Header: sideBySideHeader, Labels: 3, Notes: []string{fmt.Sprintf("Medians of %d.", *repeats)}}
		for _, data := range benchmarks() {
			for _, c := range comparisons {
				if c.group == group {
					table.Rows = append(table.Rows, c.row(data, c.ours.on(data, backend), c.against.on(data, backend)))
				}
			}
		}
		show(group+" on "+backend, table)
	}
}

func (c comparison) row(data string, ours, theirs float64) []viz.Cell {
	ratio, goal, met := fmt.Sprintf("%.1f× faster", theirs/ours), fmt.Sprint("≥ ", c.goal), theirs/ours >= c.goal
	if c.goal < 0 {
		ratio, goal, met = fmt.Sprintf("%.2f× the cost", ours/theirs), fmt.Sprint("≤ ", -c.goal), ours/theirs <= -c.goal
	}
	return viz.Cells(data, c.work, c.against.name, fmt.Sprintf("%.2f", ours), fmt.Sprintf("%.2f", theirs), ratio, goal, verdict(met))
}

func median(measure func() float64) float64 {
	values := make([]float64, *repeats)
	for i := range values {
		values[i] = measure()
	}
	return job.Median(values)
}

// process times a gauntlet command. The file after --out goes into the scratch folder.
func process(command string, args ...string) timing {
	return timing{strings.Join(append([]string{command}, args...), " "), func(data, backend string) float64 {
		line := slices.Concat([]string{command, locate(data), "--backend", backend}, args)
		if i := slices.Index(line, "--out"); i >= 0 {
			line[i+1] = filepath.Join(scratch, line[i+1])
		}
		return median(func() float64 {
			_, outcome := output(gauntlet(), line...)
			return outcome.Total.Wall
		})
	}}
}

// library times ten seeds of a model in this process.
func library(name string, model gnn.Model) timing {
	return timing{name, func(data, backend string) float64 {
		grid := experiment.Grid{Data: []loaders.Source{loaders.Benchmark(data)}, Models: []gnn.Model{model}, Backend: backend, NoCache: true}
		return median(func() float64 {
			start := time.Now()
			must(grid.Run(context.Background()))
			return time.Since(start).Seconds()
		})
	}}
}

// python returns an interpreter with PyTorch for the device and PyTorch Geometric: GAUNTLET_PEER_PYTHON, or a private one.
func python(device string) string {
	if own := os.Getenv("GAUNTLET_PEER_PYTHON"); own != "" {
		return own
	}
	folder, torch := "peer", "pytorch-cpu"
	if device == "cuda" {
		folder, torch = "peer-cuda", "pytorch-gpu"
	}
	env := must(home.Tools(folder))
	program := filepath.Join(env, "bin", "python")
	if exec.Command(program, "-c", "import torch_geometric").Run() != nil {
		log.Printf("Installing PyTorch into %s with micromamba (once).", env)
		output("micromamba", "create", "-y", "-q", "-p", env, "--override-channels", "-c", "conda-forge", "python=3.12", torch, "pytorch_geometric", "scipy")
	}
	return program
}

// peer times one of peer.py's jobs on the backend's device, multiplied by how often the work needs it.
func peer(name string, times float64) timing {
	return timing{fmt.Sprintf("%s × %v", name, times), func(data, backend string) float64 {
		file, device := filepath.Join(dataFolder(), "npz", locate(data)+".npz"), "cpu"
		if backend == "xla:cuda" {
			device = "cuda"
		}
		best, program := math.Inf(1), python(device)
		for _, threads := range slices.Compact([]int{1, runtime.NumCPU()}) {
			var result struct{ Seconds float64 }
			line, _ := output(program, filepath.Join("bench", "peer.py"), name, file,
				"--device="+device, fmt.Sprint("--threads=", threads), fmt.Sprint("--repeat=", *repeats))
			must(0, json.Unmarshal(line, &result))
			best = min(best, result.Seconds)
		}
		return times * best
	}}
}
