package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/progress"
)

// With asProgram set, the test binary is the gauntlet command, and the other variables arrange its mishaps.
const (
	asProgram = "GAUNTLET_TEST_PROGRAM"
	// killAt holds a number of steps of progress, and the microseconds after them at which SIGKILL comes.
	killAt = "GAUNTLET_TEST_KILL_AT"
	// killToken names a file. Only the process that removes it is killed, and at once.
	killToken = "GAUNTLET_TEST_KILL_TOKEN"
	fileLimit = "GAUNTLET_TEST_FILE_LIMIT"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	var size uint64
	if _, err := fmt.Sscan(os.Getenv(fileLimit), &size); err == nil {
		kit.Must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size}))
	}
	var fatal, delay int64
	_, _ = fmt.Sscan(os.Getenv(killAt), &fatal, &delay) // Unset, no step is fatal.
	token := os.Getenv(killToken)
	kill := func() { kit.Must(0, syscall.Kill(os.Getpid(), syscall.SIGKILL)) }
	listener := &steps{each: func(count int64) {
		switch {
		case count != fatal:
		case token == "":
			time.AfterFunc(time.Duration(delay)*time.Microsecond, kill)
		case os.Remove(token) == nil:
			kill()
		}
	}}
	code := run(progress.With(context.Background(), listener), os.Args[1:], os.Stdout, os.Stderr)
	if fatal > 0 && token == "" { // The run was over before its moment.
		kill()
	}
	os.Exit(code)
}

// steps counts every report of progress, which makes a clock that the machine's load does not move.
type steps struct {
	count atomic.Int64
	each  func(count int64)
}

func (s *steps) Start(string, int64) progress.Job { return s }
func (s *steps) Advance(int64)                    { s.each(s.count.Add(1)) }
func (s *steps) Finish()                          {}

// process prepares the command as a process of its own.
func process(t *testing.T, setting string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), kit.Must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), asProgram+"=1", setting)
	return cmd
}
