package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/remote"
)

// A delivery is one unit on a worker, from the broker's message to the last report.
type delivery struct {
	*worker
	msg     jetstream.Msg
	subject string // where the coordinator listens
	report  report

	answered    time.Time   // when the coordinator last did; zero if it never has
	instruction instruction // its latest
	counted     uint64
}

// handle computes a fetched unit, and frees the core that was taken for it.
func (w *worker) handle(ctx context.Context, msg jetstream.Msg) {
	w.busy.Add(1)
	freeCore := sync.OnceFunc(func() {
		w.busy.Add(-1)
		<-w.cores
	})
	defer freeCore()

	var p unitMessage
	metadata, err := msg.Metadata()
	if err != nil || json.Unmarshal(msg.Data(), &p) != nil || !isToken(p.Run) {
		w.notice("dropped a message that is not a unit")
		_ = msg.Term()
		return
	}
	d := &delivery{
		worker: w, msg: msg, subject: reportSubjects + p.Run,
		report: report{Number: p.Number, Worker: w.identity.Name, Deliveries: metadata.NumDelivered},
	}
	if d.sendReport(ctx) != drop {
		w.fetched.Add(1)
		err := d.compute(ctx, p.Call, freeCore)
		freeCore()
		d.deliver(ctx, err)
	}
	// If these are lost the unit comes again, and is then dropped.
	if ctx.Err() != nil {
		_ = msg.Nak()
	} else {
		_ = msg.Ack()
	}
}

// compute runs the unit as a job of the worker's engine, reporting as it goes.
// It returns nil with no Result if the unit is no longer wanted.
func (d *delivery) compute(ctx context.Context, call remote.Call, freeCore func()) error {
	task, unit, err := d.accept(call)
	if err != nil {
		return err
	}
	events := d.engine.Subscribe(engine.Latest)
	defer events.Close()
	ids, err := d.engine.Add(engine.Spec{Name: call.Kernel, Task: task})
	if err != nil {
		return err
	}
	id := ids[0]
	defer d.engine.Do(engine.Remove, id)

	for applied, next := pause, d.instruction; next != drop && ctx.Err() == nil; applied, next = next, d.sendReport(ctx) {
		if next == pause {
			d.engine.Do(engine.Pause, id)
			freeCore() // for other jobs' units
		} else if applied == pause {
			d.engine.Do(engine.Start, id)
		}
		ended := awaitEnd(ctx, events, id)
		d.report.Heartbeat = unit.Heartbeat()
		d.count.Add(d.report.Count - d.counted)
		d.counted = d.report.Count
		if ended != nil {
			if ended.Err == nil {
				d.report.Result = unit.Result()
			}
			return ended.Err
		}
	}
	return nil
}

// awaitEnd returns the job's status if it ends within a heartbeat.
func awaitEnd(ctx context.Context, events *engine.Subscription, id engine.ID) *engine.Status {
	ctx, cancel := context.WithTimeout(ctx, heartbeatPeriod)
	defer cancel()
	for {
		batch, err := events.Next(ctx)
		if err != nil {
			return nil
		}
		for _, event := range batch {
			if job := event.Job; job.ID == id && (job.State == engine.Done || job.State == engine.Failed) {
				return job
			}
		}
	}
}

// deliver sends the last report, if there is one, until the coordinator has it.
func (d *delivery) deliver(ctx context.Context, failure error) {
	const envelope = 4 << 10
	if int64(len(d.report.Result))+envelope > d.conn.MaxPayload() {
		failure = errors.New("its result is larger than the broker carries")
	}
	if failure != nil {
		d.notice(printable.Text("refused a unit: " + failure.Error()))
		d.report.Result, d.report.Refusal = nil, failure.Error()
	} else if d.report.Result == nil {
		return
	}
	for d.sendReport(ctx) != drop && sleep(ctx, heartbeatPeriod) {
	}
}

// sendReport reports to the coordinator and keeps the unit from being delivered again.
// Work goes on while the broker is away, but not for long without a coordinator.
func (d *delivery) sendReport(ctx context.Context) instruction {
	data, err := json.Marshal(d.report)
	if err != nil {
		return drop
	}
	begun := !d.answered.IsZero()
	if begun {
		_ = d.msg.InProgress() // another follows soon
	}
	ctx, cancel := context.WithTimeout(ctx, 2*presencePeriod())
	defer cancel()
	reply, err := d.conn.RequestWithContext(ctx, d.subject, data)
	switch {
	case err == nil:
		d.answered, d.instruction = time.Now(), instruction(reply.Data)
	case begun && d.conn.Status() != nats.CONNECTED:
		d.answered = time.Now()
	case time.Since(d.answered) > silenceTimeout():
		return drop
	}
	return d.instruction
}
