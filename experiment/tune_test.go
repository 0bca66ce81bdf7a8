package experiment

import (
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestEveryModelCanBeGivenTheSameNumberOfTrials(t *testing.T) {
	for _, method := range Methods() {
		if method.Kind != Base && method.Kind != Defence {
			continue
		}
		model, distinct := kit.Must(ParseModel(method.Name)), map[string]bool{}
		for _, trial := range kit.Must(trialsOf(Tuned{Model: model, Trials: 15})) {
			distinct[options.Describe(trial.model)] = true
		}
		if len(distinct) != 15 {
			t.Errorf("%s has %d different trials", method.Name, len(distinct))
		}
		for _, axis := range kit.Must(Tuned{Model: model, Trials: 1}.axes()) {
			if _, err := trialsOf(Tuned{Model: model, Options: []string{axis.Name}}); err != nil {
				t.Errorf("%s declares a value that it refuses: %v", method.Name, err)
			}
		}
	}
}

func TestRestartsKeepTheBestOfSeparateTrainings(t *testing.T) {
	data, model := kit.Small("binary", 0), gnn.GCN{Epochs: 5}
	grid := Grid{Data: []loaders.Source{loaders.From(data)}, Models: []gnn.Model{kit.Must(ParseModel("gcn:epochs=5,restarts=4"))}, Seeds: 2, Backend: "go", NoCache: true}
	moved := false
	for seed, run := range kit.Must(grid.Run(t.Context())).Rows[0].Runs {
		want := Run{Validation: gnn.Scores{Accuracy: -1}}
		for restart := range 4 {
			trained := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), seed+restart*restartStride))
			prediction := kit.Must(kit.Go().Predict(data.Graph, trained...))[0]
			if validation := prediction.Score(data.Labelled(data.Split.Validation)); validation.Accuracy > want.Validation.Accuracy {
				want = Run{Seed: trained[0].Seed, Validation: validation, Test: prediction.Score(data.Labelled(data.Split.Test))}
			}
		}
		if moved = moved || want.Seed != seed; run.Seed != want.Seed || run.Test != want.Test {
			t.Errorf("seed %d kept %d with %v, want %d with %v", seed, run.Seed, run.Test, want.Seed, want.Test)
		}
	}
	if !moved {
		t.Error("no restart beat the first training, so the test shows nothing")
	}
	trials := kit.Must(trialsOf(kit.Must(ParseModel("noisy:beta=0|1,restarts=3"))))
	if len(trials) != 3 || trials[2].setting != "beta=0" || trials[1].offset == 0 || trials[2].offset == trials[1].offset {
		t.Errorf("trials %v", trials)
	}
	_, err := ParseModel("gcn:restarts=0")
	kit.WantError(t, err, "restarts must be")
}
