package manager

import (
	"context"
	"crypto/rand"

	"github.com/quern-tui/quern/engine"
)

// A Local is a [Manager] that runs its command's jobs in this process.
type Local struct {
	*Jobs
	session *session
}

// RunHere makes jobs part of a Local, which must be closed before jobs is.
func RunHere(jobs *Jobs, command Command) (*Local, error) {
	jobs.tag = rand.Text()[:10]
	r := newRunner(jobs, nil)
	s, err := r.open(command, jobs.tag, jobs.Notice)
	if err != nil {
		r.close()
		return nil, err
	}
	jobs.backend = s
	return &Local{Jobs: jobs, session: s}, nil
}

// Subscribe follows the command's own jobs, as [engine.Engine.Subscribe] does.
// Unlike a Watch it can be lossless, and costs no look at the store.
func (l *Local) Subscribe(delivery engine.Delivery) *engine.Subscription {
	return l.session.engine.Subscribe(delivery)
}

// Wait blocks until none of its jobs is alive and their hooks have run, or ctx ends.
func (l *Local) Wait(ctx context.Context) error { return l.session.wait(ctx) }

// Suspend is [engine.Engine.Suspend].
func (l *Local) Suspend() (resume func()) { return l.session.engine.Suspend() }

// Kill hurries the programs and hooks that Close is waiting for.
func (l *Local) Kill() {
	l.session.engine.Do(engine.Cancel, l.OwnIDs()...)
	l.session.hooks.kill()
}

// Close stops and saves its jobs, and waits for their hooks. It may be called again.
func (l *Local) Close() {
	l.session.closeOnce.Do(func() {
		l.Finish()
		l.session.close()
		l.session.release(1)
	})
}
