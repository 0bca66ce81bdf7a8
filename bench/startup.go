package main

import (
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/viz"
)

func startup(string) {
	table := viz.Table{Header: []string{"Work", "Seconds", "Goal", "Met"}, Labels: 1, Notes: []string{fmt.Sprintf("Medians of %d.", *repeats)}}
	add := func(work string, seconds, goal float64) {
		table.Rows = append(table.Rows, viz.Cells(work, fmt.Sprintf("%.3f", seconds), fmt.Sprint("≤ ", goal), verdict(seconds <= goal)))
	}
	add("gauntlet info cora", process("info").on("cora", "go"), 0.2)

	// The first cell trains, and the others find its results stored.
	train := job.Job{Command: "train", Data: locate("cora"), Backend: "go"}
	var times []float64
	for _, cell := range inNotebook(noLimit, slices.Repeat([]job.Job{train}, 1+*repeats)...)[1:] {
		if cell.Error != "" {
			fatalf("running a cell: %s", cell.Error)
		}
		times = append(times, cell.Total.Wall)
	}
	add("A cell over ten stored trainings", job.Median(times), 2)
	show("startup", table)
}
