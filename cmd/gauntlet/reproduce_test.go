package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReproduce(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	dir := t.TempDir()
	got := asJSON[struct {
		Results []struct {
			Name  string
			Cells []struct{ Accuracy struct{ Runs []float64 } }
		}
	}](t, "reproduce", "aars/table5", "aars/table1", "--data", small, "--quick", "--seeds", "3", "--out", dir).Results
	if len(got) != 2 || got[0].Name != "aars/table5" || len(got[0].Cells) != 18 || len(got[0].Cells[0].Accuracy.Runs) != 3 {
		t.Errorf("got %+v", got)
	}
	if _, err := os.Stat(filepath.Join(dir, "aars", "table5-quick.tex")); err != nil {
		t.Error(err)
	}
	if _, log, code := gauntlet(t, "reproduce", "aars/table9"); code != 2 || !strings.Contains(log, "aars/table6") {
		t.Errorf("exit %d: %s", code, log)
	}
}
