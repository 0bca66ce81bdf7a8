package store_test

import (
	"errors"
	"testing"

	"github.com/gauntlet/gauntlet/internal/store"
)

func TestTheStoreIsOffByARunsSettingOrByTheEnvironment(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	for _, c := range []struct {
		variable        string
		noCache, onDisk bool
	}{{"", false, true}, {"", true, false}, {"1", false, false}} {
		t.Setenv("GAUNTLET_NO_CACHE", c.variable)
		if s, err := store.ForRun(c.noCache); err != nil || (s.Dir != "") != c.onDisk {
			t.Errorf("%+v: %q, %v", c, s.Dir, err)
		}
	}
}

func TestAFailureIsNotRemembered(t *testing.T) {
	s, key, failure := &store.Store{}, store.Key("k").With(1), errors.New("interrupted")
	_, err := store.Memo(s, key, func() (int, error) { return 1, failure })
	if got, _ := store.Memo(s, key, func() (int, error) { return 2, nil }); !errors.Is(err, failure) || got != 2 {
		t.Errorf("got %v, then %d", err, got)
	}
}
