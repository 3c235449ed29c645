package engine

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/guard"
	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/internal/scope"
)

// An offer is state that a task has handed over through Keep or Offer, and that may not be written yet.
type offer struct {
	version  int
	progress float64
	write    func(io.Writer) error
	// The output and the report at that moment. A stopped task may add to both on its way out.
	output output.Mark
	report Report
}

func (w *Worker) newOffer(version int, write func(io.Writer) error) offer {
	progress, _ := w.scope.Progress()
	return offer{version: version, progress: progress, write: write, output: w.run.out.Mark(), report: *w.run.report.Load()}
}

// costRatio is how much longer a worker computes than it last spent on saving. It keeps saving under 2% of its time.
const costRatio = 55

func (w *Worker) wantsOffer() bool {
	return w.ctx.Err() != nil || w.run.durable && (w.run.paused.Load() || time.Now().After(w.scope.OfferDue))
}

// offerKept offers the state that Keep was given, if there is any and it is wanted.
func (w *Worker) offerKept() error {
	if w.keep == nil {
		return nil
	}
	if w.wantsOffer() {
		err := w.submitOffer(w.keep())
		if err != nil {
			w.keep = nil
		}
		return err
	}
	// A task that is stopped inside Wait or Parallel returns without another Yield.
	// It then continues from the latest copy of its state that is made here.
	if start := time.Now(); w.stopsOutsideYield && !start.Before(w.scope.PendingDue) {
		w.deferOffer(w.keep())
		w.scope.PendingDue = start.Add(costRatio * time.Since(start))
	}
	return nil
}

// submitOffer writes o now. After a stop it leaves that for when the task has returned.
func (w *Worker) submitOffer(o offer) error {
	r := w.run
	if start := time.Now(); w.ctx.Err() == nil {
		w.runWithoutCore()
		if err := r.writeOffer(w.scope, o, w.ctx.Err); w.ctx.Err() == nil {
			r.noteSaveErr(err)
			r.engine.post(func() { r.engine.saveSoon(r.job) })
		}
		w.scope.OfferDue = time.Now().Add(max(scope.OfferPeriod, costRatio*time.Since(start)))
	}
	if w.ctx.Err() != nil {
		w.deferOffer(o)
		return ErrStopped
	}
	return nil
}

// deferOffer has o written if the task returns unfinished.
func (w *Worker) deferOffer(o offer) {
	r, s := w.run, w.scope
	s.WritePending = func(yield func() error) error { return r.writeOffer(s, o, yield) }
}

// writeOffer stores o as a blob of the job's, calling yield between chunks.
func (r *run) writeOffer(s *scope.Scope, o offer, yield func() error) error {
	blob, err := r.files.WriteBlob(func(to io.Writer) error {
		buffered := bufio.NewWriterSize(yieldingWriter{to, yield}, blobChunk)
		if err := o.write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	if err != nil {
		return err
	}
	offered := &checkpoint.UnitState{Version: o.version, Progress: o.progress, Blob: blob}
	s.SetOffered(offered)
	s.WritePending = nil
	if s == r.root {
		r.snapshotMu.Lock()
		defer r.snapshotMu.Unlock()
		r.latest.Store(&snapshot{
			checkpoint: &checkpoint.Checkpoint{Offered: offered, Plan: r.planCheckpoint(), Output: o.output},
			progress:   o.progress,
			report:     o.report,
		})
	}
	return nil
}

// writeDeferred writes the offer that s still holds, if any, once the task has returned.
func (r *run) writeDeferred(s *scope.Scope) {
	if s.WritePending == nil {
		return
	}
	// Other jobs have this one's cores by now, and copying beside them would delay
	// the screen. So this takes turns with them, but for no more than a second.
	ticket := r.engine.pool.Group(int(r.job.id), MaxPriority, nil).NewTicket()
	defer ticket.Release()
	timeout, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	guard.Run(func() error {
		return s.WritePending(func() error {
			if !ticket.MayRun() {
				ticket.Acquire(timeout.Done())
			}
			return nil
		})
	}, r.noteSaveErr)
}

const blobChunk = 256 << 10

// A yieldingWriter calls yield before each chunk that it writes.
type yieldingWriter struct {
	to    io.Writer
	yield func() error
}

func (y yieldingWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if err := y.yield(); err != nil {
			return written, err
		}
		var n int
		n, err = y.to.Write(p[written:min(written+blobChunk, len(p))])
		written += n
	}
	return written, err
}
