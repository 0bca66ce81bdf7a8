// Package progress lets long work say how far it is, without knowing who listens.
//
// The listener travels in the context, as cancellation does. viz.Context installs one that draws
// in a terminal or a notebook; without a listener, reporting does nothing.
package progress

import "context"

// A Listener is told of each job as it starts. Listeners and jobs must be safe for concurrent use.
type Listener interface {
	Start(label string, total int64) Job
}

// A Job is a piece of work of known size.
type Job interface {
	// Advance records that more units of the total are finished.
	Advance(units int64)
	// Finish ends the job, complete or not.
	Finish()
}

type listenerKey struct{}

// With returns a context whose jobs are reported to the listener.
func With(ctx context.Context, listener Listener) context.Context {
	return context.WithValue(ctx, listenerKey{}, listener)
}

// Start announces a job to the context's listener.
func Start(ctx context.Context, label string, total int64) Job {
	if listener, ok := ctx.Value(listenerKey{}).(Listener); ok {
		return listener.Start(label, total)
	}
	return silent{}
}

type silent struct{}

func (silent) Advance(int64) {}
func (silent) Finish()       {}
