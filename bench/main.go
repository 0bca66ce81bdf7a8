// Command bench times Gauntlet beside PyTorch on this machine. Run it with `make bench`.
//
// Gauntlet's time is that of the whole process, with an empty store and all cores. The peer's leaves out
// its imports and loading, and is taken at the better of one thread and all. Each is a median.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// A timing returns seconds on one benchmark.
type timing struct {
	name    string
	seconds func(data string) float64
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

var repeats = flag.Int("repeat", 3, "runs of each timing")

func main() {
	log.SetFlags(0)
	datasets := flag.String("data", "cora", "benchmarks, joined by commas")
	only := flag.String("only", "", "time only this group: training, defences, attacks or audit")
	flag.Parse()

	table := viz.Table{Header: []string{"Data", "Work", "Against", "Ours (s)", "Theirs (s)", "Ratio", "Goal", "Met"}, Labels: 3,
		Notes: []string{fmt.Sprintf("%d cores, %s, medians of %d.", runtime.NumCPU(), runtime.Version(), *repeats)}}
	for data := range strings.SplitSeq(*datasets, ",") {
		known := map[string]float64{}
		measure := func(t timing) float64 {
			if _, found := known[t.name]; !found {
				log.Printf("Timing %s on %s.", t.name, data)
				known[t.name] = t.seconds(data)
			}
			return known[t.name]
		}
		for _, c := range comparisons {
			if *only == "" || *only == c.group {
				table.Rows = append(table.Rows, c.row(data, measure(c.ours), measure(c.against)))
			}
		}
	}
	fmt.Println(table)
}

func (c comparison) row(data string, ours, theirs float64) []viz.Cell {
	ratio, goal, met := fmt.Sprintf("%.1f× faster", theirs/ours), fmt.Sprint("≥ ", c.goal), theirs/ours >= c.goal
	if c.goal < 0 {
		ratio, goal, met = fmt.Sprintf("%.2f× the cost", ours/theirs), fmt.Sprint("≤ ", -c.goal), ours/theirs <= -c.goal
	}
	return viz.Cells(data, c.work, c.against.name, fmt.Sprintf("%.2f", ours), fmt.Sprintf("%.2f", theirs), ratio, goal, map[bool]string{true: "yes", false: "NO"}[met])
}

func median(work func()) float64 {
	seconds := make([]float64, *repeats)
	for i := range seconds {
		start := time.Now()
		work()
		seconds[i] = time.Since(start).Seconds()
	}
	slices.Sort(seconds)
	return seconds[len(seconds)/2]
}

// library times ten seeds of a model in this process.
func library(name string, model gnn.Model) timing {
	return timing{name, func(data string) float64 {
		grid := experiment.Grid{Data: []loaders.Source{loaders.Benchmark(data)}, Models: []gnn.Model{model}, NoCache: true}
		return median(func() { viz.Must(grid.Run(context.Background())) })
	}}
}
