package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/experiment/sweep"
	"github.com/gauntlet/gauntlet/internal/store"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/progress"
)

const smallSweep = `
data: synthetic:nodes=80,classes=2,features=30
attacks: ["metattack:steps=3,surrogate=gcn:epochs=2", dice]
budgets: [2, 4]
models: [gcn:epochs=12, noisy:epochs=6|12]
seeds: 2
`

// An ordeal is a sweep, with what an uninterrupted run of it gives.
type ordeal struct {
	*testing.T
	path, output string
	rows         []experiment.Row
	steps        int64
}

func newOrdeal(t *testing.T, text string) ordeal {
	o, listener, out := ordeal{T: t, path: inAwkwardFolder(t, text)}, &steps{each: func(int64) {}}, &bytes.Buffer{}
	if code := run(progress.With(t.Context(), listener), []string{"sweep", o.path, "--json"}, out, io.Discard); code != 0 {
		t.Fatalf("exit %d", code)
	}
	o.output, o.steps, o.rows = out.String(), listener.count.Load(), o.storedRows()
	return o
}

func (o ordeal) storedRows() []experiment.Row {
	results, _ := kit.Must(sweep.Read(o.path)).Stored(o.Context()) // The error lists the others.
	return results.Rows
}

func entries() map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	kit.Must(0, kit.Must(store.Open()).Each(func(path string, info fs.FileInfo) error {
		all[path] = info
		return nil
	}))
	return all
}

// rewritten counts the entries that have been written again since, which gives each a new file.
func rewritten(before map[string]fs.FileInfo) (count int) {
	now := entries()
	for path, info := range before {
		if !os.SameFile(info, now[path]) || !info.ModTime().Equal(now[path].ModTime()) {
			count++
		}
	}
	return count
}

// resume checks that the store holds nothing wrong, and that another run gives the uninterrupted one's output
// without writing over more than so many entries. It returns how many rows were finished before.
func (o ordeal) resume(after string, mayRewrite int) (finished int) {
	o.Helper()
	before, rows := entries(), o.storedRows()
	for _, row := range rows {
		if !slices.ContainsFunc(o.rows, func(want experiment.Row) bool { return reflect.DeepEqual(row, want) }) {
			o.Errorf("after %s, the store gives %+v", after, row)
		}
	}
	if out, log, code := gauntlet(o.T, "sweep", o.path, "--json"); code != 0 || out != o.output {
		o.Errorf("after %s, the results differ; exit %d: %s", after, code, log)
	}
	if count := rewritten(before); count > mayRewrite {
		o.Errorf("after %s, %d finished entries were computed again", after, count)
	}
	return len(rows)
}

func TestASweepSurvivesSIGKILL(t *testing.T) {
	ordeals := []ordeal{newOrdeal(t, smallSweep)}
	ordeals = append(ordeals, newOrdeal(t, smallSweep+"evasion: true"))
	kit.Must(0, os.WriteFile("poisoning.yaml", []byte(smallSweep), 0o644))
	ordeals[0].path = "poisoning.yaml"
	rng, partial := rand.New(rand.NewPCG(1, 2)), 0
	for i := range int64(20) {
		// One moment falls in each twentieth of a run, and a delay moves it on into whatever follows a step.
		o := ordeals[i%2]
		moment := fmt.Sprint(1+(i*o.steps+rng.Int64N(o.steps))/21, " ", rng.IntN(3000))
		t.Setenv("GAUNTLET_CACHE", t.TempDir())
		cmd := process(t, killAt+"="+moment, "sweep", o.path)
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
			t.Fatalf("it was not killed at %s: %v\n%s", moment, cmd.ProcessState, output)
		}
		kept := len(entries())
		// Metattack's state is one entry, which a larger budget extends. Evasion also stores weights, just
		// before the scores that finish a training, and each of the sweep's three models may be caught in between.
		if o.resume("a kill at "+moment, 1+3*int(i%2)); kept > 0 && kept < len(entries()) {
			partial++
		}
	}
	if partial < 10 {
		t.Errorf("only %d kills left some of the work stored", partial)
	}
}

func TestTwoProcessesShareAStore(t *testing.T) {
	o := newOrdeal(t, smallSweep)
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	outputs := make(chan string)
	for _, cores := range []string{"GOMAXPROCS=1", "GOMAXPROCS=3"} {
		go func() { outputs <- string(kit.Must(process(t, cores, "sweep", o.path, "--json").Output())) }()
	}
	if first, second := <-outputs, <-outputs; first != o.output || second != o.output {
		t.Error("the results differ from a lone run's")
	}
	if finished := o.resume("two processes", 0); finished != len(o.rows) {
		t.Errorf("they left %d of %d rows", finished, len(o.rows))
	}
}

