package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestAudit(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	got := asJSON[struct {
		Floor   float64
		Results []struct {
			Model         string
			RAUC          float64
			TransferRAUC  float64     `json:"transfer_rauc"`
			NotApplicable string      `json:"not_applicable"`
			Certified     [][]float64 `json:"certified_accuracy"`
		}
	}](t, "audit", "synthetic:nodes=100,classes=3,features=50", "--model", "mlp+guard", "--model", "gcn:epochs=30", "--seeds", "1", "--loss", "masked-ce",
		"--floor", "0.1", "--certify", "--no-cache", "--backend", "go", "--out", page)
	if gcn := got.Results[1]; got.Floor != 0.1 || got.Results[0].NotApplicable == "" || gcn.Model != "gcn:epochs=30" ||
		gcn.RAUC <= 0 || gcn.RAUC >= gcn.TransferRAUC || gcn.Certified[0][0] == 0 {
		t.Errorf("got %+v", got)
	}
	if !strings.Contains(string(kit.Must(os.ReadFile(page))), "Certified test accuracy") {
		t.Error("the report lacks the certificates")
	}
	for _, flags := range []string{"--out report.pdf", "--out no/such/report.html", "--poisoning --inductive", "--floor 65", "--budget 0.05", "--loss hinge", "--seeds 0", "--round -1"} {
		if _, log, code := gauntlet(t, append([]string{"audit", small}, strings.Fields(flags)...)...); code != 2 {
			t.Errorf("%s: exit %d, %s", flags, code, log)
		}
	}
}
