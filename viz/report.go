package viz

import (
	"bytes"
	_ "embed" // For the page's template.
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet/audit"
)

//go:embed report.html
var reportSource string

var reportPage = template.Must(template.New("report").Funcs(template.FuncMap{
	"conclusion": Conclusion, "threat": threatName, "ranked": ranked, "leaderboard": Leaderboard, "worstCurves": WorstCurves,
	"eachAttack": eachAttack, "byDegree": ByDegree, "fragileNodes": fragileNodes, "radii": Radii, "radiusCurves": RadiusCurves,
	"attackCurves": func(r audit.Report, m audit.Result) Figure {
		r.Results = []audit.Result{m}
		return AttackCurves(&r)
	},
	"table": func(t Table) template.HTML { return template.HTML(t.HTML()) }, // It escapes its own text.
	"png": func(f Figure) (template.URL, error) {
		content, err := f.PNG()
		return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(content)), err
	},
}).Parse(reportSource))

// SaveReport writes an audit as one HTML page that needs no other file, script or network.
func SaveReport(r *audit.Report, path string) error {
	var page bytes.Buffer
	err := reportPage.Execute(&page, r)
	if err == nil {
		err = maybe.WriteFile(path, page.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// Brief returns an audit's conclusion and leaderboard as text for a terminal.
func Brief(r *audit.Report) string {
	var parts []string
	for _, paragraph := range Conclusion(r) {
		parts = append(parts, printable(paragraph))
	}
	return strings.Join(append(parts, Leaderboard(r).String()), "\n\n")
}

// showAudit displays the verdict, the leaderboard and the curves.
func showAudit(r *audit.Report) {
	Show(printable(Conclusion(r)[0]), Leaderboard(r))
	if len(r.Audited()) > 1 {
		show(WorstCurves(r))
	} else {
		show(AttackCurves(r))
	}
}
