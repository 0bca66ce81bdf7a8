package viz

import (
	"testing"
	"time"
)

func TestTimeRemainingIgnoresStoredWork(t *testing.T) {
	j, start := &job{label: "grid", total: 1200}, time.Now()
	j.Advance(600)
	if got := j.status(start); got != "grid ██████░░░░░░ 50%" {
		t.Error(got)
	}
	j.Advance(100)
	if got := j.status(start.Add(15 * time.Second)); got != "grid ███████░░░░░ 58%, 1m16s left" {
		t.Error(got)
	}
}
