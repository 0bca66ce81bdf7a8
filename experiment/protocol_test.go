package experiment_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// A spy notes the seed and the split that it is given, and changes nothing.
type spy struct{ seen *[]string }

func (s spy) Perturb(_ context.Context, t attacks.Target) (graphs.Perturbation, error) {
	*s.seen = append(*s.seen, fmt.Sprint(t.Seed, t.Train.Nodes))
	return graphs.Perturbation{}, nil
}

func TestSplitAttackAndModelEachHaveTheirOwnSeed(t *testing.T) {
	var seen []string
	grid := smallGrid(t)
	grid.Attacks, grid.SplitSeeds, grid.AttackSeeds, grid.FirstSeed, grid.Seeds = []attacks.Attack{spy{&seen}}, []int{7}, []int{8}, 9, 2
	data := kit.Small("binary", 0)
	data.Split = graphs.RandomSplit(data.Labels, 7)
	runs := kit.Must(grid.Run(t.Context())).Rows[0].Runs
	if want := fmt.Sprint(8, data.Split.Train); !slices.Equal(seen, []string{want}) {
		t.Errorf("the attack saw %q, want once %q", seen, want)
	}
	for i, run := range runs {
		want := kit.Must(kit.Go().Train(t.Context(), grid.Models[0], data.Task(), 9+i))[0]
		if run.Seed != 9+i || run.AttackSeed != 8 || run.DataHash != data.Hash() || !slices.Equal(run.History, want.History) {
			t.Errorf("run %d is not that of split 7, attack 8 and model %d: %+v", i, 9+i, run)
		}
	}
}

func TestResultsRecordTheirProtocol(t *testing.T) {
	grid := smallGrid(t)
	grid.Models, grid.Attacks, grid.Seeds = []gnn.Model{gnn.GCN{Epochs: 2}}, []attacks.Attack{attacks.Random{}}, 1
	grid.SplitSeeds, grid.Evasion = []int{1, 2}, true
	results := kit.Must(grid.Run(t.Context()))
	columns, text := columnsOf(results.CSV()), viz.Scores(results, viz.Accuracy).String()
	for name, want := range map[string]string{"split": "seed 2", "threat": "evasion", "model_options": "decay=0.0005", "attack_options": "kind=add"} {
		if !strings.Contains(columns[name][1], want) {
			t.Errorf("column %s is %q, want %q", name, columns[name], want)
		}
	}
	if want := "random 10/10/80, seeds [1 2] (12 train, 12 validation, 96 test)"; !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}
}

func TestFeaturesAreNotScaledBehindTheUsersBack(t *testing.T) {
	grid, plain, doubled := smallGrid(t), kit.Small("binary", 0), kit.Small("binary", 0)
	doubled.Graph = kit.Must(plain.Graph.Apply(graphs.Perturbation{Features: plain.Graph.Features().Entries()}))
	grid.Data, grid.Attacks, grid.Budgets, grid.Seeds = []loaders.Source{loaders.From(plain), loaders.From(doubled)}, nil, nil, 1
	rows := kit.Must(grid.Run(t.Context())).Rows
	if a, b := rows[0].Runs[0], rows[1].Runs[0]; a.DataHash == b.DataHash || math.Abs(a.History[0].Loss-b.History[0].Loss) < 1e-3 {
		t.Errorf("doubling the features left the hash or the first loss, %v, as it was", a.History[0].Loss)
	}
}

func TestATargetedAttackScoresOnlyItsTargetsAndSaysSo(t *testing.T) {
	grid, data := smallGrid(t), kit.Small("binary", 0)
	targets := data.Split.Test[:7]
	grid.Attacks, grid.Budgets, grid.Seeds, grid.KeepWeights = []attacks.Attack{attacks.FGA{Nodes: targets, Surrogate: gnn.GCN{Epochs: 5}}}, graphs.Count(0), 1, true
	for _, grid.Evasion = range []bool{false, true} {
		results := kit.Must(grid.Run(t.Context()))
		run := results.Rows[0].Runs[0]
		if want := kit.Must(kit.Go().Predict(data.Graph, run.Trained))[0].Score(data.Labelled(targets)); run.Test != want {
			t.Errorf("evasion %v: got %+v, and the targets score %+v", grid.Evasion, run.Test, want)
		}
		if text := viz.Scores(results, viz.Accuracy).String(); !strings.Contains(text, "7 targets alone, attacked in sequence") {
			t.Error(text)
		}
	}
}

func TestAThreatRefusesABudgetThatItWouldIgnore(t *testing.T) {
	data, threat := kit.Small("real", 0), experiment.Threat{Attack: attacks.FeatureNoise{}, Backend: "go", NoCache: true}
	if p, err := threat.Run(t.Context(), data); err != nil || len(p.Features) == 0 {
		t.Errorf("without a budget: %v", err)
	}
	threat.Budget = graphs.Percent(5)[0]
	_, err := threat.Run(t.Context(), data)
	kit.WantError(t, err, "takes no budget")
}
