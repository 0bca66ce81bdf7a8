package progress_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/progress"
)

// printer is a listener, and its one job.
type printer struct{ done, total int64 }

func (p *printer) Start(label string, total int64) progress.Job {
	fmt.Println(label)
	p.total = total
	return p
}

func (p *printer) Advance(units int64) { p.done += units }
func (p *printer) Finish()             { fmt.Println(p.done, "of", p.total) }

func Example() {
	ctx := progress.With(context.Background(), &printer{})
	job := progress.Start(ctx, "flipping", 5)
	job.Advance(3)
	job.Finish()
	// Output:
	// flipping
	// 3 of 5
}
