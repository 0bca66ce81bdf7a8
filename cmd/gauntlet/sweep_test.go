package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/experiment/slurm"
	"github.com/gauntlet/gauntlet/internal/npz"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// awkward is a name that a shell, Slurm or a careless reader would take for more than text.
const awkward = `l'été "à" 100%a $HOME; 日本`

// inAwkwardFolder moves into a folder of that name, with an empty store and the sweep's file in another below it.
func inAwkwardFolder(t *testing.T, text string) (path string) {
	dir := filepath.Join(t.TempDir(), awkward)
	kit.Must(0, os.MkdirAll(filepath.Join(dir, awkward), 0o755))
	t.Chdir(dir)
	t.Setenv("GAUNTLET_CACHE", filepath.Join(dir, "store"))
	t.Setenv("GOMLX_BACKEND", "go")
	path = filepath.Join(awkward, awkward+".yaml")
	kit.Must(0, os.WriteFile(path, []byte(text), 0o644))

	const nodes = 60
	starts, cols, ones, labels := []int32{0}, []int32{}, []float32{}, []int32{}
	for node := range int32(nodes) {
		starts, cols, ones, labels = append(starts, node+1), append(cols, (node+1)%nodes), append(ones, 1), append(labels, node/(nodes/2))
	}
	ring := kit.Must(npz.Encode(map[string][]byte{
		"adj_indptr.npy": npz.Array(starts, nodes+1), "adj_indices.npy": npz.Array(cols, nodes), "adj_data.npy": npz.Array(ones, nodes),
		"adj_shape.npy": npz.Array([]int32{nodes, nodes}, 2), "labels.npy": npz.Array(labels, nodes),
	}))
	kit.Must(0, os.WriteFile(filepath.Join(awkward, awkward+".npz"), ring, 0o644))
	return path
}

// ringSweep has one model that always fails.
const ringSweep = "data: " + awkward + `.npz
attacks: dice
budgets: [0%, 20%]
models:
  - name: gcn:epochs=20
    options: {rate: [0.01, 1e38, 0.05]}
seeds: 2
`

func TestASweepGoesOnPastAFailedCell(t *testing.T) {
	path := inAwkwardFolder(t, ringSweep)
	stored := func() (count, of int) {
		status := asJSON[slurm.Status](t, "sweep", path, "--dry-run")
		return status.Count(slurm.Stored), len(status.Tasks)
	}
	if count, of := stored(); count != 0 || of != 7 || len(entries()) != 0 {
		t.Errorf("a dry run found %d of %d tasks stored, and left %d entries", count, of, len(entries()))
	}
	out, log, code := gauntlet(t, "sweep", path, "--out", awkward+".csv", "--out", awkward+".json")
	if code != 1 || !strings.Contains(log, "2 of 6 cells failed") || !strings.Contains(log, "under dice at 20%: training") || !strings.Contains(out, "rate=0.05") {
		t.Fatalf("exit %d: %s%s", code, out, log)
	}
	results := kit.Must(experiment.ReadResults(awkward + ".json"))
	if csv := string(kit.Must(os.ReadFile(awkward + ".csv"))); len(results.Rows) != 4 || results.Rows[0].Data != awkward+".npz" || csv != results.CSV() || strings.Count(csv, "\n") != 1+4*2+2 {
		t.Errorf("got %s", csv)
	}
	if count, _ := stored(); count != 5 {
		t.Errorf("%d tasks are stored", count)
	}
}

func TestMistakesWithASweepAreFoundBeforeAnyWork(t *testing.T) {
	inAwkwardFolder(t, "")
	kit.Must(0, os.WriteFile("a.json", []byte(`{"data": "synthetic", "models": "gcn"}`), 0o644))
	kit.Must(0, os.WriteFile("b.yaml", []byte("data: synthetic\nmodel: gcn"), 0o644))
	t.Setenv("PATH", "")
	for line, want := range map[string]string{
		"sweep none.yaml":                 "no such file",
		"sweep b.yaml":                    `b.yaml: line 2: unknown key "model"`,
		"sweep a.json --out r.txt":        "must end in .csv or .json",
		"sweep a.json --out none/r.csv":   "no folder none",
		"sweep a.json --out ./a.json":     "would be lost",
		"sweep a.json --mem 8G":           "--mem goes with --slurm",
		"sweep a.json --slurm --cpus 0":   "at least 1",
		"sweep a.json --slurm --cancel":   "cancel slurm",
		"sweep a.json --slurm --no-cache": "through the store",
		"reproduce aars --gpus 1":         "--gpus goes with --slurm",
	} {
		if out, log, code := gauntlet(t, strings.Fields(line)...); code != 2 || !strings.Contains(log, want) || out != "" {
			t.Errorf("%s: exit %d, printed %q and %q", line, code, out, log)
		}
	}
}
