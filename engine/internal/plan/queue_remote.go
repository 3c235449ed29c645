package plan

import (
	"context"
)

// A remoteAttempt is a unit being computed on another machine. A local lane that
// has nothing else to do races it, and the first to finish hands in all the
// pieces, so each is folded once whatever the cluster repeats or loses.
type remoteAttempt struct {
	ctx    context.Context // ends when the unit is computed, here or there
	cancel context.CancelFunc
	done   float64 // the weight that the other machine has got through
}

// takeRemote returns a unit to send, if fewer than capacity have been sent. Its
// attempt's context comes from ctx, and returned must follow.
func (q *queue[U, R]) takeRemote(ctx context.Context, capacity int) (*claim[U, R], <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sent >= capacity {
		return nil, q.nextChange()
	}
	// Offered state cannot be sent, so a unit that has some is continued here.
	u := q.firstFree(func(u *unit[U, R]) bool { return !u.declined && u.scope.Offered() == nil })
	if u == nil {
		return nil, q.nextChange()
	}
	u.remote = &remoteAttempt{}
	u.remote.ctx, u.remote.cancel = context.WithCancel(ctx)
	q.sent++
	return u.claim(), nil
}

// advance notes how much of a remote unit's weight is done.
func (q *queue[U, R]) advance(c *claim[U, R], done float64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.remote.done = min(max(c.remote.done, done), c.weight)
}

// returned notes that the cluster no longer has a unit. One that it declined is left to the local lanes.
func (q *queue[U, R]) returned(c *claim[U, R], declined bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sent--
	c.unit.declined, c.remote.done = declined, 0
	if declined && !c.unit.taken {
		c.unit.remote = nil
		c.remote.cancel()
	}
	q.wake()
}

// slowestRemote is the remote unit that no lane is racing and that has the most
// left to do, or the first such unit while there are more to issue. It needs mu.
func (q *queue[U, R]) slowestRemote() (slowest *unit[U, R]) {
	for _, u := range q.open {
		if u.remote != nil && !u.taken && !u.computed &&
			(slowest == nil || u.weight-u.remote.done > slowest.weight-slowest.remote.done) {
			if slowest = u; !q.exhausted {
				break
			}
		}
	}
	return slowest
}
