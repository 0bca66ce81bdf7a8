package room

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestGarbageIsBoundedBesideALargeHeap(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for _, c := range []struct{ live, least, most uint64 }{{0, 0, 16 << 20}, {4 * slack, slack * 3 / 4, slack * 5 / 4}} {
		held := make([]byte, c.live)
		runtime.GC()
		limitGarbage()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		if garbage := stats.NextGC - Live(); garbage < c.least || garbage > c.most {
			t.Errorf("beside %d bytes, %d of garbage may gather, want %d to %d", c.live, garbage, c.least, c.most)
		}
		runtime.KeepAlive(held)
	}
}
