package viz_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/viz"
)

func TestExportsKeepTextAsText(t *testing.T) {
	table := viz.Table{Title: "5% of $x", Header: []string{"a|b", "β"}, Labels: 1, Notes: []string{"# <b>\\input{x}"},
		Rows: [][]viz.Cell{{{Text: "[=1]_"}, {Text: "1 ± 2", Best: true, Below: "≈ 3 & 4"}}}}
	for name, want := range map[string][]string{
		"t.md":  {`**5% of \$x**`, `| a\|b | β |`, "|:--|--:|", `| \[=1\]\_ | **1 ± 2**<br>≈ 3 \& 4 |`, `\# \<b\>\\input{x}`},
		"t.tex": {`\caption{5\% of \$x}`, `{lr}`, `a\textbar{}b & $\beta$`, `{[}=1{]}\_ & `, `\textbf{1 $\pm$ 2}`, `$\approx$ 3 \& 4`, `\textbackslash{}input\{x\}`},
		"t.csv": {"a|b,β\n[=1]_,1 ± 2\n,≈ 3 & 4\n"},
	} {
		path := filepath.Join(t.TempDir(), name)
		kit.Must(0, table.Save(path))
		for _, part := range want {
			if got := string(kit.Must(os.ReadFile(path))); !strings.Contains(got, part) {
				t.Errorf("%s lacks %s:\n%s", name, part, got)
			}
		}
	}
	kit.WantError(t, table.Save("t.doc"), ".md, .csv or .tex")
}

func TestALogarithmicPlotRefusesZero(t *testing.T) {
	panel := viz.Panel{Log: true, Lines: []viz.Line{{Points: []viz.Point{{X: 1, Mean: 1}, {X: 2}}}}}
	_, err := viz.Plot("", panel).PNG()
	kit.WantError(t, err, "positive")
}
