package experiment_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func columnsOf(text string) map[string][]string {
	records, columns := kit.Must(csv.NewReader(strings.NewReader(text)).ReadAll()), map[string][]string{}
	for _, record := range records[1:] {
		for i, name := range records[0] {
			columns[name] = append(columns[name], record[i])
		}
	}
	return columns
}

// Every later version must open the sample, and keep each of its columns.
func TestResultsOfFormat1Open(t *testing.T) {
	got := columnsOf(kit.Must(experiment.ReadResults(kit.Testdata("formats", "results-1.json"))).CSV())
	for name, want := range columnsOf(string(kit.Must(os.ReadFile(kit.Testdata("formats", "results-1.csv"))))) {
		if !slices.Equal(got[name], want) {
			t.Errorf("column %s is %q, want %q", name, got[name], want)
		}
	}
	if want := []string{"ok", "ok", "not applicable", "not applicable", "failed"}; !slices.Equal(got["status"], want) {
		t.Errorf("got %q", got["status"])
	}
}

func TestSavedResultsSayWhereTheyCameFrom(t *testing.T) {
	grid, path := smallGrid(t), filepath.Join(t.TempDir(), "r.json")
	grid.Models, grid.Labels, grid.Seeds, grid.FirstSeed = append(grid.Models[:0], kit.Must(experiment.ParseModel("gin:epochs=2|3"))), []string{`=A1,"b"`}, 1, 4
	results := kit.Must(grid.Run(t.Context()))
	kit.Must(0, results.Save(path))
	got, tuned := columnsOf(results.CSV()), results.Rows[0].Runs[0].Tuned
	if !reflect.DeepEqual(got, columnsOf(kit.Must(experiment.ReadResults(path)).CSV())) {
		t.Error("the JSON file does not hold all that the CSV file does")
	}
	for name, want := range map[string]string{
		"data_hash": kit.Small("binary", 0).Hash(), "model": `'=A1,"b"`, "seed": "4", "budget": "30%", "threat": "poisoning",
		"model_options": tuned + ",rate=0.01", "backend": "go", "version": experiment.Version(), "format": "1",
	} {
		if !strings.Contains(got[name][0], want) {
			t.Errorf("column %s is %q, want %q", name, got[name], want)
		}
	}
	for content, want := range map[string]string{`{"format": 2, "results": 1}`: "has format 2", `{}`: "names no format", `{"format": 1, "res`: "not a JSON file"} {
		kit.Must(0, os.WriteFile(path, []byte(content), 0o644))
		_, err := experiment.ReadResults(path)
		kit.WantError(t, err, path, want)
	}
}
