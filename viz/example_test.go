package viz_test

import (
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/viz"
)

func Example() {
	viz.Show(madeUp("mine"), nil)
	// Output:
	// Test accuracy (%) under poisoning
	//
	// Data  Attack  Budget         gcn         mine
	// toy   dice    0%      81.0 ± 1.4   90.0 ± 0.0*
	// toy   dice    10%     65.0 ± 7.1          n/a
	//
	// Mean ± standard deviation over 2 runs, on the go backend.
	// Split of toy: fixed.
	// n/a: no features.
}

func ExampleChanges() {
	viz.Show(viz.Changes(path()))
	// Output:
	// What changed in path
	//
	//                           Clean edges   Added   Removed
	// Pairs                               3       1         1
	// Within a class                    67%      0%      100%
	// Between classes                   33%    100%        0%
	// Touching a training node          33%    100%        0%
	// Mean of the lower degree          1.3     1.0       1.0
	// Mean feature similarity         0.667   0.000     1.000
}

// madeUp returns results for two models, the second with the given name.
func madeUp(name string) *experiment.Results {
	row := func(model string, percent float64, scores ...float64) experiment.Row {
		return experiment.Row{
			Data: "toy", Split: "fixed", Attack: "dice", Budget: graphs.Percent(percent)[0], Model: model,
			Accuracy: experiment.Summarise(scores), Runs: make([]experiment.Run, len(scores)),
		}
	}
	refused := experiment.Row{Data: "toy", Split: "fixed", Attack: "dice", Budget: graphs.Percent(10)[0], Model: name, NotApplicable: "no features"}
	return &experiment.Results{Backend: "go", Rows: []experiment.Row{row("gcn", 0, 0.8, 0.82), row(name, 0, 0.9, 0.9), row("gcn", 10, 0.6, 0.7), refused}}
}

// path is 0–1–2–3 with the classes a, a, b, b. Node 0 trains. The attack adds (0, 3) and removes (2, 3).
func path() (*graphs.Dataset, graphs.Perturbation) {
	features := kit.Must(graphs.DenseMatrix(4, 2, []float32{1, 0, 1, 1, 0, 1, 0, 1}))
	g := kit.Must(graphs.New(4, []graphs.Edge{{U: 0, V: 1}, {U: 1, V: 2}, {U: 2, V: 3}}, features))
	data := &graphs.Dataset{Name: "path", Graph: g, Labels: []int{0, 0, 1, 1}, ClassNames: []string{"a", "b"}, NodeIDs: []string{"w", "x", "y", "z"}}
	data.Split.Train = []int{0}
	return data, graphs.Perturbation{Flips: []graphs.Edge{{U: 0, V: 3}, {U: 2, V: 3}}}
}
