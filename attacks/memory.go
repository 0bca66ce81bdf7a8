package attacks

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// ErrTooLarge is the cause of the error of an attack that would not fit in memory.
var ErrTooLarge = errors.New("too large")

// requireMemory refuses work that cannot fit in the machine, its container or job, or GOMEMLIMIT.
func requireMemory(bytes float64, alternative string) error {
	if limit := min(machineLimit(), float64(debug.SetMemoryLimit(-1))); bytes > limit {
		return fmt.Errorf("%w: it needs about %.1f GB on this graph, and the limit here is %.1f GB; %s", ErrTooLarge, bytes/1e9, limit/1e9, alternative)
	}
	return nil
}

var machineLimit = sync.OnceValue(func() float64 {
	limit := math.Inf(1)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if known, err := provider(); err == nil && known > 0 {
			limit = min(limit, float64(known))
		}
	}
	return limit
})

const useBlocks = "prbcd and grbcd need memory only for the edges and their block"
