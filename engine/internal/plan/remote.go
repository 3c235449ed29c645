package plan

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// A RemoteAttempt is a unit being computed on another machine. A local lane that
// has nothing else to do races it, and the first to finish hands in all the
// pieces, so each is folded once whatever the cluster repeats or loses.
type RemoteAttempt struct {
	ctx    context.Context
	finish context.CancelFunc
	done   float64 // the weight that the other machine has got through
}

// Context ends when the unit is computed, here or there.
func (a *RemoteAttempt) Context() context.Context { return a.ctx }

// TakeRemote returns a unit to send away, if fewer than capacity are. Its
// attempt's context comes from ctx, and Returned must follow.
func (q *Queue[U, R, C]) TakeRemote(ctx context.Context, capacity int) (*Claim[U, R, C], <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.away >= capacity {
		return nil, q.nextChange()
	}
	// State from inside a unit stays here, and is worth more than a fresh start.
	u := q.vacant(func(u *unit[U, R, C]) bool { return !u.declined && u.scope.Offered() == nil })
	if u == nil {
		return nil, q.nextChange()
	}
	u.remote = &RemoteAttempt{}
	u.remote.ctx, u.remote.finish = context.WithCancel(ctx)
	q.away++
	return u.claim(), nil
}

// Advance notes how much of a remote unit's weight is done.
func (q *Queue[U, R, C]) Advance(c *Claim[U, R, C], done float64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c.Remote.done = min(max(c.Remote.done, done), c.Weight)
}

// Returned notes that the cluster no longer has a unit. One that it declined is left to the local lanes.
func (q *Queue[U, R, C]) Returned(c *Claim[U, R, C], declined bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.away--
	c.unit.declined, c.Remote.done = declined, 0
	if declined && !c.unit.taken {
		c.unit.remote = nil
		c.Remote.finish()
	}
	q.wake()
}

// slowestRemote is the remote unit that no lane is racing and that has the most
// left to do, or the first such unit while there are more to issue. It needs mu.
func (q *Queue[U, R, C]) slowestRemote() (slowest *unit[U, R, C]) {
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

// DecodeUnit reads a unit that comes from outside this process. It refuses one
// with unknown fields, or that check refuses; check may be nil.
func DecodeUnit[U any](encoded json.RawMessage, check func(U) error) (unit U, err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(new(U))
	if bytejson.Decode(encoded, &unit, &err); err == nil && check != nil {
		err = check(unit)
	}
	return unit, err
}
