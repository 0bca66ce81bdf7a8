package experiment_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/store"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/progress"
	"github.com/gauntlet/gauntlet/robust"
)

// traced counts how often a counted model is described, which happens only when it must be computed.
var traced atomic.Int64

type counted struct{ gnn.GCN }

func (m counted) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	traced.Add(1)
	return m.GCN.Forward(p, x, a)
}

// smallGrid returns a quick grid on an empty store.
func smallGrid(t *testing.T) experiment.Grid {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	return experiment.Grid{
		Data: []loaders.Source{loaders.From(kit.Small("binary", 0))}, Models: []gnn.Model{counted{gnn.GCN{Epochs: 15}}},
		Attacks: []attacks.Attack{attacks.DICE{}}, Budgets: graphs.Percent(30), Seeds: 3, Backend: "go",
	}
}

func run(t *testing.T, g experiment.Grid) (results *experiment.Results, computed bool) {
	t.Helper()
	before := traced.Load()
	return kit.Must(g.Run(t.Context())), traced.Load() > before
}

func TestTheStoreNeverReturnsAnotherResult(t *testing.T) {
	base := smallGrid(t)
	first, _ := run(t, base)
	if again, computed := run(t, base); computed || !reflect.DeepEqual(first, again) {
		t.Error("a repeat was computed again, or differs")
	}
	withData := func(change func(d *graphs.Dataset)) func(*experiment.Grid) {
		return func(g *experiment.Grid) {
			data := kit.Small("binary", 0)
			change(data)
			g.Data = []loaders.Source{loaders.From(data)}
		}
	}
	for name, change := range map[string]func(*experiment.Grid){
		"option":      func(g *experiment.Grid) { g.Models = []gnn.Model{counted{gnn.GCN{Epochs: 15, Rate: 0.02}}} },
		"budget":      func(g *experiment.Grid) { g.Budgets = graphs.Count(30) },
		"seeds":       func(g *experiment.Grid) { g.FirstSeed = 1 },
		"split seed":  func(g *experiment.Grid) { g.SplitSeeds = []int{1} },
		"attack seed": func(g *experiment.Grid) { g.AttackSeeds = []int{1} },
		"evasion":     func(g *experiment.Grid) { g.Evasion = true },
		"label":       withData(func(d *graphs.Dataset) { d.Labels[d.Split.Test[0]] = (d.Labels[d.Split.Test[0]] + 1) % 3 }),
		"feature": withData(func(d *graphs.Dataset) {
			d.Graph = kit.Must(d.Graph.Apply(graphs.Perturbation{Features: []graphs.Entry{d.Graph.Features().Flip(int32(d.Split.Train[0]), 0)}}))
		}),
	} {
		changed := base
		change(&changed)
		got, computed := run(t, changed)
		stored, again := run(t, changed)
		changed.NoCache = true
		if want, fresh := run(t, changed); !computed || again || !fresh || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(stored, want) {
			t.Errorf("%s: computed %v, then %v, and without the store %v; or the results differ", name, computed, again, fresh)
		}
	}
}

func TestDamagedEntriesAreComputedAgain(t *testing.T) {
	grid := smallGrid(t)
	want, _ := run(t, grid)
	kit.Must(0, kit.Must(store.Open()).Each(func(path string, info fs.FileInfo) error {
		content := kit.Must(os.ReadFile(path))
		if content[len(content)-3] ^= 1; info.Size()%2 == 0 {
			content = content[:len(content)/2]
		}
		return os.WriteFile(path, content, 0o644)
	}))
	if got, computed := run(t, grid); !computed || !reflect.DeepEqual(got, want) {
		t.Error("a damaged entry was used")
	}
}

// meter is a listener that calls back as the first job advances.
type meter struct {
	total, done atomic.Int64
	advanced    func(done, total int64)
}

func (m *meter) Start(_ string, total int64) progress.Job { m.total.CompareAndSwap(0, total); return m }
func (m *meter) Advance(units int64)                      { m.advanced(m.done.Add(units), m.total.Load()) }
func (m *meter) Finish()                                  {}

