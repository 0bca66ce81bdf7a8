package audit_test

import (
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestTheWorstCaseIsOverEveryLoss(t *testing.T) {
	worstOf := func(losses ...string) float64 {
		study := small(gcn)
		study.Losses, study.Budgets = losses, graphs.Percent(10)
		return kit.Must(study.Run(t.Context())).Results[0].Worst[1].Mean
	}
	weak, strong := worstOf("ce"), worstOf("masked-ce")
	if first, last := worstOf("masked-ce", "ce"), worstOf("ce", "masked-ce"); weak <= strong || first != strong || last != strong {
		t.Errorf("the losses leave %v and %v alone, but %v and %v together", weak, strong, first, last)
	}
}
