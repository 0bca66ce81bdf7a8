package viz

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"golang.org/x/term"

	"github.com/gauntlet/gauntlet/progress"
)

// Context returns a context for long work. It shows progress and the time remaining, and is cancelled
// by Ctrl-C or by interrupting the kernel. A second interrupt ends the program at once.
func Context() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	b := &board{interval: 10 * time.Second, draw: drawInLog}
	if gonbui.IsNotebook {
		b = &board{interval: 500 * time.Millisecond, draw: drawInNotebook(gonbui.UniqueId())}
	} else if term.IsTerminal(int(os.Stderr.Fd())) {
		b = &board{interval: 200 * time.Millisecond, draw: drawInTerminal}
	}
	return progress.With(ctx, b)
}

func drawInLog(line string) {
	if line != "" {
		fmt.Fprintln(os.Stderr, line)
	}
}

func drawInTerminal(line string) {
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 && len([]rune(line)) >= width {
		line = string([]rune(line)[:width-1])
	}
	fmt.Fprint(os.Stderr, "\r\033[K", line)
}

func drawInNotebook(id string) func(string) {
	return func(line string) {
		if line != "" {
			line = "<pre>" + html.EscapeString(line) + "</pre>"
		}
		gonbui.UpdateHTML(id, line)
	}
}

// A board shows the running jobs on one line, which it clears when the last has finished.
type board struct {
	interval time.Duration
	draw     func(line string)

	mutex   sync.Mutex
	jobs    []*job
	ticking bool
	drawn   bool
}

type job struct {
	board *board
	label string
	total int64
	done  atomic.Int64
	// since and doneBefore are the first reading. What was done by then is mostly stored work, which says nothing of the pace.
	since      time.Time
	doneBefore int64
}

func (b *board) Start(label string, total int64) progress.Job {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	j := &job{board: b, label: printable(label), total: total}
	b.jobs = append(b.jobs, j)
	if !b.ticking {
		b.ticking = true
		time.AfterFunc(b.interval, b.tick)
	}
	return j
}

func (b *board) tick() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.ticking = len(b.jobs) > 0; !b.ticking {
		return
	}
	var parts []string
	for _, j := range b.jobs[:min(3, len(b.jobs))] {
		parts = append(parts, j.status(time.Now()))
	}
	b.draw(strings.Join(parts, "  |  "))
	b.drawn = true
	time.AfterFunc(b.interval, b.tick)
}

func (j *job) Advance(units int64) { j.done.Add(units) }

func (j *job) Finish() {
	b := j.board
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.jobs = slices.DeleteFunc(b.jobs, func(other *job) bool { return other == j }); len(b.jobs) == 0 && b.drawn {
		b.draw("")
		b.drawn = false
	}
}

func (j *job) status(now time.Time) string {
	const cells = 12
	if j.total <= 0 {
		return j.label + " …"
	}
	done := min(j.done.Load(), j.total)
	filled := int(cells * done / j.total)
	text := fmt.Sprintf("%s %s%s %d%%", j.label, strings.Repeat("█", filled), strings.Repeat("░", cells-filled), 100*done/j.total)
	if j.since.IsZero() || done == j.doneBefore {
		j.since, j.doneBefore = now, done
		return text
	}
	left := now.Sub(j.since).Seconds() * float64(j.total-done) / float64(done-j.doneBefore)
	return fmt.Sprintf("%s, %v left", text, time.Duration(left+1)*time.Second)
}
