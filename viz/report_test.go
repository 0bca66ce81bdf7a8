package viz_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/viz"
)

func audited(name string, rauc float64, accuracies ...float64) audit.Result {
	var curve audit.Curve
	for _, accuracy := range accuracies {
		curve = append(curve, experiment.Summarise([]float64{accuracy}))
	}
	return audit.Result{Model: name, Findings: &audit.Findings{
		RAUC: rauc, RAUCRuns: []float64{rauc}, Worst: curve, ByKind: map[audit.Kind]audit.Curve{audit.Transferred: curve},
		Attacks: []audit.AttackCurve{{Attack: name, Accuracy: curve}}, Fragile: []audit.FragileNode{{Node: name, Class: name, Becomes: name}},
	}}
}

func reportOf(results ...audit.Result) *audit.Report {
	return &audit.Report{Data: "data", Edges: 200, Seeds: 1, Floor: 0.6, Budgets: graphs.Percent(0, 5, 15), Results: results}
}

func TestTheVerdictFollowsTheCurves(t *testing.T) {
	falls, stays := audited("falls", 0.19, 0.9, 0.7, 0.3), audited("stays", 0.33, 0.9, 0.7, 0.7)
	for want, report := range map[string]*audit.Report{
		"no better than the floor of 60.0% once an attacker flips about 7.5%": reportOf(falls),
		"by the time an attacker has flipped 5%":                              reportOf(audited("m", 0.1, 0.9, 0.2, 0.2)),
		"even without an attack":                                              reportOf(audited("m", 0, 0.5, 0.5, 0.5)),
		"stays holds up best of the 2 models. It stays ahead":                 reportOf(falls, stays, audit.Result{Model: "n/a"}),
		"no model is clearly":                                                 reportOf(falls, falls),
	} {
		if got := viz.Conclusion(report)[0]; !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}

func TestAReportIsSelfContainedAndKeepsTextAsText(t *testing.T) {
	const label = `<i>R&D</i> "x"`
	report, path := reportOf(audited(label, 0.2, 0.9, 0.7, 0.3), audited("other", 0.1, 0.8, 0.6, 0.3), audit.Result{Model: label, NotApplicable: label}), filepath.Join(t.TempDir(), "report.html")
	report.Data, report.Split, report.Results[0].Masked, report.Results[0].Warnings = label, label, true, []string{label}
	kit.Must(0, viz.SaveReport(report, path))
	page := string(kit.Must(os.ReadFile(path)))
	if strings.Contains(page, "<i>") || !strings.Contains(page, "<body>\n<h1>On &lt;i&gt;R&amp;D") {
		t.Error("a label became markup, or the page does not open with its verdict")
	}
	sources := regexp.MustCompile(`(src|href)="[^,"]*`).FindAllString(page, -1)
	if len(sources) != 3 || strings.Count(strings.Join(sources, " "), "data:image/png") != 3 {
		t.Errorf("want three embedded figures, got %q", sources)
	}
}
