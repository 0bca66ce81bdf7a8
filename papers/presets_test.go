package papers

import (
	"slices"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestPresetsHoldEachPapersSettings(t *testing.T) {
	for m, settings := range map[method]string{
		plainGCN: "hidden=16 epochs=200 rate=0.01 decay=0",
		plainGIN: "hidden=16 epochs=200 decay=0.0005",
		gcnSVD:   "decay=0 rank=10 binarise=0.2",
		ginGuard: "threshold=0.1 soft memory",
		rgcn:     "hidden=16 sample=always",
		aars:     "hidden=16 epochs=200 decay=0.0005 lambda=0.5 perturb=0.1 k=20",
	} {
		text := options.DescribeFully(run{}.model(m))
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(":,+", r) })
		for setting := range strings.FieldsSeq(settings) {
			if !slices.Contains(words, setting) {
				t.Errorf("%s lacks %s: %s", m.label, setting, text)
			}
		}
	}
	noisy := run{}.model(noisyGCN).(experiment.Tuned)
	betas := must(options.Find(noisy.Model, "beta")).Tune
	if noisy.Restarts != 15 || !slices.Equal(noisy.Options, []string{"beta"}) || len(betas) != 15 || betas[0] != "0" || betas[14] != "0.14" {
		t.Errorf("NoisyGCN is %s over %v", noisy.Name(), betas)
	}
}

func TestOneTrainingServesEveryCost(t *testing.T) {
	r, report, trainings := run{Seeds: 2, NoCache: true, ctx: t.Context(), backend: kit.Go()}, &Report{}, 0
	measure := func(_ *graphs.Dataset, _ gnn.Model, seed int) ([]float64, error) {
		trainings++
		return []float64{1, 10 * float64(seed)}, nil
	}
	r.costs(report, measure, []dataset{{Dataset: kit.Small("binary", 0)}}, []method{gcn}, cost{format: "%.0f"}, cost{format: "%.1f"})
	if first, second := report.Tables[0].Rows[0][1].Text, report.Tables[1].Rows[0][1].Text; trainings != 2 || first != "1 ± 0" || second != "5.0 ± 7.1" {
		t.Errorf("%d trainings gave %q and %q", trainings, first, second)
	}
}
