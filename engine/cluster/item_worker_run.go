package cluster

import (
	"context"
	"errors"
	"math"
	"reflect"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/resource"
)

// A hostedItem is one item on a worker, from the offer of its place until the
// coordinator has its last event.
type hostedItem struct {
	job         *hostedJob
	w           *engine.Worker // the job's
	reservation resource.Reservation
	lease       lease
	outbox      *outbox

	// fetch sets these.
	place       string
	reply       itemReply // the last
	description []byte

	// prepare sets these.
	slot     int
	subtask  *engine.Subtask // nil if the item is not run
	declined error

	status itemStatus // the last that was sent
}

func newHostedItem(job *hostedJob, w *engine.Worker, reservation resource.Reservation) *hostedItem {
	return &hostedItem{job: job, w: w, reservation: reservation, lease: lease{watchdog: job.watchdog}, outbox: newOutbox()}
}

// fetch offers the place, and reports whether the coordinator has described an item for it.
func (h *hostedItem) fetch(offering context.Context) bool {
	request := h.job.offer()
	h.place = request.Place
	for answered := time.Now(); time.Since(answered) < leaseTime(); {
		// An offer is not cancelled: an item in its reply would be held up for a whole lease.
		sent := time.Now()
		reply, err := h.job.request(context.Background(), request)
		if err != nil {
			if !sleep(offering, heartbeatPeriod) {
				return false
			}
			continue
		}
		if reply.Ticket == "" {
			return false
		}
		answered, h.reply, h.description = sent, reply, append(h.description, reply.Description...)
		if len(h.description) >= reply.DescriptionSize {
			h.lease.renew(sent)
			return true
		}
		request.Ticket, request.Described = reply.Ticket, len(h.description)
	}
	return false
}

// prepare makes the item's task, or returns why this worker cannot run it.
func (h *hostedItem) prepare() (declined error) {
	h.slot = h.job.slots.Take()
	task, err := h.job.receiver.Task(h.description, h.slot, h.lease.watch)
	if err == nil {
		err = h.job.watchdog.check()
	}
	if h.declined = err; err != nil {
		return err
	}
	spec := engine.SubtaskSpec{Task: task, Slots: h.reservation.Slots(), Log: logEvents{h.outbox}}
	if h.reply.KeepOutput {
		spec.Stdout = outputEvents{h.outbox}
	}
	h.subtask = h.w.NewSubtask(spec)
	return nil
}

// run runs a prepared item, and returns when its results are delivered or given up.
func (h *hostedItem) run() {
	ctx, stop := context.WithCancel(h.w.Context())
	defer stop()
	h.applyReply(h.reply, stop)
	var exchanging sync.WaitGroup
	defer exchanging.Wait()
	exchanging.Go(func() {
		h.exchange(stop)
		h.lease.revoke()
		h.outbox.abandon()
	})

	end := &itemEnd{NotRun: true}
	if h.declined != nil {
		end.Reason = "declined it: " + h.declined.Error()
	} else {
		end = h.describeEnd(h.execute(ctx, stop))
	}
	h.job.slots.Free(h.slot)
	h.reservation.Release()
	h.outbox.put(itemEvent{End: end})
}

// execute runs the task while the lease lasts.
func (h *hostedItem) execute(ctx context.Context, stop func()) error {
	if ctx.Err() != nil || h.lease.overdue() > 0 {
		return engine.ErrStopped
	}
	cores := int64(math.Ceil(h.job.demand.Cores))
	h.job.fetched.Add(1)
	h.job.busy.Add(cores)
	defer h.job.busy.Add(-cores)
	defer h.lease.unwatch()

	ended := make(chan error)
	go func() { ended <- h.subtask.Run(ctx) }()
	ticker := time.NewTicker(heartbeatPeriod)
	defer ticker.Stop()
	for {
		select {
		case err := <-ended:
			h.sendStatus()
			return err
		case <-ticker.C:
		}
		if overdue := h.lease.overdue(); overdue > 0 {
			if stop(); overdue >= killDelay() {
				h.subtask.Kill()
			}
		} else if !h.outbox.isFull() {
			h.sendStatus()
		}
	}
}

func (h *hostedItem) sendStatus() {
	report := h.subtask.Report()
	status := itemStatus{Summary: report.Summary, Values: report.Values, CPUTime: report.Usage.CPUTime, PeakMemory: report.Usage.PeakMemory}
	if status.Progress, status.HasProgress = h.subtask.Progress(); !reflect.DeepEqual(status, h.status) {
		h.status = status
		h.outbox.put(itemEvent{Status: &status})
	}
}

func (h *hostedItem) describeEnd(err error) *itemEnd {
	var exit interface{ ExitCode() int }
	switch exited := errors.As(err, &exit); {
	case err == nil:
		return &itemEnd{}
	case h.lease.overdue() > 0: // an exit status may then be the watchdog's doing
		h.job.notice("ended an item, having lost contact with its job")
		return &itemEnd{NotRun: true, Reason: "lost contact"}
	case exited:
		return &itemEnd{Failed: true, Reason: err.Error(), Exited: true, ExitCode: exit.ExitCode()}
	case h.w.Context().Err() != nil:
		return &itemEnd{NotRun: true, Reason: "was stopped"}
	}
	return &itemEnd{Failed: true, Reason: err.Error()}
}

// exchange sends the item's events and obeys the replies, until the coordinator
// has them all, has given the item up, or has long been silent.
func (h *hostedItem) exchange(stop func()) {
	chunkSize := minChunk
	for answered := time.Now(); h.outbox.await(heartbeatPeriod); {
		request := itemRequest{Place: h.place, Ticket: h.reply.Ticket, Described: len(h.description)}
		request.Offset, request.Events = h.outbox.peek(min(chunkSize, h.job.conn.largestChunk()))
		sent := time.Now()
		reply, err := h.job.request(context.Background(), request)
		if err != nil {
			chunkSize = minChunk
		} else if len(request.Events) > chunkSize/2 {
			chunkSize = nextChunkSize(chunkSize, time.Since(sent))
		}
		switch {
		case err == nil && reply.Ticket == "":
			return
		case err == nil:
			answered = sent
			h.lease.renew(sent)
			h.outbox.acknowledge(reply.Received)
			h.applyReply(reply, stop)
		case time.Since(answered) > h.deliveryTimeout():
			return
		default:
			time.Sleep(heartbeatPeriod)
		}
	}
}

// deliveryTimeout outlasts the lease, since a coordinator that was only frozen
// still takes the results of an item that ended in time.
func (h *hostedItem) deliveryTimeout() time.Duration {
	if h.w.Context().Err() != nil {
		return 2 * presencePeriod() // the worker is stopping
	}
	return 6 * leaseTime()
}

func (h *hostedItem) applyReply(reply itemReply, stop func()) {
	if reply.Stop {
		stop()
	}
	if h.subtask == nil {
		return
	}
	if h.subtask.SetPaused(reply.Paused); reply.Kill {
		h.subtask.Kill()
	}
}
