package main

import (
	"fmt"

	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/viz"
)

// At ogbn-arxiv's size a job may take mostMB, and mostGrowth times the time and memory that it takes at a tenth.
const (
	mostMB     = 8000
	mostGrowth = 12
)

var scaleRows = []row{
	{"gcn", job.Job{Command: "train", Model: "gcn:hidden=512,epochs=4", Seeds: 1}},
	{"noisy", job.Job{Command: "train", Model: "noisy:hidden=512,epochs=4", Seeds: 1}},
	{"aars", job.Job{Command: "train", Model: "aars:epochs=4", Seeds: 1}},
	{"prbcd", job.Job{Command: "attack", Attack: "prbcd:steps=4,surrogate=gcn:epochs=2", Budget: "5%"}},
	{"feature-flip", job.Job{Command: "attack", Attack: "feature-flip", Budget: "1%"}},
	{"feature-noise", job.Job{Command: "attack", Attack: "feature-noise"}},
	{"feature-pgd", job.Job{Command: "attack", Attack: "feature-pgd:steps=4,surrogate=gcn:epochs=2"}},
	{"ten-seeds", job.Job{Command: "train", Model: "noisy:hidden=512,epochs=1", Seeds: 10}},
}

func scale(string) {
	for _, backend := range backends() {
		table := viz.Table{
			Header: []string{"Work", "A tenth", "Full size", "Step (s)", "Time ×", "Step ×", "Memory ×", "Met"}, Labels: 1,
			Notes: []string{clockNote(), "Full size is " + arxivSized(1, "real") + ".", fmt.Sprintf("The goals are %d MB and %d×.", mostMB, mostGrowth)},
		}
		for _, r := range scaleRows {
			if isChosen(r.name) {
				table.Rows = append(table.Rows, viz.Cells(growth(r, backend)...))
			}
		}
		show("scale on "+backend, table)
	}
}

func growth(r row, backend string) []string {
	kind := "real"
	if r.name == "feature-flip" {
		kind = "binary"
	}
	small, full := viaLibrary(r.on(arxivSized(10, kind), backend), noLimit), viaLibrary(r.on(arxivSized(1, kind), backend), noLimit)
	cells := []string{r.name, describe(r.name+", a tenth", small), describe(r.name+", full size", full)}
	if small.Error != "" || full.Error != "" {
		return append(cells, "", "", "", "", verdict(false))
	}
	times, memory := seconds(full.Total)/seconds(small.Total), full.PeakMB/small.PeakMB
	worst, step, stepTimes := max(times, memory), "", ""
	if seconds(small.Step) > 0 && r.job.Seeds <= 1 { // The epochs of several seeds interleave.
		ratio := seconds(full.Step) / seconds(small.Step)
		worst, step, stepTimes = max(worst, ratio), fmt.Sprintf("%.2f", seconds(full.Step)), fmt.Sprintf("%.1f", ratio)
	}
	return append(cells, step, fmt.Sprintf("%.1f", times), stepTimes, fmt.Sprintf("%.1f", memory), verdict(full.PeakMB <= mostMB && worst <= mostGrowth))
}
