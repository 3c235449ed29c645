package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine/remote"
)

// A sentUnit is one that Compute is waiting for. The coordinator's unitsMu guards it.
type sentUnit struct {
	onHeartbeat func(remote.Heartbeat) (pause bool)
	alive       chan struct{} // has a token if a worker has reported lately
	outcome     chan outcome  // takes the first

	lastReport time.Time            // when it was sent, or last reported on
	holders    map[holder]time.Time // when each last reported
	// handled is set once a worker has sent its last report. That worker takes the unit out of the queue.
	handled atomic.Bool
}

// A holder is one delivery of a unit to a worker.
type holder struct {
	worker   string
	delivery uint64
}

type outcome struct {
	result json.RawMessage
	err    error
}

func newSentUnit(onHeartbeat func(remote.Heartbeat) (pause bool)) *sentUnit {
	return &sentUnit{
		onHeartbeat: onHeartbeat, alive: make(chan struct{}, 1), outcome: make(chan outcome, 1),
		lastReport: time.Now(), holders: map[holder]time.Time{},
	}
}

// Compute implements [remote.Cluster].
func (c *Coordinator) Compute(ctx context.Context, call remote.Call, onHeartbeat func(remote.Heartbeat) (pause bool)) (json.RawMessage, error) {
	unit := newSentUnit(onHeartbeat)
	wanted, withdraw := context.WithCancel(c.closing)
	defer withdraw()
	c.unitsMu.Lock()
	c.sent++
	number := c.sent
	c.units[number] = unit
	c.unitsMu.Unlock()
	// From then on a worker's report is answered with drop.
	defer func() {
		c.unitsMu.Lock()
		defer c.unitsMu.Unlock()
		delete(c.units, number)
	}()

	data, err := json.Marshal(unitMessage{Call: call, Run: c.run, Number: number})
	if err != nil {
		return nil, err
	}
	c.goroutines.Go(func() { c.keepQueued(wanted, c.unitSubject(fmt.Sprint(number)), data, unit) })
	select {
	case o := <-unit.outcome:
		return o.result, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Coordinator) unitSubject(unit string) string {
	return unitSubjects + versionsToken(c.versions) + "." + c.run + "." + unit
}

// keepQueued sends a unit, and sends it again whenever no worker has reported on it for a while.
// Once the unit is no longer wanted, it takes it out of the queue.
func (c *Coordinator) keepQueued(wanted context.Context, subject string, data []byte, unit *sentUnit) {
	for attempt := 0; wanted.Err() == nil; attempt++ {
		wait := silenceTimeout()
		if err := c.enqueue(subject, data, attempt); errors.Is(err, nats.ErrMaxPayload) {
			unit.end(outcome{err: fmt.Errorf("%w: it is too large to send", remote.ErrDeclined)})
		} else if err != nil {
			wait = 2 * heartbeatPeriod
		}
		for silent := false; !silent; {
			select {
			case <-unit.alive:
				wait = silenceTimeout()
			case <-time.After(wait):
				silent = true
			case <-wanted.Done():
				silent = true
			}
		}
	}
	if !unit.handled.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), presencePeriod())
		defer cancel()
		_ = c.conn.queue.remove(ctx, subject) // else a worker drops it, or it expires
	}
}

// enqueue puts a unit in the queue, unless an earlier attempt is still there.
// It cannot be cancelled, or the message might arrive after keepQueued has removed it.
func (c *Coordinator) enqueue(subject string, data []byte, attempt int) error {
	ctx, cancel := context.WithTimeout(context.Background(), presencePeriod())
	defer cancel()
	if attempt > 0 {
		if c.anyStarved() { // the consumer may have passed over it, as after someone's purge
			if err := c.conn.queue.remove(ctx, subject); err != nil {
				return err
			}
		} else if queued, err := c.conn.queue.holds(ctx, subject); queued || err != nil {
			return err
		}
	}
	_, err := c.conn.queue.js.Publish(ctx, subject, data, jetstream.WithMsgID(fmt.Sprint(subject, "#", attempt)), jetstream.WithRetryAttempts(0))
	return err
}

// longestWait is the longest that any unit has now gone without a worker.
func (c *Coordinator) longestWait() (longest time.Duration) {
	c.unitsMu.Lock()
	defer c.unitsMu.Unlock()
	for _, unit := range c.units {
		longest = max(longest, time.Since(unit.lastReport))
	}
	return longest
}

// answer replies to a worker's report.
func (c *Coordinator) answer(msg *nats.Msg) {
	var r report
	reply := drop
	if json.Unmarshal(msg.Data, &r) == nil {
		c.unitsMu.Lock() // so that onHeartbeat is never called once Compute has returned
		if unit := c.units[r.Number]; unit != nil {
			reply = unit.receive(r, time.Now())
		}
		c.unitsMu.Unlock()
	}
	_ = msg.Respond([]byte(reply)) // the worker asks again
}

func (u *sentUnit) receive(r report, now time.Time) instruction {
	select {
	case u.alive <- struct{}{}:
	default:
	}
	u.lastReport, u.holders[holder{r.Worker, r.Deliveries}] = now, now
	paused := u.onHeartbeat(r.Heartbeat)
	switch {
	case r.Result != nil:
		u.end(outcome{result: r.Result})
	case r.Refusal != "":
		u.end(outcome{err: fmt.Errorf("%w by worker %s: %s", remote.ErrDeclined, r.Worker, r.Refusal)})
	case u.lostHolders(now) >= maxLostWorkers:
		u.end(outcome{err: fmt.Errorf("a unit went to %d workers in turn, and each was lost with it; look at their logs, then resume the job", maxLostWorkers)})
	case paused:
		return pause
	default:
		return proceed
	}
	u.handled.Store(true)
	return drop
}

// lostHolders counts those that have fallen silent. The broker's count of
// deliveries would not do: it also grows when the broker loses acknowledgements.
func (u *sentUnit) lostHolders(now time.Time) (lost int) {
	for _, reported := range u.holders {
		if now.Sub(reported) > silenceTimeout()/2 {
			lost++
		}
	}
	return lost
}

func (u *sentUnit) end(o outcome) {
	select {
	case u.outcome <- o:
	default:
	}
}