func TestOnlyATruncatedEntryIsComputedAgain(t *testing.T) {
	o := newOrdeal(t, strings.Replace(smallSweep, ", noisy:epochs=6|12", "", 1)+"evasion: true")
	all, noticed := entries(), 0
	for path, info := range all {
		whole := kit.Must(os.ReadFile(path))
		kit.Must(0, os.Truncate(path, []int64{0, 100, info.Size() - 1}[info.Size()%3]))
		// A training and its weights are two entries, written together.
		if o.resume("truncating "+path, 2) < len(o.rows) {
			noticed++
		}
		kit.Must(0, os.WriteFile(path, whole, 0o644))
	}
	if want := 2*2 + 4*2; noticed != want {
		t.Errorf("%d of %d truncated entries took a row away, want those of %d trainings, weights and scores", noticed, len(all), want)
	}
}

func TestASweepSurvivesAFullDisk(t *testing.T) {
	fill := func(o ordeal, setting, cause string) {
		output, _ := process(o.T, setting, "sweep", o.path, "--out", "results.csv").CombinedOutput()
		if want := "a folder with room"; !strings.Contains(string(output), want) || !strings.Contains(string(output), cause) || len(entries()) == 0 {
			o.Errorf("it stored %d entries, and printed %s", len(entries()), output)
		}
		if string(kit.Must(os.ReadFile("results.csv"))) != "earlier" {
			o.Error("the earlier results were lost")
		}
		kit.Must(0, kit.Must(store.Open()).EachUnfinished(func(path string, _ fs.FileInfo) error { return fmt.Errorf("%s is left over", path) }))
	}
	start := func(t *testing.T) ordeal {
		o := newOrdeal(t, smallSweep)
		t.Setenv("GAUNTLET_CACHE", t.TempDir())
		kit.Must(0, os.WriteFile("results.csv", []byte("earlier"), 0o644))
		return o
	}
	t.Run("limit on a file's size", func(t *testing.T) {
		o := start(t)
		fill(o, fileLimit+"=600", "file too large") // Enough for an attack, but not for a training.
		o.resume("the limit", 1)
		fill := process(t, fileLimit+"=600", "sweep", o.path, "--out", "results.csv")
		if output, err := fill.CombinedOutput(); err == nil || !strings.Contains(string(output), "saving results.csv") || string(kit.Must(os.ReadFile("results.csv"))) != "earlier" {
			t.Errorf("an export that did not fit gave %v: %s", err, output)
		}
	})
	t.Run("small file system", func(t *testing.T) {
		o, dir := start(t), os.Getenv("GAUNTLET_CACHE")
		if err := mountSmall(t, dir, "64k"); err != nil {
			t.Skip("mounting one needs root: ", err)
		}
		fill(o, "GOMAXPROCS=2", "no space left")
		kit.Must(0, mountSmall(t, dir, "4m,remount"))
		o.resume("a full disk", 1)
	})
}

func mountSmall(t *testing.T, dir, size string) error {
	err := exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).Run()
	if err == nil && !strings.Contains(size, "remount") {
		t.Cleanup(func() { kit.Must(0, exec.Command("umount", dir).Run()) })
	}
	return err
}

func TestCleaningRemovesWhatKilledRunsAndJobsLeave(t *testing.T) {
	root := t.TempDir()
	t.Setenv("GAUNTLET_CACHE", root)
	entry := "results/00/." + strings.Repeat("0", 62)
	files := map[string]bool{entry + "1": false, entry + "2": true, "slurm/gauntlet-old/program": false, "slurm/gauntlet-new/program": true}
	for name, isNew := range files {
		path := filepath.Join(root, name)
		kit.Must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		kit.Must(0, os.WriteFile(path, nil, 0o644))
		if old := time.Now().AddDate(0, 0, -3); !isNew {
			kit.Must(0, errors.Join(os.Chtimes(path, old, old), os.Chtimes(filepath.Dir(path), old, old)))
		}
	}
	asJSON[any](t, "cache", "--clean", "--older-than", "2")
	for name, isNew := range files {
		if _, err := os.Stat(filepath.Join(root, name)); (err == nil) != isNew {
			t.Errorf("%s: %v", name, err)
		}
	}
}
