package experiment

import (
	"testing"

	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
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
