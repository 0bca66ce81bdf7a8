package experiment

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/internal/delimited"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
)

// resultsFormat rises when a key or column is removed, or changes its meaning.
const resultsFormat = 1

// Version returns the version of Gauntlet that the Go command recorded, or "(devel)".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == gauntlet.Module && module.Replace == nil && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

func code() string { return fingerprint.Package(gauntlet.Module + "/experiment")[:16] }

// Save writes the results as .json, or as .csv. An earlier file is replaced only once the new one is complete.
func (r *Results) Save(path string) (err error) {
	var content []byte
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		content = []byte(r.CSV())
	case ".json":
		content, err = json.MarshalIndent(r, "", "  ")
		content = append(content, '\n')
	default:
		return fmt.Errorf("saving %s: a file of results must end in .csv or .json", path)
	}
	if err == nil {
		err = maybe.WriteFile(path, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// ReadResults reads a .json file that Save wrote, in this or any earlier version.
func ReadResults(path string) (*Results, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Results
	switch err := json.Unmarshal(content, &r); {
	case r.Format > resultsFormat:
		return nil, fmt.Errorf("%s has format %d, and this version of Gauntlet reads format %d", path, r.Format, resultsFormat)
	case err != nil:
		return nil, fmt.Errorf("%s is not a JSON file of results: %w", path, err)
	case r.Format < 1:
		return nil, fmt.Errorf("%s is not a file of results: it names no format", path)
	}
	return &r, nil
}

// CSV returns a line for each run, with all that it came from. A row without runs gets one line, with the reason.
func (r *Results) CSV() string {
	var header []string
	var records [][]string
	for _, row := range slices.Concat(r.Rows, r.Failed) {
		runs := row.Runs
		if len(runs) == 0 {
			runs = []Run{{Split: row.Split}}
		}
		for _, run := range runs {
			var record []string
			header = nil
			for _, c := range r.columns(row, run) {
				text := fmt.Sprint(c.value)
				if !c.applies {
					text = ""
				}
				header, record = append(header, c.name), append(record, text)
			}
			records = append(records, record)
		}
	}
	return delimited.Format(append([][]string{header}, records...))
}

type column struct {
	name    string
	value   any
	applies bool
}

func (r *Results) columns(row Row, run Run) []column {
	ran, attacked, status := len(row.Runs) > 0, row.Attack != "", "ok"
	if !ran {
		status = map[bool]string{true: "failed", false: "not applicable"}[row.Error != ""]
	}
	return []column{
		{"data", row.Data, true},
		{"split", run.Split, true},
		{"threat", map[bool]string{false: "poisoning", true: "evasion"}[r.Evasion], attacked},
		{"attack", row.Attack, attacked},
		{"budget", row.Budget, attacked && !row.NoBudget},
		{"attack_seed", run.AttackSeed, attacked && ran},
		{"model", row.Model, true},
		{"seed", run.Seed, ran},
		{"status", status, true},
		{"accuracy", run.Test.Accuracy, ran},
		{"f1", run.Test.F1, ran},
		{"auc", run.Test.AUC, ran},
		{"validation_accuracy", run.Validation.Accuracy, ran},
		{"selected_epoch", run.Selected, ran},
		{"edges_kept", *cmp.Or(run.EdgesKept, new(0.0)), run.EdgesKept != nil},
		{"targets", run.Targets, run.Targets > 0},
		{"attack_uses_test_labels", row.UsesTestLabels, attacked},
		{"tuned", run.Tuned, ran},
		{"model_options", run.Options, ran},
		{"attack_options", row.AttackOptions, attacked},
		{"data_hash", run.DataHash, ran},
		{"backend", r.Backend, true},
		{"version", r.Version, true},
		{"code", r.Code, true},
		{"format", r.Format, true},
		{"reason", row.Error + row.NotApplicable, !ran},
	}
}
