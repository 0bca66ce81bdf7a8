package papers

import (
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

func TestAClaimFailsOnlyIfItsIntervalRulesItOut(t *testing.T) {
	for _, c := range []struct {
		low, high      float64
		beats, matches string
	}{
		{0.1, 0.5, "holds", "holds"},
		{-0.5, 0.5, "does not hold", "holds"},
		{-0.5, 1.5, "cannot be told", "holds"},
		{-1.5, 0.5, "does not hold", "cannot be told"},
		{-1.5, -0.5, "does not hold", "does not hold"},
	} {
		if i := (Interval{Low: c.low / 100, High: c.high / 100}); i.judge(false) != c.beats || i.judge(true) != c.matches {
			t.Errorf("%+v gave %s and %s", c, i.judge(false), i.judge(true))
		}
	}
}

func TestDrawsHaveTheirOwnSplitsAndDifferencesArePaired(t *testing.T) {
	data := dataset{Dataset: kit.Small("binary", 0)}
	trial, splits := run{}.newTrial(&Report{}, []dataset{data, data}), map[string]bool{}
	trial.judge("", beats(aars, gcn), func(d dataset, draw int) map[string]float64 {
		splits[d.Split.Hash()] = true
		return map[string]float64{"AARS": float64(draw) + 0.25, "GCN": float64(draw)}
	})
	if v := trial.report.Verdicts[0]; len(splits) != 5 || v.Interval != (Interval{0.25, 0.25, 0.25}) || v.Verdict != "holds" {
		t.Errorf("%d splits gave %+v", len(splits), v)
	}
}

func TestTheLeakReachesTrainingButNotPrediction(t *testing.T) {
	data, b := kit.Small("binary", 0), kit.Go()
	model := run{Setting: Setting{Quick: true}}.model(aarsNoView).(robust.AARS)
	whole, empty := leak{model, data.Graph.Adjacency()}, leak{model, graphs.Diagonal(data.Graph.NumNodes(), 0)}
	trained := kit.Must(b.Train(t.Context(), whole, data.Task(), 0))[0]
	if other := kit.Must(b.Train(t.Context(), empty, data.Task(), 0))[0]; other.History[0].Loss == trained.History[0].Loss {
		t.Error("the clean graph has no part in the loss")
	}
	before := kit.Must(b.Predict(data.Graph, trained))[0]
	trained.Model = empty
	if !slices.Equal(before.Logits.Values, kit.Must(b.Predict(data.Graph, trained))[0].Logits.Values) {
		t.Error("the clean graph changes a prediction")
	}
}
