package experiment_test

import (
	"math"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

func poisoned(t *testing.T, benchmark loaders.Benchmark, model gnn.Model, percentages ...float64) []experiment.Row {
	return kit.Must(experiment.Grid{
		Data: []loaders.Source{loaders.From(kit.Benchmark(t, benchmark))}, Models: []gnn.Model{model},
		Attacks: []attacks.Attack{attacks.Published{}}, Budgets: graphs.Percent(percentages...), Backend: "go", NoCache: true,
	}.Run(t.Context())).Rows
}

// The figures are those of DeepRobust 92ad433's GCN on the same graphs, over five seeds.
func TestGCNScoresAsDeepRobustsDoes(t *testing.T) {
	for benchmark, want := range map[loaders.Benchmark][]float64{
		loaders.Cora: {83.8, 76.7, 70.2}, loaders.CiteSeer: {72.2, 70.9, 67.9}, loaders.PolBlogs: {95.9, 73.1, 72.5},
	} {
		for i, row := range poisoned(t, benchmark, gnn.GCN{}, 0, 5, 10) {
			if got := 100 * row.Accuracy.Mean; math.Abs(got-want[i]) > 1.5 {
				t.Errorf("%s at %s: %.1f, want %.1f ± 1.5", benchmark, row.Budget, got, want[i])
			}
		}
	}
}

func TestAARSDefendsCora(t *testing.T) {
	if got := poisoned(t, loaders.Cora, robust.AARS{}, 10)[0].Accuracy.Mean; got < 0.75 {
		t.Errorf("accuracy at 10%% is %v", got)
	}
}
