package job

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gauntlet/gauntlet/progress"
	"github.com/gauntlet/gauntlet/viz"
)

// A Time is in seconds: on the wall clock, and of all cores together.
type Time struct{ Wall, CPU float64 }

// An Outcome is what a job cost.
type Outcome struct {
	// Total covers the whole job, and Step is the median epoch or step of its last loop.
	Total, Step Time
	PeakMB      float64
	// CutOff is set if the job ran out of time, and Error if it failed.
	CutOff bool
	Error  string
	// Ended is the time since 1970 at which it ended.
	Ended float64
}

// Spent returns the processor time and the peak resident memory that a process reports.
func Spent(usage *syscall.Rusage) (seconds, peakMB float64) {
	unit := 1024.0
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9, float64(usage.Maxrss) * unit / 1e6
}

func now() (t Time, peakMB float64) {
	var usage syscall.Rusage
	viz.Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	t.CPU, peakMB = Spent(&usage)
	t.Wall = float64(time.Now().UnixNano()) / 1e9
	return t, peakMB
}

func (t Time) since(earlier Time) Time { return Time{t.Wall - earlier.Wall, t.CPU - earlier.CPU} }

// Measure runs a Job given as JSON for at most so many seconds, and prints its Outcome as a line of JSON.
// The process must then exit: peak memory is the process's, and a job that was cut off is still running.
func Measure(text string, limit float64) {
	var j Job
	viz.Must(0, json.Unmarshal([]byte(text), &j))
	var outcome Outcome
	watch, done := &stopwatch{}, make(chan error, 1)
	start, _ := now()
	go func() {
		_, err := j.Run(progress.With(context.Background(), watch))
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			outcome.Error = err.Error()
		}
	case <-time.After(time.Duration(limit * float64(time.Second))):
		outcome.CutOff = true
	}
	end, peak := now()
	outcome.Total, outcome.Step, outcome.PeakMB, outcome.Ended = end.since(start), watch.median(), peak, end.Wall
	fmt.Printf("%s\n", viz.Must(json.Marshal(outcome)))
}

// A stopwatch notes when the latest loop advances.
type stopwatch struct {
	mutex sync.Mutex
	marks []Time
}

func (s *stopwatch) Start(string, int64) progress.Job {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.marks = nil
	return s
}

func (s *stopwatch) Advance(units int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if units > 0 {
		mark, _ := now()
		s.marks = append(s.marks, mark)
	}
}

func (*stopwatch) Finish() {}

// median leaves out the first step, which compiles.
func (s *stopwatch) median() Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var walls, cpus []float64
	for i := 1; i < len(s.marks); i++ {
		step := s.marks[i].since(s.marks[i-1])
		walls, cpus = append(walls, step.Wall), append(cpus, step.CPU)
	}
	return Time{Median(walls), Median(cpus)}
}

// Median returns the middle value, or 0 of none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
