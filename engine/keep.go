package engine

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/printable"
)

// A scope is the whole task, or one unit of it: the thing that Progress and
// Offer speak of.
type scope struct {
	root     bool
	progress atomic.Uint64 // a float64's bits, plus one; zero until it is known
	inner    atomic.Pointer[checkpoint.UnitState]

	due  time.Time // of the next offer worth taking
	late *offer    // newer than inner, to be written if the task returns unfinished

	holdDue time.Time // of the next copy of Keep's state to hold as late
}

type offer struct {
	version  int
	progress float64
	write    func(io.Writer) error
	// What went with the state; a stopped task may add to both on its way out.
	output output.Mark
	report Report
}

func (w *Worker) newOffer(version int, write func(io.Writer) error) offer {
	progress, _ := w.scope.Fraction()
	return offer{version: version, progress: progress, write: write, output: w.run.out.mark(), report: *w.run.report.Load()}
}

func newScope(inner *checkpoint.UnitState) *scope {
	s := &scope{due: time.Now().Add(savePeriod)}
	if inner != nil {
		s.inner.Store(inner)
		s.setProgress(inner.Progress)
	}
	return s
}

func (s *scope) setProgress(fraction float64) {
	if !math.IsNaN(fraction) {
		s.progress.Store(math.Float64bits(min(max(fraction, 0), 1)) + 1)
	}
}

// Offered is the state that was last written, or nil.
func (s *scope) Offered() *checkpoint.UnitState { return s.inner.Load() }

// Fraction is the progress that was last told.
func (s *scope) Fraction() (fraction float64, known bool) {
	bits := s.progress.Load()
	if bits == 0 {
		return 0, false
	}
	return math.Float64frombits(bits - 1), true
}

// Keep makes a task, or one unit of it, resumable. It loads state from the
// last checkpoint, if that has the same version, and from then on saves it as
// JSON inside w.Yield: every few seconds, and on pause and stop. So state must
// say where to go on from whenever Yield is called. A type that JSON would not
// bring back as it was, such as one with an unexported field, is refused.
func Keep[S any](w *Worker, version int, state *S) error {
	err := bytejson.Check[S]()
	if bytejson.Encode(state, &err); err != nil {
		return fmt.Errorf("keeping the task's state: %w", err)
	}
	if _, err := w.Resume(version, func(from io.Reader) error {
		encoded, err := io.ReadAll(from)
		bytejson.Decode(encoded, state, &err)
		return err
	}); err != nil {
		return err
	}
	w.keep = func() offer {
		// The task may change state on its way out, so it is encoded now.
		encoded, err := bytejson.Marshal(state)
		return w.newOffer(version, func(to io.Writer) error {
			if err != nil {
				return err
			}
			_, err := to.Write(encoded)
			return err
		})
	}
	return nil
}

// offerKept offers the state that Keep was given, if there is any and it is wanted.
func (w *Worker) offerKept() error {
	if w.keep == nil {
		return nil
	}
	if !w.wantsOffer() {
		w.holdKept()
		return nil
	}
	err := w.submit(w.keep())
	if err != nil {
		w.keep = nil
	}
	return err
}

// holdKept copies Keep's state, for a task that may be stopped where that is not whole.
func (w *Worker) holdKept() {
	if start := time.Now(); w.stopsElsewhere && !start.Before(w.scope.holdDue) {
		held := w.keep()
		w.scope.late, w.scope.holdDue = &held, start.Add(55*time.Since(start)) // under 2% of its time
	}
}

// Offer is [Keep] for state that is too large for JSON. Call it, from the
// Worker that Run or Compute was given, wherever the state is whole. It is
// cheap unless a checkpoint is due; then it calls write, without a slot.
//
// Once the job is told to stop, Offer returns [ErrStopped] and calls write
// after Run has returned, so the task must leave the state as it is. Offering
// after some other call has returned ErrStopped is a good way to lose nothing.
func (w *Worker) Offer(version int, write func(io.Writer) error) error {
	if !w.wantsOffer() {
		return nil
	}
	return w.submit(w.newOffer(version, write))
}

func (w *Worker) wantsOffer() bool {
	return w.ctx.Err() != nil || w.run.durable && (w.run.paused.Load() || time.Now().After(w.scope.due))
}

// submit writes an offer now, or after a stop leaves it for when the task has returned.
func (w *Worker) submit(o offer) error {
	r, s := w.run, w.scope
	if start := time.Now(); w.ctx.Err() == nil {
		w.runUnslotted()
		if err := r.accept(s, o, w.ctx.Err); w.ctx.Err() == nil {
			r.noteSaveErr(err)
			r.engine.post(func() { r.engine.saveSoon(r.job) })
		}
		s.due = time.Now().Add(saveInterval(time.Since(start)))
	}
	if w.ctx.Err() != nil {
		s.late = &o
		return ErrStopped
	}
	return nil
}

// accept writes an offer to the job's folder, calling yield between chunks.
func (r *run) accept(s *scope, o offer, yield func() error) error {
	blob, err := r.folder.WriteBlob(func(to io.Writer) error {
		buffered := bufio.NewWriterSize(yieldingWriter{to, yield}, blobChunk)
		if err := o.write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	if err != nil {
		return err
	}
	inner := &checkpoint.UnitState{Version: o.version, Progress: o.progress, Blob: blob}
	s.inner.Store(inner)
	s.late = nil
	if s.root {
		r.snapshotMu.Lock()
		defer r.snapshotMu.Unlock()
		r.latest.Store(&snapshot{
			checkpoint: &checkpoint.Checkpoint{Offered: inner, Plan: r.planCheckpoint(), Output: o.output},
			progress:   o.progress,
			report:     o.report,
		})
	}
	return nil
}

// acceptLate writes the offer that s still holds, if any.
func (r *run) acceptLate(s *scope) {
	if s.late == nil {
		return
	}
	// Others have the job's slots by now, and copying beside them would delay
	// the screen. So it takes turns too, but is never kept waiting for long.
	ticket := r.engine.pool.Group(int(r.published.Load().status.ID), MaxPriority, nil).NewTicket()
	defer ticket.Leave()
	timeout, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	guard(func() error {
		return r.accept(s, *s.late, func() error {
			if !ticket.Fresh() {
				ticket.Take(timeout.Done())
			}
			return nil
		})
	}, r.noteSaveErr)
}

// Resume calls read with what was last offered under the same version, and
// reports whether it did. If not, the task or unit must start from its
// beginning. A long read should Yield.
func (w *Worker) Resume(version int, read func(io.Reader) error) (resumed bool, err error) {
	inner := w.scope.inner.Load()
	if inner == nil {
		return false, nil
	}
	if inner.Version == version {
		w.runUnslotted()
		blob, err := w.run.folder.OpenBlob(inner.Blob)
		if err == nil {
			defer blob.Close()
			if err := read(bufio.NewReaderSize(blob, blobChunk)); err != nil {
				return false, fmt.Errorf("reading the checkpoint: %w", err)
			}
			return true, nil
		}
		w.Log("starting this part again: " + printable.Text(err.Error()))
	}
	w.scope.inner.Store(nil)
	w.scope.setProgress(0)
	if w.scope.root {
		w.run.forgetCheckpoint()
		return false, w.run.out.restart(w)
	}
	return false, nil
}

const blobChunk = 256 << 10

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
