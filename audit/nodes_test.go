package audit

import (
	"reflect"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

func TestFragileNodesByHand(t *testing.T) {
	data := &graphs.Dataset{
		Graph: kit.Must(graphs.New(4, []graphs.Edge{{U: 0, V: 1}, {U: 1, V: 2}}, nil)), Labels: []int{0, 0, 0, 0},
		NodeIDs: []string{"late", "early", "never right", "safe"}, ClassNames: []string{"a", "b", "c"}, Split: graphs.Split{Test: []int{0, 1, 2, 3}},
	}
	budgets, clean := graphs.Percent(0, 5, 10), outcome{classes: []int{0, 0, 1, 0}}
	got := fragile(data, budgets, []trial{
		{outcomes: [][]outcome{{clean, {classes: []int{0, 2, 1, 0}}, {classes: []int{1, 2, 1, 0}}}}},
		{outcomes: [][]outcome{{clean, clean, {classes: []int{0, 1, 1, 0}}}}},
	})
	if want := []FragileNode{{"early", 2, "a", "c", budgets[1], 0.75}, {"late", 1, "a", "b", budgets[2], 0.25}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
