// Package room lets work start only while there is memory for it.
//
// What a method needs is not known before it runs. So work enters with a generous guess, which counts
// against the limit until the work says that it has settled. From then on, what the process holds counts.
package room

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A Room is a limit on memory. Work that is alone always enters.
type Room struct {
	limit float64
	held  func() float64
	// door admits in order of arrival, so that small work does not starve large work.
	door    *semaphore.Weighted
	changed chan struct{}

	mutex   sync.Mutex
	inside  int
	guessed int64
}

// New returns a room of so many bytes.
func New(limit float64) *Room {
	return &Room{limit: limit, held: resident, door: semaphore.NewWeighted(1), changed: make(chan struct{}, 1)}
}

// Enter waits until the work fits. It may call settled any number of times, and must call leave once.
func (r *Room) Enter(ctx context.Context, bytes float64) (settled, leave func(), err error) {
	if err := r.door.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer r.door.Release(1)
	// On a large graph the guess is mostly far too high, and would leave all cores but one idle.
	guess := int64(min(bytes, r.limit/2))
	for !r.admit(guess) {
		debug.FreeOSMemory() // Much of what the process holds may be garbage.
		if r.admit(guess) {
			break
		}
		select {
		case <-r.changed:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	settled = sync.OnceFunc(func() { r.release(0, guess) })
	return settled, func() { settled(); r.release(1, 0) }, nil
}

func (r *Room) admit(guess int64) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.inside > 0 && r.held()+float64(r.guessed+guess) > r.limit {
		return false
	}
	r.inside, r.guessed = r.inside+1, r.guessed+guess
	return true
}

func (r *Room) release(inside int, guess int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.inside, r.guessed = r.inside-inside, r.guessed-guess
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// resident asks the kernel, since Go's own figures leave out XLA. Without /proc, only the guesses count.
func resident() float64 {
	var size, pages float64
	content, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(content), &size, &pages)
	return pages * float64(os.Getpagesize())
}
