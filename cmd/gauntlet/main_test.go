package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

const small = "synthetic:nodes=200,classes=3"

func gauntlet(t *testing.T, args ...string) (out, log string, exitCode int) {
	var stdout, stderr bytes.Buffer
	exitCode = run(t.Context(), args, &stdout, &stderr)
	return stdout.String(), stderr.String(), exitCode
}

// asJSON runs a command that must succeed and print nothing but JSON.
func asJSON[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	out, log, code := gauntlet(t, append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &result); code != 0 || err != nil {
		t.Fatalf("%v: exit %d, %v\n%s%s", args, code, err, out, log)
	}
	return result
}

type trainOutput struct {
	Backend string
	Results []struct {
		Model, Data string
		Accuracy    struct {
			Mean, Std float64
			Runs      []float64
		}
		Details []struct{ Validation struct{ Accuracy float64 } }
	}
}

func TestInfo(t *testing.T) {
	type info struct {
		Nodes, Edges, Features, Classes int
		Generated                       bool
	}
	if got := asJSON[info](t, "info", small); got != (info{200, 400, 1400, 3, true}) {
		t.Errorf("got %+v", got)
	}
}

func TestTrainAndTheCache(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	entries := func(args ...string) int {
		return asJSON[struct{ Entries int }](t, append([]string{"cache"}, args...)...).Entries
	}
	plot := filepath.Join(t.TempDir(), "curves.png")
	args := []string{"train", small, "--model", "gcn:epochs=9", "--model", "aars:epochs=9,k=3", "--seeds", "3", "--backend", "go", "--attack", "dice", "--budget", "10%,2.5%"}
	got := asJSON[trainOutput](t, append(args, "--no-cache", "--plot", plot)...)
	if second := got.Results[1]; got.Backend != "go" || len(got.Results) != 4 || second.Model != "aars:epochs=9,k=3" ||
		len(second.Accuracy.Runs) != 3 || second.Accuracy.Mean > 1 || !strings.Contains(second.Data, "generated") {
		t.Errorf("got %+v", got)
	}
	if kit.Must(os.Stat(plot)).Size() == 0 || entries() != 0 {
		t.Error("the plot is empty, or --no-cache stored something")
	}
	asJSON[trainOutput](t, args...)
	if stored, kept, left := entries(), entries("--clean", "--older-than=1"), entries("--clean"); stored != 14 || kept != 14 || left != 0 {
		t.Errorf("12 trainings and 2 attacks left %d entries, then %d, then %d", stored, kept, left)
	}
}

func TestPredictRepeatsTheSavedRun(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	dir := filepath.Join(t.TempDir(), "my model")
	trained := asJSON[trainOutput](t, "train", small, "--model", "gin:epochs=20+aars:beta=0|0.3", "--seeds", "3", "--save", dir).Results[0]
	best := 0
	for i, run := range trained.Details {
		if run.Validation.Accuracy > trained.Details[best].Validation.Accuracy {
			best = i
		}
	}
	predictions := asJSON[struct{ Predictions []nodePrediction }](t, "predict", small, "--checkpoint", dir).Predictions
	data, correct := kit.Must(kit.Must(loaders.Parse(small, false)).Load(t.Context())), 0.0
	for _, node := range data.Split.Test {
		if p := predictions[node]; p.Class == strconv.Itoa(data.Labels[node]) && p.Node == data.NodeIDs[node] && p.Confidence >= 1.0/3 {
			correct++
		}
	}
	if got := correct / float64(len(data.Split.Test)); got != trained.Accuracy.Runs[best] {
		t.Errorf("predictions score %v, and the run scored %v", got, trained.Accuracy.Runs[best])
	}
	if out, _, _ := gauntlet(t, "predict", small, "--checkpoint", dir); !strings.HasPrefix(out, "node,class,confidence\n0,") || strings.Count(out, "\n") != 201 {
		t.Errorf("got %.80q", out)
	}
	if _, log, code := gauntlet(t, "predict", small+",kind=real", "--checkpoint", dir); code != 1 || !strings.Contains(log, "does not fit") {
		t.Errorf("exit %d: %s", code, log)
	}
}

