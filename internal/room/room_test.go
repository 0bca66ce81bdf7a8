package room

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestWorkEntersOnlyWhileItFits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held, entered atomic.Int64
		r := New(100)
		r.held = func() float64 { return float64(held.Load()) }
		ctx, cancel := context.WithCancel(t.Context())
		var settled, leave [5]func()
		var errs [5]error
		arrive := func(i int, bytes float64) {
			go func() {
				if settled[i], leave[i], errs[i] = r.Enter(ctx, bytes); errs[i] == nil {
					entered.Add(1)
				}
			}()
		}
		want := func(count int64, why string) {
			t.Helper()
			if synctest.Wait(); entered.Load() != count {
				t.Fatalf("%s: %d entered, want %d", why, entered.Load(), count)
			}
		}
		held.Store(10)
		arrive(0, 1000)
		want(1, "work that is alone enters, however large")
		arrive(1, 30)
		want(2, "a guess counts for at most half")
		arrive(2, 30)
		want(2, "10 held and 80 guessed leave no room for 30")
		settled[0]()
		want(3, "a guess stops counting once its work has settled")
		settled[1]()
		settled[2]()
		held.Store(95)
		arrive(3, 10)
		want(3, "what the process holds counts")
		leave[0]()
		leave[1]()
		want(3, "one is still inside")
		leave[2]()
		want(4, "the room is empty")
		arrive(4, 10)
		want(4, "the process still holds too much")
		cancel()
		if synctest.Wait(); !errors.Is(errs[4], context.Canceled) {
			t.Errorf("a cancelled wait gave %v", errs[4])
		}
	})
}

func TestResidentFollowsWhatIsTouched(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	before, block := resident(), make([]byte, 64<<20)
	for i := range block {
		block[i] = 1
	}
	if rise := resident() - before; rise < 32<<20 || rise > 512<<20 {
		t.Errorf("touching 64 MiB added %.0f bytes", rise)
	}
	runtime.KeepAlive(block)
}