func TestAnInterruptKeepsWhatFinished(t *testing.T) {
	grid := smallGrid(t)
	grid.Seeds, grid.Budgets = 5, graphs.Count(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	ctx, cancel := context.WithCancel(t.Context())
	m := &meter{advanced: func(done, total int64) {
		if done > total/2 {
			cancel()
		}
	}}
	if _, err := grid.Run(progress.With(ctx, m)); !errors.Is(err, context.Canceled) || m.done.Load() > m.total.Load()*6/10 {
		t.Fatalf("stopped at %d of %d with %v", m.done.Load(), m.total.Load(), err)
	}
	traced.Store(0)
	m = &meter{advanced: func(int64, int64) {}}
	resumed, rest := kit.Must(grid.Run(progress.With(t.Context(), m))), traced.Swap(0)
	grid.NoCache = true
	if whole, _ := run(t, grid); !reflect.DeepEqual(resumed, whole) || rest > traced.Load()*2/3 || m.done.Load() != m.total.Load() {
		t.Errorf("resuming took %d of %d traces and reached %d of %d; or it differs", rest, traced.Load(), m.done.Load(), m.total.Load())
	}
}

func TestEvasionTrainsCleanAndPoisoningDoesNot(t *testing.T) {
	grid, data := smallGrid(t), kit.Small("binary", 0)
	attacked := kit.Must(data.Perturbed(kit.Must(attacks.Run(t.Context(), attacks.DICE{}, data, attacks.Setting{Budget: grid.Budgets[0]}))))
	for evasion, learntFrom := range map[bool]*graphs.Dataset{true: data, false: attacked} {
		grid.Evasion = evasion
		trained := kit.Must(kit.Go().Train(t.Context(), grid.Models[0], learntFrom.Task(), 2))
		want := kit.Must(kit.Go().Predict(attacked.Graph, trained...))[0].Score(data.Labelled(data.Split.Test))
		if results, _ := run(t, grid); results.Rows[0].Runs[2].Test != want || !results.Rows[0].UsesTestLabels {
			t.Errorf("evasion %v: got %+v, want %+v", evasion, results.Rows[0].Runs[2].Test, want)
		}
	}
}

func TestTheTunerFollowsValidationAlone(t *testing.T) {
	grid := smallGrid(t)
	base, betas := gnn.GCN{Epochs: 15}, []float64{3, 0, 0.5}
	grid.Attacks, grid.Budgets, grid.Seeds = nil, nil, 6
	grid.Models = []gnn.Model{experiment.Tuned{Model: robust.Noisy{Base: base}, Options: []string{"beta=3|0|0.5"}}}
	for _, beta := range betas {
		grid.Models = append(grid.Models, robust.Noisy{Base: base, Beta: &beta})
	}
	results, _ := run(t, grid)

	scrambled := kit.Small("binary", 0)
	for _, node := range scrambled.Split.Test {
		scrambled.Labels[node] = node % 3
	}
	grid.Data = []loaders.Source{loaders.From(scrambled)}
	blind, _ := run(t, grid)
	for seed, got := range results.Rows[0].Runs {
		var validation []float64
		for _, row := range results.Rows[1:] {
			validation = append(validation, row.Runs[seed].Validation.Accuracy)
		}
		best := slices.Index(validation, slices.Max(validation))
		if got.Tuned != fmt.Sprint("beta=", betas[best]) || got.Test != results.Rows[1+best].Runs[seed].Test || blind.Rows[0].Runs[seed].Tuned != got.Tuned {
			t.Errorf("seed %d: chose %s from %v, and %s with other test labels", seed, got.Tuned, validation, blind.Rows[0].Runs[seed].Tuned)
		}
	}
}

func TestSenselessCellsAreMarked(t *testing.T) {
	grid := smallGrid(t)
	grid.Attacks = append(grid.Attacks, attacks.Published{})
	if results, _ := run(t, grid); len(results.Rows[0].Runs) != 3 || !strings.Contains(results.Rows[1].NotApplicable, "published only for") {
		t.Errorf("got %+v", results.Rows)
	}
}

func TestMistakesInAGridAreRefused(t *testing.T) {
	for want, change := range map[string]func(*experiment.Grid){
		"needs Models":    func(g *experiment.Grid) { g.Models = nil },
		"needs a budget":  func(g *experiment.Grid) { g.Budgets = nil },
		"needs an attack": func(g *experiment.Grid) { g.Attacks = nil },
		"twice":           func(g *experiment.Grid) { g.SplitSeeds = []int{1, 1} },
		"between 0":       func(g *experiment.Grid) { g.Budgets = graphs.Percent(-5) },
		"hidden must be":  func(g *experiment.Grid) { g.Models = []gnn.Model{robust.AARS{Base: gnn.GIN{Hidden: -3}}} },
		"outermost": func(g *experiment.Grid) {
			g.Models = []gnn.Model{robust.Noisy{Base: experiment.Tuned{Model: gnn.GCN{}, Options: []string{"rate"}}}}
		},
	} {
		grid := smallGrid(t)
		change(&grid)
		_, err := grid.Run(t.Context())
		kit.WantError(t, err, want)
	}
}
