package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gauntlet/gauntlet/experiment/slurm"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// onSlurm skips a test unless it is asked for, so that testing on a login node submits nothing.
func onSlurm(t *testing.T) {
	if os.Getenv("GAUNTLET_TEST_SLURM") == "" {
		t.Skip("set GAUNTLET_TEST_SLURM to submit jobs to a Slurm whose nodes share the temporary folder")
	}
	t.Setenv(asProgram, "1") // The jobs inherit it.
}

// release starts jobs that were submitted with --hold.
func release(t *testing.T, status slurm.Status) {
	if output, err := exec.Command("scontrol", "release", "jobname="+status.Job).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func logsOf(status slurm.Status) (all string) {
	for _, path := range kit.Must(os.ReadDir(status.Logs)) {
		all += string(kit.Must(os.ReadFile(filepath.Join(status.Logs, path.Name()))))
	}
	return all
}

func TestSlurmGivesALocalRunsResultsThoughATaskIsKilled(t *testing.T) {
	onSlurm(t)
	text := "data: " + awkward + ".npz\nattacks: ['metattack:steps=3,surrogate=gcn:epochs=2', dice]\nbudgets: [2, 4]\nmodels: gcn:epochs=200\nseeds: 10\n"
	path := inAwkwardFolder(t, text)
	want, _, _ := gauntlet(t, "sweep", path, "--no-cache", "--json")

	// No attack takes so many steps. A training gets there in its second batch of seeds.
	token := filepath.Join(t.TempDir(), "token")
	kit.Must(0, os.WriteFile(token, nil, 0o644))
	t.Setenv(killAt, "300 0")
	t.Setenv(killToken, token)
	submit := []string{"sweep", path, "--slurm", "--partition", strings.Trim(string(kit.Must(exec.Command("sinfo", "-ho", "%R").Output())), "\n"), "--time", "10", "--mem", "500M"}
	status := asJSON[slurm.Status](t, append(submit, "--sbatch=--hold")...)
	if again := asJSON[slurm.Status](t, submit...); status.Submitted != 8 || again.Submitted != 0 || again.Queue["pending (JobHeldUser)"] != 3+4 {
		t.Fatalf("submitting gave %+v, and again %+v", status, again)
	}
	kit.Must(0, os.WriteFile(path, []byte("edited meanwhile"), 0o644))
	release(t, status)
	for len(kit.Must(exec.Command("squeue", "-h", "--name="+status.Job).Output())) > 0 {
		time.Sleep(200 * time.Millisecond)
	}
	kit.Must(0, os.WriteFile(path, []byte(text), 0o644))
	if _, log, code := gauntlet(t, "sweep", path, "--status"); code != 1 || !strings.Contains(log, "7 of 8 tasks stored, 0 failed") {
		t.Fatalf("exit %d: %s%s", code, log, logsOf(status))
	}

	// In the end there are 4 attacks, Metattack's state, 4×10 trainings, and the backend's name, which each submission writes.
	before := entries()
	got, log, code := gauntlet(t, append(submit, "--wait", "--json")...)
	if code != 0 || got != want || !strings.Contains(log, "Tasks submitted: 1.") || len(entries()) != 4+1+4*10+1 || rewritten(before) != 1 {
		t.Errorf("exit %d, equal %v; %d entries became %d, with %d rewritten: %s%s", code, got == want, len(before), len(entries()), rewritten(before), log, logsOf(status))
	}
}

func TestSlurmCancelsAndReportsFailures(t *testing.T) {
	onSlurm(t)
	path := inAwkwardFolder(t, ringSweep)
	asJSON[slurm.Status](t, "sweep", path, "--slurm", "--sbatch=--hold")
	if status := asJSON[slurm.Status](t, "sweep", path, "--cancel"); status.Queued() || status.Count(slurm.Missing) != 7 {
		t.Fatalf("cancelling left %+v", status)
	}
	if _, log, code := gauntlet(t, "sweep", path, "--slurm", "--partition", "none such"); code != 1 || !strings.Contains(log, "invalid partition") {
		t.Errorf("exit %d: %s", code, log)
	}
	out, log, code := gauntlet(t, "sweep", path, "--slurm", "--wait", "--max-jobs", "2", "--json")
	var results struct{ Results, Failed []any }
	if kit.Must(0, json.Unmarshal([]byte(out), &results)); code != 1 || len(results.Results) != 4 || len(results.Failed) != 2 ||
		!strings.Contains(log, "5 of 7 tasks stored, 2 failed") || !strings.Contains(log, "the loss is not finite") {
		t.Errorf("exit %d: %s", code, log)
	}
}

func TestSlurmReproduces(t *testing.T) {
	onSlurm(t)
	inAwkwardFolder(t, "")
	args := []string{"reproduce", "aars/figure5", "--quick", "--data", small, "--json"}
	want, _, _ := gauntlet(t, append(args, "--no-cache", "--out", "local")...)
	got, log, code := gauntlet(t, append(args, "--slurm", "--wait", "--out", awkward)...)
	if code != 0 || got != want || !strings.Contains(log, "Tasks submitted: 4.") {
		t.Fatalf("exit %d: %s%s", code, got, log)
	}
	figure := filepath.Join("aars", "figure5-quick.png")
	if string(kit.Must(os.ReadFile(filepath.Join(awkward, figure)))) != string(kit.Must(os.ReadFile(filepath.Join("local", figure)))) {
		t.Error("the figures differ")
	}
}

func TestSlurmRunsAModelTypedInACell(t *testing.T) {
	onSlurm(t)
	inEmptyFolder(t)
	// The jobs are held until later cells have replaced the program that submitted them.
	out, log, code := runCells(t, `
type Mine struct{}

func (Mine) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	return p.Conv("out", a.WithLoops(1), x, p.Classes(), gnn.Glorot)
}

var study = experiment.Grid{Data: []loaders.Source{loaders.Synthetic{Nodes: 100}}, Models: []gnn.Model{Mine{}}, Seeds: 2}
var cluster = slurm.Cluster{Options: []string{"--hold"}}
%%
viz.Must(cluster.Cancel(viz.Context(), study))
viz.Show(cluster.Submit(viz.Context(), study))`, `%%
ctx := viz.Context()
viz.Must(exec.Command("scontrol", "release", "jobname="+viz.Must(cluster.Status(ctx, study)).Job).Output())
viz.Show(cluster.Wait(ctx, study))
stored := viz.Must(study.Stored(ctx))
study.NoCache = true
fmt.Println("equal:", reflect.DeepEqual(stored, viz.Must(study.Run(ctx))))`)
	if code != 0 || !strings.Contains(out, "Tasks submitted: 1.") || !strings.Contains(out, "1 of 1 tasks stored") || !strings.Contains(out, "equal: true") {
		t.Errorf("exit %d: %s%s", code, out, log)
	}
}
