package experiment_test

import (
	"context"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

var attackRuns, attacksAtOnce, overlaps atomic.Int64

// watched counts its runs, and those that began during another.
type watched struct{ Attack attacks.Attack }

func (w watched) Needs() attacks.Needs { return attacks.NeedsOf(w.Attack) }

func (w watched) Perturb(ctx context.Context, t attacks.Target) (graphs.Perturbation, error) {
	if attackRuns.Add(1); attacksAtOnce.Add(1) > 1 {
		overlaps.Add(1)
	}
	defer attacksAtOnce.Add(-1)
	time.Sleep(10 * time.Millisecond) // Gives another the chance to begin.
	return w.Attack.Perturb(ctx, t)
}

func TestAPlansTasksAddUpToTheGrid(t *testing.T) {
	for evasion, want := range map[bool]struct{ tasks, attacks int64 }{false: {3 + 3*2*2, 3}, true: {2 + 2 + 3*2*2, 2 + 2*3}} {
		grid := smallGrid(t)
		grid.Models, grid.Budgets, grid.Evasion = append(grid.Models, gnn.MLP{Epochs: 5}), graphs.Count(0, 3), evasion
		grid.Attacks = []attacks.Attack{watched{attacks.DICE{}}, watched{attacks.Published{}}, watched{attacks.PGD{Steps: 2}}}
		plan, done, runs := kit.Must(grid.Plan(t.Context(), "")), []string{}, int64(0)
		if slices.ContainsFunc(plan.Tasks, func(task experiment.Task) bool { return task.Stored(t.Context()) }) {
			t.Error("a task is stored before any ran")
		}
		for _, task := range plan.Tasks {
			before := attackRuns.Load()
			if kit.Must(0, task.Run(t.Context())); task.Group == "" {
				runs += attackRuns.Load() - before
			}
			if done = append(done, task.ID); !task.Stored(t.Context()) || slices.ContainsFunc(task.Needs, func(id string) bool { return !slices.Contains(done, id) }) {
				t.Errorf("%s is not stored, or comes before what it needs", task.Name)
			}
		}
		if int64(len(done)) != want.tasks || runs != want.attacks {
			t.Errorf("evasion %v: %d tasks ran %d attacks with a budget, want %+v", evasion, len(done), runs, want)
		}
		stored := kit.Must(grid.Stored(t.Context()))
		if grid.NoCache = true; !reflect.DeepEqual(stored, kit.Must(grid.Run(t.Context()))) {
			t.Errorf("evasion %v: the tasks' results differ from the grid's", evasion)
		}
	}
}

func TestScoresUnderAnAttackTooLargeToStoreAreFoundWithoutIt(t *testing.T) {
	grid := smallGrid(t)
	grid.Data = []loaders.Source{loaders.Synthetic{Nodes: 300, Features: 3600}}
	grid.Models, grid.Attacks, grid.Budgets, grid.Seeds = []gnn.Model{gnn.MLP{Epochs: 1}}, []attacks.Attack{watched{attacks.FeatureNoise{}}}, nil, 1
	want, before := kit.Must(grid.Run(t.Context())), attackRuns.Load()
	if got := kit.Must(grid.Stored(t.Context())); !reflect.DeepEqual(got, want) || attackRuns.Load() != before {
		t.Error("the stored results differ, or took the attack again")
	}
	grid.Seeds = 2
	if got := kit.Must(grid.Run(t.Context())); got.Rows[0].Runs[0].Test != want.Rows[0].Runs[0].Test || attackRuns.Load() != before+1 {
		t.Error("a further seed must take the attack once more")
	}
}

func TestWorkTakesTurnsWhenMemoryIsShort(t *testing.T) {
	grid := smallGrid(t)
	grid.Models, grid.Attacks, grid.Budgets, grid.Seeds = []gnn.Model{gnn.MLP{Epochs: 1}}, []attacks.Attack{watched{attacks.DICE{}}}, graphs.Count(1, 2, 3, 4), 1
	grid.NoCache = true
	want := kit.Must(grid.Run(t.Context()))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(20 << 20))
	overlaps.Store(0)
	if got := kit.Must(grid.Run(t.Context())); overlaps.Load() > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("%d attacks began during another, or the results differ", overlaps.Load())
	}
}

func TestKeepGoingSetsFailedCellsApart(t *testing.T) {
	grid := smallGrid(t)
	grid.Models = []gnn.Model{gnn.GCN{Epochs: 5, Rate: 1e38}, gnn.GCN{Epochs: 5}}
	if results, err := grid.Run(t.Context()); results != nil || err == nil {
		t.Error("a plain grid must stop at a failure")
	}
	grid.KeepGoing, grid.Labels = true, []string{"wild", "tame"}
	results, err := grid.Run(t.Context())
	kit.WantError(t, err, "1 of 2 cells failed", "wild on", "under dice at 30%", "not finite")
	if want := []experiment.Row{kit.Must(experiment.Grid{
		Data: grid.Data, Models: grid.Models[1:], Labels: grid.Labels[1:], Attacks: grid.Attacks, Budgets: grid.Budgets, Seeds: 3, Backend: "go", NoCache: true,
	}.Run(t.Context())).Rows[0]}; !reflect.DeepEqual(results.Rows, want) || results.Failed[0].Model != "wild" {
		t.Errorf("got %+v", results)
	}
}
