package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
)

// A Coordinator is an [engine.Cluster] made of the workers on a broker.
type Coordinator struct {
	roster
	conn connection
	// run is new for each process, since the broker remembers a message's ID
	// for two minutes, even after the message is gone.
	run string

	closing    context.Context
	beginClose context.CancelFunc
	goroutines sync.WaitGroup

	unitsMu sync.Mutex
	units   map[uint64]*sentUnit
	sent    uint64
}

// A sentUnit is one that Compute is waiting for.
type sentUnit struct {
	heard   func(engine.Heartbeat) (hold bool)
	alive   chan struct{} // has a token if a worker has reported lately
	outcome chan outcome  // takes the first
}

type outcome struct {
	result json.RawMessage
	err    error
}

// Connect returns a coordinator for units of the given kernels, which must be
// closed. notice is called, from any goroutine, with a sentence on each worker
// that cannot be used.
func Connect(ctx context.Context, broker Broker, kernels []engine.Portable, notice func(string)) (*Coordinator, error) {
	c := &Coordinator{
		roster: roster{edition: edition(kernels), notice: notice, members: map[string]*member{}, changed: make(chan struct{})},
		run:    rand.Text(),
		units:  map[uint64]*sentUnit{},
	}
	var err error
	if c.conn, err = broker.connect(ctx, "quern coordinator"); err != nil {
		return nil, err
	}
	_, reportsErr := c.conn.Subscribe(reportSubjects+c.run, c.answer)
	_, presenceErr := c.conn.Subscribe(presenceSubject, func(msg *nats.Msg) {
		if p := (presence{}); json.Unmarshal(msg.Data, &p) == nil && c.hear(p) {
			_ = c.callRoll() // so that it says why, too
		}
	})
	if err := errors.Join(reportsErr, presenceErr, c.callRoll()); err != nil {
		c.conn.Close()
		return nil, broker.explain(err)
	}
	c.closing, c.beginClose = context.WithCancel(context.Background())
	c.goroutines.Go(func() {
		for sleep(c.closing, presencePeriod()) {
			c.recount()
		}
	})
	return c, nil
}

// Close takes this coordinator's units out of the broker. Close the engine first.
func (c *Coordinator) Close() {
	c.beginClose()
	c.goroutines.Wait()
	c.purge(c.subject(">"))
	c.conn.Close()
}

func (c *Coordinator) callRoll() error { return c.conn.Publish(rollCallSubject, []byte(c.edition)) }

func (c *Coordinator) subject(unit string) string {
	return unitSubjects + editionToken(c.edition) + "." + c.run + "." + unit
}

// Compute implements [engine.Cluster].
func (c *Coordinator) Compute(ctx context.Context, call engine.Call, heard func(engine.Heartbeat) (hold bool)) (json.RawMessage, error) {
	unit := &sentUnit{heard: heard, alive: make(chan struct{}, 1), outcome: make(chan outcome, 1)}
	c.unitsMu.Lock()
	c.sent++
	number := c.sent
	c.units[number] = unit
	c.unitsMu.Unlock()
	// From here on a worker's report is answered with drop: a purge alone would not tell it.
	defer func() {
		c.unitsMu.Lock()
		defer c.unitsMu.Unlock()
		delete(c.units, number)
	}()

	data, err := json.Marshal(parcel{Call: call, Run: c.run, Number: number})
	if err != nil {
		return nil, err
	}
	wanted, withdraw := context.WithCancel(c.closing)
	defer withdraw()
	c.goroutines.Go(func() { c.keepQueued(wanted, c.subject(fmt.Sprint(number)), data, unit) })
	select {
	case o := <-unit.outcome:
		return o.result, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// keepQueued sees that a unit is in the queue or with a worker while it is wanted.
func (c *Coordinator) keepQueued(wanted context.Context, subject string, data []byte, unit *sentUnit) {
	for attempt := 0; wanted.Err() == nil; attempt++ {
		wait := patience()
		if err := c.enqueue(subject, data, attempt); errors.Is(err, nats.ErrMaxPayload) {
			unit.end(outcome{err: fmt.Errorf("%w: it is too large to send", engine.ErrDeclined)})
		} else if err != nil {
			wait = 2 * beat
		}
		for silent := false; !silent; {
			select {
			case <-unit.alive:
			case <-time.After(wait):
				silent = true
			case <-wanted.Done():
				silent = true
			}
		}
	}
	if c.closing.Err() == nil { // else Close purges them all at once
		c.purge(subject)
	}
}

// enqueue puts a unit in the queue, unless an earlier attempt is still there.
// It is not cancelled, lest it land after the purge that should remove it.
func (c *Coordinator) enqueue(subject string, data []byte, attempt int) error {
	ctx, cancel := context.WithTimeout(context.Background(), presencePeriod())
	defer cancel()
	if attempt > 0 {
		_, err := c.conn.queue.GetLastMsgForSubject(ctx, subject)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = openQueue(ctx, c.conn.js)
		} else if err == nil {
			return nil
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	_, err := c.conn.js.Publish(ctx, subject, data, jetstream.WithMsgID(fmt.Sprint(subject, "#", attempt)), jetstream.WithRetryAttempts(0))
	return err
}

// purge may fail: workers drop what nobody wants, and the rest expires.
func (c *Coordinator) purge(subject string) {
	ctx, cancel := context.WithTimeout(context.Background(), presencePeriod())
	defer cancel()
	_ = c.conn.queue.Purge(ctx, jetstream.WithPurgeSubject(subject))
}

// answer replies to a worker's report.
func (c *Coordinator) answer(msg *nats.Msg) {
	var r report
	reply := drop
	if json.Unmarshal(msg.Data, &r) == nil {
		c.unitsMu.Lock() // so that heard is never called once Compute has returned
		if unit := c.units[r.Number]; unit != nil {
			reply = unit.judge(r)
		}
		c.unitsMu.Unlock()
	}
	_ = msg.Respond([]byte(reply)) // the worker asks again
}

func (u *sentUnit) judge(r report) verdict {
	select {
	case u.alive <- struct{}{}:
	default:
	}
	held := u.heard(r.Heartbeat)
	switch {
	case r.Result != nil:
		u.end(outcome{result: r.Result})
	case r.Refusal != "":
		u.end(outcome{err: fmt.Errorf("%w by worker %s: %s", engine.ErrDeclined, r.Worker, r.Refusal)})
	case r.Deliveries > maxDeliveries:
		u.end(outcome{err: fmt.Errorf("a unit went to %d workers in turn, and each was lost with it; look at their logs, then resume the job", maxDeliveries)})
	case held:
		return hold
	default:
		return goOn
	}
	return drop
}

func (u *sentUnit) end(o outcome) {
	select {
	case u.outcome <- o:
	default:
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