func TestExitCodes(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	for _, c := range []struct {
		line, want string
		code       int
	}{
		{"fly", "unknown command", 2},
		{"info", "give one DATA", 2},
		{"info coora", "neither a file", 2},
		{"info synthetic --nodes 3", "unknown flag", 2},
		{"predict synthetic", "checkpoint", 2},
		{"list nothing", "neither a method", 2},
		{"train synthetic --backend tpu", "unknown backend", 2},
		{"train synthetic --model gcn:depth=3", `no option "depth"`, 2},
		{"train synthetic --attack dice --budget 0.05", "ambiguous", 2},
		{"train synthetic --attack dice --budget 2,5%", "ambiguous", 2},
		{"train synthetic --attack dice", "needs a budget", 2},
		{"train synthetic --budget 5%", "needs an attack", 2},
		{"train synthetic --seeds 0", "at least 1", 2},
		{"train synthetic --model gcn --model gin --save x", "one model", 2},
		{"train synthetic --attack published --budget 5%", "published only for", 1},
		{"train synthetic --attack feature-noise --budget 5%", "takes no budget", 2},
		{"train synthetic --attacked a.npz --attack dice", "attacked", 2},
		{"attack synthetic --attack pgd:loss=hinge --budget 5 --out a.npz", "must be one of ce", 2},
		{"attack synthetic --attack dice:surrogate=gcn --budget 5 --out a.npz", "takes no options", 2},
		{"attack synthetic --attack dice --out a.npz", "needs a budget", 2},
		{"attack synthetic --attack feature-noise --budget 0% --out a.npz", "takes no budget", 2},
		{"audit synthetic --budget 2,5%", "ambiguous", 2},
		{"attack synthetic --attack dice --budget 5 --out a.txt", "must end in .npz", 2},
		{"attack synthetic --attack dice --budget 5 --out nowhere/a.npz", "no folder", 2},
		{"attack main.go --attack dice --budget 5 --out main.go", "would be lost", 2},
		{"attack synthetic --attack feature-flip --budget 5 --out a.csv", "write an .npz", 1},
		{"train synthetic --model l2m-gcn", "no public description", 2},
		{"certify synthetic --add 0.7", "less than 1", 2},
		{"certify synthetic --samples 0", "samples must be in", 2},
		{"train synthetic:kind=none --model jaccard", "without features", 1},
		{"info main.go", "read as an edge list", 1},
		{"predict synthetic --checkpoint nowhere", "no readable checkpoint", 1},
	} {
		if out, log, code := gauntlet(t, strings.Fields(c.line)...); code != c.code || !strings.Contains(log, c.want) || out != "" {
			t.Errorf("%s: exit %d, printed %q and %q", c.line, code, out, log)
		}
	}
}

func TestListAndDoctor(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	if out, _, _ := gauntlet(t, "list", "noisy"); !strings.Contains(out, "beta=0.1") || strings.Contains(out, "aars") {
		t.Error(out)
	}
	t.Setenv("GAUNTLET_DATA", "")
	status := map[string]bool{}
	for _, c := range asJSON[struct{ Checks []check }](t, "doctor").Checks {
		status[c.Name] = c.OK
	}
	if ok, listed := status["data cora"]; ok || !listed || !status["backend go"] || !status["store"] {
		t.Errorf("got %v", status)
	}
}

func TestAnAttackedFileScoresAsTheAttackDoes(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	train := []string{"train", small, "--model", "gcn:epochs=20", "--seeds", "2", "--split-seed", "3"}
	for attack, name := range map[string]string{"metattack:steps=5+feature-flip": "a.npz", "fga:surrogate=gin:epochs=9+noisy": "a.csv"} {
		path := filepath.Join(t.TempDir(), name)
		counts := asJSON[struct{ Added, Removed int }](t, "attack", small, "--attack", attack, "--budget", "4", "--out", path, "--split-seed", "3", "--attack-seed", "1")
		want := asJSON[trainOutput](t, append(train, "--attack", attack, "--budget", "4", "--attack-seed", "1", "--no-cache")...)
		if got := asJSON[trainOutput](t, append(train, "--attacked", path)...); !reflect.DeepEqual(got, want) || counts.Added+counts.Removed < 4 {
			t.Errorf("%s: %+v gave %+v, want %+v", attack, counts, got, want)
		}
		if _, log, code := gauntlet(t, "train", small, "--attacked", path); code != 1 || !strings.Contains(log, "another split") {
			t.Errorf("exit %d: %s", code, log)
		}
	}
}

func TestCertify(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	curves, heatMap := filepath.Join(t.TempDir(), "curves.png"), filepath.Join(t.TempDir(), "map.svg")
	got := asJSON[struct {
		Delete  float64
		Results []struct {
			Radii [][]float64 `json:"certified_accuracy"`
		}
	}](t, "certify", small, "--model", "gcn", "--model", "mlp", "--samples", "300", "--delete", "0.5", "--plot", curves, "--heat-map", heatMap)
	// An MLP gets every vote, which bounds its chance at 0.05^(1/300) = 0.99006. That certifies d deletions while 2^d·0.00994 < ½.
	gcn, mlp := got.Results[0].Radii[0], got.Results[1].Radii[0]
	if got.Delete != 0.5 || !slices.Equal(mlp, append(slices.Repeat(mlp[:1], 6), 0)) || gcn[0] < 0.6 || gcn[3] >= gcn[0] {
		t.Errorf("got %+v", got)
	}
	if kit.Must(os.Stat(curves)).Size() == 0 || kit.Must(os.Stat(heatMap)).Size() == 0 {
		t.Error("a plot is empty")
	}
}
