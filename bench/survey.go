package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/robust"
	"github.com/gauntlet/gauntlet/viz"
)

// A row is a job that still lacks its data and backend.
type row struct {
	name string
	job  job.Job
}

func (r row) on(data, backend string) job.Job {
	j := r.job
	if j.Data, j.Backend = data, backend; j.Command == "attack" {
		j.Out = filepath.Join(scratch, "attacked.npz")
	}
	return j
}

// rowNames lists what -method takes.
func rowNames() (names []string) {
	for _, r := range slices.Concat(surveyRows(), scaleRows) {
		names = append(names, r.name)
	}
	for _, f := range files() {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isChosen(name string) bool {
	return slices.Contains(choose("method", *methodFlag, rowNames()), name)
}

func chosenInterfaces() []string {
	return choose("interface", *interfaceFlag, []string{"cli", "library", "cell"})
}

// ifShort returns the value under -short, and otherwise the zero that leaves a default alone.
func ifShort[T any](value T) (zero T) {
	if *short {
		return value
	}
	return zero
}

func fewEpochs(model string) string { return model + ifShort(":epochs=5") }

// surveyRows has a row for every registered model and attack, for each kind of certificate, and for the audit.
func surveyRows() (rows []row) {
	for _, method := range experiment.Methods() {
		switch method.Kind {
		case experiment.Base, experiment.Defence:
			rows = append(rows, row{method.Name, job.Job{Command: "train", Model: fewEpochs(method.Name), Seeds: ifShort(1)}})
		case experiment.Attack:
			rows = append(rows, row{method.Name, attackJob(method)})
		}
	}
	for _, option := range options.Of(robust.Noise{}) {
		if option.Name == "on" {
			for on := range strings.SplitSeq(option.Allowed, "|") {
				rows = append(rows, row{"certify-" + on, job.Job{Command: "certify", Model: fewEpochs("gcn"), On: on, Samples: ifShort(20)}})
			}
		}
	}
	return append(rows, row{"audit", job.Job{Command: "audit", Model: fewEpochs("gcn"), Seeds: ifShort(1), Budget: ifShort("0.25%"), Loss: ifShort("tanh-margin")}})
}

// victims names the model to attack, where that is not a GCN.
var victims = map[string]string{"pole": "svd"}

func attackJob(method experiment.Method) job.Job {
	has := func(name string) bool {
		return slices.ContainsFunc(method.Options, func(o experiment.Option) bool { return o.Name == name })
	}
	var settings []string
	if has("surrogate") {
		settings = append(settings, "surrogate="+fewEpochs(cmp.Or(victims[method.Name], "gcn")))
	}
	if has("steps") && *short {
		settings = append(settings, "steps=3")
	}
	j := job.Job{Command: "attack", Attack: strings.TrimSuffix(method.Name+":"+strings.Join(settings, ","), ":"), Budget: "5%"}
	switch needs := attacks.NeedsOf(must(experiment.ParseAttack(j.Attack))); {
	case needs.NoBudget:
		j.Budget = ""
	case has("node"): // The budget is for each target.
		j.Budget = cmp.Or(ifShort("1"), "3")
	case needs.Nested && *short:
		j.Budget = "3"
	}
	return j
}

func survey(string) {
	names := chooseData(cmp.Or(*dataFlag, "all"))
	for _, backend := range backends() {
		for _, face := range chosenInterfaces() {
			table := viz.Table{Header: append([]string{"Method"}, names...), Labels: 1, Notes: []string{clockNote()}}
			for _, r := range surveyRows() {
				if !isChosen(r.name) {
					continue
				}
				cells := []string{r.name}
				for _, name := range names {
					cells = append(cells, measure(r, name, locate(name), backend, face))
				}
				table.Rows = append(table.Rows, viz.Cells(cells...))
			}
			show(fmt.Sprintf("survey on %s, through %s", backend, face), table)
		}
	}
}

func measure(r row, name, data, backend, face string) string {
	if data == "" {
		return "no data"
	}
	return describe(fmt.Sprintf("%s, %s, %s, %s", r.name, name, backend, face), interfaces[face](r.on(data, backend), *limit))
}
