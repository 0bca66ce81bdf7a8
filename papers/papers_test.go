package papers_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/papers"
	"github.com/gauntlet/gauntlet/robust"
)

func offline(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	t.Setenv("GAUNTLET_OFFLINE", "1")
	t.Setenv("GAUNTLET_QUICK", "")
	t.Setenv("GOMLX_BACKEND", "go")
}

func TestEveryItemRunsOnOtherDataAndSavesEachFormat(t *testing.T) {
	offline(t)
	setting, dir := papers.Setting{Data: []loaders.Source{loaders.From(kit.Small("binary", 0))}, Quick: true}, t.TempDir()
	for _, item := range kit.Must(papers.Find("all")) {
		report := kit.Must(setting.Reproduce(t.Context(), item.Name))
		kit.Must(0, report.Save(dir))
		files := kit.Must(filepath.Glob(filepath.Join(dir, item.Name+"-quick*")))
		if len(files) == 0 || len(files) != 3*len(report.Parts()) || strings.Contains(item.Name, "figure") && len(report.Figures) == 0 {
			t.Errorf("%s wrote %v", item.Name, files)
		}
		for _, cell := range report.Cells {
			if (cell.Missing != "") != (cell.Model == "L2M-GCN") || cell.Missing == "" && len(cell.Accuracy.Runs) != 2 {
				t.Errorf("%s has the cell %+v", item.Name, cell)
			}
		}
	}
}

func TestACellIsWhatAGridGivesAndAStandInIsNotCompared(t *testing.T) {
	offline(t)
	impostor := kit.Small("binary", 0)
	impostor.Name, impostor.Generated = "cora", false
	data := []loaders.Source{loaders.From(impostor)}
	report := kit.Must(papers.Setting{Data: data, Seeds: 2}.Reproduce(t.Context(), "aars/table5"))
	want := kit.Must(experiment.Grid{Data: data, Models: []gnn.Model{robust.AARS{}}, Attacks: []attacks.Attack{attacks.Metattack{}},
		Budgets: graphs.Percent(10), Seeds: 2, NoCache: true}.Run(t.Context())).Rows[0]
	byModel := map[string]papers.Cell{}
	for _, cell := range report.Cells {
		if byModel[cell.Model] = cell; cell.Published != nil {
			t.Errorf("a user's graph was compared with the paper: %+v", cell)
		}
	}
	if got := byModel["AARS"]; got.Budget != want.Budget || got.AUC.Mean != want.AUC.Mean {
		t.Errorf("got %+v, want %+v", got, want.AUC)
	}
}

func TestMissingDataKeepsItsPublishedFigures(t *testing.T) {
	offline(t)
	kit.Benchmark(t, loaders.Cora)
	if loaders.PubMed.IsLocal() {
		t.Skip("PubMed is here")
	}
	text := strings.Join(strings.Fields(kit.Must(papers.Reproduce(t.Context(), "noisygnn/table4")).Tables[0].String()), " ")
	for _, want := range []string{"cora 1433 2485 5069 7 247 / 249 / 1988 1433 2708 5208 7", "not run: data unavailable 500 19717 44338 3"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
	}
	t.Setenv("GAUNTLET_DATA", t.TempDir())
	_, err := papers.Reproduce(t.Context(), "aars/table5")
	kit.WantError(t, err, "cora.npz")
}

func TestNames(t *testing.T) {
	for name, want := range map[string]int{"all": 22, "NoisyGNN": 9, "aars/": 13, "aars/table1": 1, "aars/table": 0, "": 0} {
		if found, err := papers.Find(name); len(found) != want || (err == nil) != (want > 0) {
			t.Errorf("%q gave %d items and %v", name, len(found), err)
		}
	}
}

func TestAgreement(t *testing.T) {
	ours := func(mean, std float64) experiment.Summary {
		return experiment.Summary{Mean: mean, Std: std, Runs: make([]float64, 10)}
	}
	// With deviations of 6 and 8 points over ten runs each, twice the standard error is 2·√10 = 6.32 points.
	tight, loose := papers.Published{Mean: 0.8, Std: 0.001}, papers.Published{Mean: 0.8, Std: 0.06}
	if !tight.Agrees(ours(0.819, 0)) || tight.Agrees(ours(0.779, 0)) || !loose.Agrees(ours(0.737, 0.08)) || loose.Agrees(ours(0.864, 0.08)) {
		t.Error("the rule is not 2 points or twice the combined standard error")
	}
}

func TestPairedIsStudentsInterval(t *testing.T) {
	// Student's 97.5% point at four degrees of freedom is 2.776445, and the standard error here √0.5.
	if got := papers.Paired([]float64{1, 2, 3, 4, 5}); got.Mean != 3 || math.Abs(got.High-4.963243) > 1e-6 || math.Abs(got.Low-1.036757) > 1e-6 {
		t.Errorf("got %+v", got)
	}
}
