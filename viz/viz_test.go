package viz_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/viz"
)

func TestOnlyPruningModelsNoteTheirEdges(t *testing.T) {
	results := madeUp("mine")
	results.Rows[0].Runs[0].EdgesKept, results.Rows[2].Runs[1].EdgesKept = new(0.9), new(0.75)
	text := viz.Scores(results, viz.Accuracy).String()
	if !strings.Contains(text, "gcn keeps 75.0 to 90.0% of the edges of toy.") || strings.Contains(text, "mine keeps") {
		t.Error(text)
	}
}

func TestByAttackMarksTheStrongest(t *testing.T) {
	results := madeUp("mine")
	results.Rows = results.Rows[:2]
	results.Rows[1].Model, results.Rows[1].Attack = "gcn", "random"
	table := viz.ByAttack(results, viz.Accuracy)
	if got := fmt.Sprint(table.Header, table.Rows[0][3:]); got != "[Data Model Budget dice random] [{81.0 ± 1.4 true } {90.0 ± 0.0 false }]" {
		t.Error(got)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	name := "=1+<script>\"\x1b[2J"
	table := viz.Scores(madeUp(name), viz.Accuracy)
	if page := table.HTML(); strings.Contains(page, "<script>") || !strings.Contains(page, "&lt;script&gt;") || !strings.Contains(page, "<b>90.0 ± 0.0</b>") {
		t.Error(page)
	}
	if strings.Contains(table.String(), "\x1b") {
		t.Errorf("%q", table.String())
	}
	table.Rows[0][0].Text = "-1.5"
	if records := kit.Must(csv.NewReader(strings.NewReader(table.CSV())).ReadAll()); records[0][4] != "'"+name || records[1][0] != "-1.5" {
		t.Errorf("%q", records)
	}
}

func TestFiguresDrawEachModel(t *testing.T) {
	figure := viz.Curves(madeUp("$mine_"), viz.Accuracy)
	picture := kit.Must(png.Decode(bytes.NewReader(kit.Must(figure.PNG()))))
	colours := map[string]bool{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() * 3 / 4 { // Leaves out the legend.
			r, g, b, _ := picture.At(x, y).RGBA()
			colours[fmt.Sprintf("%02x%02x%02x", r>>8, g>>8, b>>8)] = true
		}
	}
	if !colours["0072b2"] || !colours["e69f00"] || colours["009e73"] {
		t.Error("the plot does not have exactly the first two colours")
	}
	for name, start := range map[string]string{"a.PNG": "\x89PNG", "a.svg": "<?xml", "a.pdf": "%PDF"} {
		path := filepath.Join(t.TempDir(), name)
		if err := figure.Save(path); err != nil || !bytes.HasPrefix(kit.Must(os.ReadFile(path)), []byte(start)) {
			t.Errorf("%s: %v", name, err)
		}
	}
	kit.WantError(t, figure.Save(filepath.Join(t.TempDir(), "a.doc")), "a.doc", "format")
}

func TestAttackFiguresNameWhatTheyShow(t *testing.T) {
	data, p := path()
	for i, c := range []struct {
		figure viz.Figure
		want   []string
	}{
		{viz.ChangesFigure(data, p), []string{"Added (1)", "Clean edges (3)", "Feature similarity"}},
		{viz.ChangesFigure(data, graphs.Perturbation{}), []string{"Clean edges (3)"}},
		{viz.Neighbourhood(data, p, 3), []string{"around node z", "Added", "Removed", "Class b", "Training node"}},
	} {
		file := filepath.Join(t.TempDir(), "figure.svg")
		kit.Must(0, c.figure.Save(file))
		for _, text := range c.want {
			if !bytes.Contains(kit.Must(os.ReadFile(file)), []byte(text)) {
				t.Errorf("figure %d lacks %q", i, text)
			}
		}
	}
	_, err := viz.Neighbourhood(data, p, 4).PNG()
	kit.WantError(t, err, "node 4")
}
