package papers_test

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/papers"
)

func smallWork(name string, seed int) papers.Work {
	return papers.Work{Data: []loaders.Source{loaders.From(kit.Small("binary", seed))}, Quick: true, Backend: "go", Items: kit.Must(papers.Find(name))}
}

func TestListingEveryItemComputesNothing(t *testing.T) {
	offline(t)
	work := smallWork("all", 0)
	work.Backend = "xla:cuda" // Which need not be usable where the work is listed.
	plan := kit.Must(work.Plan(t.Context(), ""))
	needs := map[string]int{}
	for _, task := range plan.Tasks {
		needs[task.Name] = len(task.Needs)
	}
	for _, item := range work.Items {
		if _, listed := needs["report "+item.Name]; !listed {
			t.Errorf("%s has no report", item.Name)
		}
	}
	if stored := kit.Must(os.ReadDir(os.Getenv("GAUNTLET_CACHE"))); len(stored) > 0 || needs["report noisygnn/table1"] < 7*13 || needs["report aars/claims"] == 0 {
		t.Errorf("the store holds %v, and Table 1 needs %d tasks", stored, needs["report noisygnn/table1"])
	}
}

func TestAnItemsTasksGiveItsReport(t *testing.T) {
	offline(t)
	work, dir := smallWork("aars/table5", 0), t.TempDir()
	item := work.Items[0]
	for _, task := range kit.Must(work.Plan(t.Context(), "")).Tasks {
		if kit.Must(work.Collect(t.Context(), item, dir)) != nil {
			t.Fatalf("there is a report before %s", task.Name)
		}
		kit.Must(0, task.Run(t.Context()))
	}
	got := kit.Must(work.Collect(t.Context(), item, dir))
	if kit.Must(smallWork(item.Name, 1).Collect(t.Context(), item, dir)) != nil {
		t.Error("other data got this report")
	}
	work.NoCache = true
	want := kit.Must(work.Reproduce(t.Context(), item.Name))
	if saved := kit.Must(os.ReadFile(filepath.Join(dir, "aars", "table5-quick.csv"))); !reflect.DeepEqual(got.Tables, want.Tables) || string(saved) != want.Tables[0].CSV() {
		t.Errorf("got %v, want %v", got.Tables, want.Tables)
	}
}

func TestAReportWithoutAnAttackThatWasTooLargeIsMadeAgain(t *testing.T) {
	offline(t)
	work := smallWork("aars/figure5", 0)
	tasks := kit.Must(work.Plan(t.Context(), "")).Tasks
	last, limit := tasks[len(tasks)-1], debug.SetMemoryLimit(1000)
	err := last.Run(t.Context())
	debug.SetMemoryLimit(limit)
	kit.WantError(t, err, "too large")
	missing := func() string { return kit.Must(work.Collect(t.Context(), work.Items[0], t.TempDir())).Cells[0].Missing }
	if last.Stored(t.Context()) || missing() == "" {
		t.Error("a report with gaps counts as finished, or does not show them")
	}
	if kit.Must(0, last.Run(t.Context())); !last.Stored(t.Context()) || missing() != "" {
		t.Error("more memory did not fill the gaps")
	}
}
