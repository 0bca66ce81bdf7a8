package slurm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/store"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// The tests against a real Slurm are those of the command. These need none.

func id(letter string) string { return strings.Repeat(letter, 64) }

func TestTasksWaitForWhatTheyNeedAndGroupsStayTogether(t *testing.T) {
	all := stages([]experiment.Task{
		{ID: id("a"), Group: "nested"},
		{ID: id("b"), Needs: []string{id("a")}},
		{ID: id("c")},
		{ID: id("d"), Needs: []string{"stored"}},
		{ID: id("e"), Group: "nested"},
		{ID: id("f"), Needs: []string{id("b"), id("c")}},
	})
	var got [][][]string
	for _, stage := range all {
		got = append(got, deal(stage, 2))
	}
	s := func(letter string) string { return short(id(letter)) }
	if want := [][][]string{{{s("a"), s("d"), s("e")}, {s("c")}}, {{s("b")}}, {{s("f")}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAScriptPassesTextAsText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "l'été \"à\" $(touch ran) `touch ran`\n日本")
	kit.Must(0, os.Mkdir(dir, 0o755))
	t.Chdir(dir)
	args := []string{dir, "", "*", "a\n#SBATCH --time=1\n; touch ran"}
	j := &job{Cluster: Cluster{Args: args}, plan: &experiment.Plan{Backend: "go"}, dir: dir, store: &store.Store{Dir: filepath.Join(dir, "results")}}
	kit.Must(0, os.WriteFile(j.program(), []byte("#!/bin/sh\nprintf '%s|' \"$PWD\" \"$GAUNTLET_CACHE\" \"$GAUNTLET_TASKS\" \"$GOMAXPROCS\" \"$GOMEMLIMIT\" \"$@\""), 0o755))
	kit.Must(0, j.writeScript("stage.sh", [][]string{{"a"}, {"b", "c"}}))
	cmd := exec.Command("sh", filepath.Join(dir, "stage.sh"))
	cmd.Dir, cmd.Env = "/", []string{"SLURM_ARRAY_TASK_ID=1", "SLURM_CPUS_PER_TASK=3", "SLURM_MEM_PER_NODE=500"}
	got, err := cmd.CombinedOutput()
	if want := strings.Join(append([]string{dir, dir, "b c", "3", "500MiB"}, args...), "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

// standIns leaves on PATH only programs of Slurm's names that run the given shell code.
func standIns(t *testing.T, programs map[string]string) {
	dir := t.TempDir()
	for name, code := range programs {
		kit.Must(0, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+code), 0o755))
	}
	t.Setenv("PATH", dir)
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	t.Setenv("GOMLX_BACKEND", "")
	t.Chdir(t.TempDir())
}

func smallGrid() experiment.Grid {
	grid := experiment.Grid{Data: []loaders.Source{loaders.Synthetic{Nodes: 100}}, SplitSeeds: []int{0, 1, 2, 3}}
	grid.Models = append(grid.Models, kit.Must(experiment.ParseModel("gcn")))
	grid.Attacks = append(grid.Attacks, kit.Must(experiment.ParseAttack("feature-noise")))
	return grid
}

func TestWhatAOneNodeClusterCannotShow(t *testing.T) {
	standIns(t, map[string]string{
		"squeue": "", "scancel": "echo cancelled >>calls",
		"scontrol": "echo 'MaxArraySize = 1001'; echo 'SchedulerParameters = defer,max_array_tasks=3'",
		"sbatch":   `echo "$@" >>calls; case "$*" in *afterany*) echo 'job submit limit' >&2; exit 1; esac; echo '17;other'`,
	})
	_, err := Cluster{Name: "study", GPUs: "a100:1", MaxRunning: 2}.Submit(t.Context(), smallGrid())
	kit.WantError(t, err, "sbatch failed: job submit limit")
	kit.WantError(t, errors.New(string(kit.Must(os.ReadFile("calls")))), "--gres=gpu:a100:1", "--array=0-2%2", "--dependency=afterany:17 ", "stage2.sh\ncancelled")
	if status := kit.Must(Cluster{Name: "study"}.Status(t.Context(), smallGrid())); status.Backend != "xla:cuda" || status.Count(Missing) != 8 {
		t.Errorf("the backend is not that of the submission: %v", status)
	}
}

func TestWorkThatCannotBeSubmitted(t *testing.T) {
	standIns(t, nil)
	grid := smallGrid()
	_, err := Cluster{}.Submit(t.Context(), grid)
	kit.WantError(t, err, "squeue is not on PATH")
	grid.NoCache = true
	_, err = Cluster{}.Submit(t.Context(), grid)
	kit.WantError(t, err, "the store is turned off")
}

func TestAJobGoesOnPastAFailureButNeverRepeatsWhatItNeeds(t *testing.T) {
	ran := ""
	task := func(letter string, err error, tolerant bool, needs ...string) experiment.Task {
		return experiment.Task{
			ID: id(letter), Name: letter, Needs: needs, Tolerant: tolerant,
			Stored: func(context.Context) bool { return err == nil && strings.Contains(ran, letter) },
			Run:    func(context.Context) error { ran += letter; return err },
		}
	}
	j := &job{store: &store.Store{}, plan: &experiment.Plan{Tasks: []experiment.Task{
		task("0", nil, false), task("a", errors.New("too large"), false), task("b", nil, false, id("a")),
		task("c", nil, true, id("a")), task("d", nil, true, id("0")), task("e", nil, false, id("c")),
	}}}
	err := j.work(t.Context(), strings.Join(append(deal(j.plan.Tasks[1:], 1)[0], "gone"), " "))
	kit.WantError(t, err, "too large", `"0" did not finish`, "task gone is no longer part")
	var states []State
	for _, task := range j.plan.Tasks {
		states = append(states, j.stateOf(t.Context(), task).State)
	}
	if ran != "ace" || !reflect.DeepEqual(states, []State{Missing, Failed, Failed, Stored, Missing, Stored}) {
		t.Errorf("ran %s, which left %v", ran, states)
	}
}
