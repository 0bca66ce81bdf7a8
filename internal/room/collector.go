package room

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// slack is how much garbage may gather beside a heap that is larger than this.
const slack = 128 << 20

// Pace has the collector run before garbage passes slack or a tenth of the live heap, whichever is more.
// By default it waits until the heap has doubled. Ours is mostly numbers, which cost nothing to scan.
// It leaves the collector alone if GOGC is set.
var Pace = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
})

func pace(int) {
	limitGarbage()
	runtime.AddCleanup(new(*int), pace, 0) // It runs after the next collection.
}

func limitGarbage() { debug.SetGCPercent(int(min(100, max(10, 100*slack/(Live()+1))))) }

// Live returns the bytes that were in use at the last collection.
func Live() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
