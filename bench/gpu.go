package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/viz"
)

// Rounding differs between backends, so a training ends a little elsewhere, and a greedy attack may part ways.
const (
	accuracyTolerance = 0.01
	leastSharedFlips  = 0.8
)

// gpuCheck tries an XLA backend: on the golden values, against the Go backend and itself, and beside PyTorch.
func gpuCheck(string) {
	if len(backends()) != 1 || !strings.HasPrefix(backends()[0], "xla:") {
		fatalf("the group gpu takes -backend xla:cuda or xla:cpu")
	}
	backend := backends()[0]
	if _, o := execute(noLimit, gauntlet(), "train", "synthetic:nodes=100", "--model", "mlp:epochs=1", "--seeds", "1", "--backend", backend); o.Error != "" {
		fatalf("%s\nxla:cuda needs an NVIDIA GPU, its driver and XLA's CUDA plugin. Without them, try `make gpu-check BACKEND=xla:cpu`", o.Error)
	}
	checks := viz.Table{Header: []string{"Check", "Found", "Passed"}, Labels: 2}
	check := func(what, found string, passed bool) {
		if checks.Rows = append(checks.Rows, viz.Cells(what, found, verdict(passed))); !passed {
			failures++
		}
	}
	if !*short {
		check("Golden tests", "", goldenTestsPass(backend))
	}

	flips := 253
	if *short {
		flips = 20
	}
	training, metattack := []string{"train", locate("cora"), "--json"}, []string{"attack", locate("cora"), "--attack", "metattack", "--budget", fmt.Sprint(flips)}
	var means [3]float64
	var histories [3]any
	var flipped [3][]string
	var trainingTimes, attackTimes []float64
	for i, name := range []string{"go", backend, backend} {
		out, trained := output(gauntlet(), append(training, "--backend", name)...)
		means[i], histories[i] = readTraining(out)
		file := filepath.Join(scratch, "flips.csv")
		_, attacked := output(gauntlet(), append(metattack, "--backend", name, "--out", file)...)
		flipped[i] = strings.Split(strings.TrimSpace(string(must(os.ReadFile(file)))), "\n")[1:]
		trainingTimes, attackTimes = append(trainingTimes, trained.Total.Wall), append(attackTimes, attacked.Total.Wall)
	}
	check("GCN's accuracy, 10 seeds", fmt.Sprintf("%.4f, and %.4f on go", means[1], means[0]), math.Abs(means[1]-means[0]) <= accuracyTolerance)
	shared := len(slices.DeleteFunc(slices.Clone(flipped[1]), func(flip string) bool { return !slices.Contains(flipped[0], flip) }))
	check("Metattack's flips", fmt.Sprintf("%d of %d as on go", shared, flips), float64(shared) >= leastSharedFlips*float64(flips))
	checks.Notes = []string{fmt.Sprintf("Two runs repeat exactly: the training %s, Metattack %s.",
		verdict(reflect.DeepEqual(histories[1], histories[2])), verdict(slices.Equal(flipped[1], flipped[2])))}
	show("checks on "+backend, checks)

	times := viz.Table{Header: sideBySideHeader, Labels: 3, Notes: []string{"Ours is the faster of two whole processes, with compiling."}}
	for _, c := range []struct {
		comparison
		ours []float64
	}{
		{comparison{work: "GCN, 10 seeds", against: peer("gcn-pyg", 10), goal: 10}, trainingTimes},
		{comparison{work: fmt.Sprintf("Metattack, %d flips", flips), against: peer("metattack-flip", float64(flips)), goal: 20}, attackTimes},
	} {
		times.Rows = append(times.Rows, c.row("cora", slices.Min(c.ours[1:]), c.against.on("cora", backend)))
	}
	show("beside PyTorch on "+backend, times)
}

// goldenTestsPass sets CI, under which a backend that does not open fails a test instead of skipping it.
func goldenTestsPass(backend string) bool {
	cmd := exec.Command("go", "test", "-count=1", "-run", "Match.*(DeepRobust|PyTorch|Code)", "./gnn", "./robust", "./attacks")
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stderr, os.Stderr, append(os.Environ(), "CI=true", "GOMLX_BACKEND="+backend)
	return cmd.Run() == nil
}

// readTraining returns the mean accuracy, and the results with every epoch's losses.
func readTraining(out []byte) (mean float64, results any) {
	var summary struct {
		Results []struct{ Accuracy struct{ Mean float64 } }
	}
	var whole struct{ Results any }
	must(0, json.Unmarshal(out, &summary))
	must(0, json.Unmarshal(out, &whole))
	return summary.Results[0].Accuracy.Mean, whole.Results
}
