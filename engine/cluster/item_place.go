package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/stats"
)

// A place is room for one item on a worker, as the coordinator sees it.
type place struct {
	dispatcher         *itemDispatcher
	name, host, ticket string

	// decided is closed once the place has an item or is released. The fields
	// that follow it do not change from then on.
	decided     chan struct{}
	decide      sync.Once
	description []byte
	keepOutput  bool
	stopping    context.Context

	paused, killed atomic.Bool

	// receiving is held while a request's events are taken in.
	receiving sync.Mutex
	received  int64
	chunks    chan []byte

	mu          sync.Mutex
	silentTicks int // since the last reply
	ended       bool
}

func newPlace(d *itemDispatcher, offer itemRequest) *place {
	return &place{
		dispatcher: d, name: offer.Place, host: offer.Host, ticket: rand.Text(),
		decided: make(chan struct{}), chunks: make(chan []byte, 2),
	}
}

// Host implements [items.RemotePlace].
func (p *place) Host() string { return p.host }

// Task implements [items.RemotePlace].
func (p *place) Task(description []byte) engine.Task { return remoteItem{p, description} }

// Release implements [items.RemotePlace].
func (p *place) Release() {
	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	p.decide.Do(func() { close(p.decided) })
	p.dispatcher.forget(p)
}

// answer replies to a request for a place that is decided.
func (p *place) answer(request itemRequest) itemReply {
	if request.Ticket != p.ticket && request.Ticket != "" {
		return itemReply{}
	}
	p.receiving.Lock()
	defer p.receiving.Unlock()
	if request.Ticket != "" && request.Offset == p.received && len(request.Events) > 0 {
		select {
		case p.chunks <- request.Events:
			p.received += int64(len(request.Events))
		case <-time.After(heartbeatPeriod): // the worker sends them again
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return itemReply{}
	}
	p.silentTicks = 0
	rest := p.description[min(max(request.Described, 0), len(p.description)):]
	return itemReply{
		Ticket: p.ticket, Received: p.received, KeepOutput: p.keepOutput,
		Description: rest[:min(len(rest), p.dispatcher.conn.largestChunk())], DescriptionSize: len(p.description),
		Paused: p.paused.Load(), Stop: p.stopping.Err() != nil, Kill: p.killed.Load(),
	}
}

// countSilence notes that a heartbeat has passed, and reports whether the
// worker has certainly ended the item by now. It counts ticks, not time, so
// that a coordinator that was frozen still takes the results that await it.
func (p *place) countSilence() (lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silentTicks++
	p.ended = p.ended || p.silentTicks > handoverTicks
	return p.ended
}

var errWorkerLost = errors.New("the worker is lost")

// An eventReader reads a place's stream of events until the worker is lost.
type eventReader struct {
	place  *place
	ticks  <-chan time.Time
	unread []byte
}

func (r *eventReader) Read(buffer []byte) (int, error) {
	for len(r.unread) == 0 {
		select {
		case r.unread = <-r.place.chunks:
		case <-r.ticks:
			if r.place.countSilence() {
				return 0, errWorkerLost
			}
		}
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// A remoteItem is the task that stands for an item on a worker. Even when it is
// told to stop, it returns only once the item has ended there.
type remoteItem struct {
	*place
	encoded []byte
}

func (remoteItem) Needs(engine.Limits) engine.Needs {
	return engine.Needs{External: true, Output: engine.OutputUnrepeatable, OutputOptional: true}
}

func (r remoteItem) Run(w *engine.Worker) error {
	w.OnSignal(r.passSignal)
	defer w.OnSignal(nil)
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	r.decide.Do(func() {
		r.description, r.keepOutput, r.stopping = r.encoded, w.HasOutput(), ctx
		close(r.decided)
	})
	ticker := time.NewTicker(heartbeatPeriod)
	defer ticker.Stop()

	var writeErr error
	for events := gob.NewDecoder(&eventReader{place: r.place, ticks: ticker.C}); ; {
		var event itemEvent
		switch err := events.Decode(&event); {
		case errors.Is(err, errWorkerLost):
			return notRunError("its worker on " + r.host + " was lost")
		case err != nil:
			return fmt.Errorf("reading its results from %s: %w", r.host, err)
		case event.End != nil:
			return cmp.Or(writeErr, event.End.err(r.host))
		case event.Status != nil:
			event.Status.apply(w)
		case event.Log != nil:
			w.Log(strings.Split(strings.TrimSuffix(string(event.Log), "\n"), "\n")...)
		case writeErr == nil:
			if _, writeErr = w.Write(event.Output); writeErr != nil {
				stop()
			}
		}
	}
}

func (p *place) passSignal(signal engine.Signal) {
	if signal == engine.SignalKill {
		p.killed.Store(true)
	} else {
		p.paused.Store(signal == engine.SignalPause)
	}
}

func (s *itemStatus) apply(w *engine.Worker) {
	if s.HasProgress {
		w.Progress(s.Progress)
	} else {
		w.ClearProgress()
	}
	w.Report(engine.Report{Summary: s.Summary, Values: s.Values, Usage: stats.Usage{CPUTime: s.CPUTime, PeakMemory: s.PeakMemory}})
}

func (e *itemEnd) err(host string) error {
	switch {
	case e.NotRun:
		return notRunError("its worker on " + host + " " + e.Reason)
	case e.Exited:
		return exitError{e.Reason, e.ExitCode}
	case e.Failed:
		return errors.New(e.Reason)
	}
	return nil
}

// A notRunError is [items.ErrNotRun] with a reason.
type notRunError string

func (e notRunError) Error() string { return string(e) }
func (notRunError) Unwrap() error   { return items.ErrNotRun }

type exitError struct {
	reason string
	code   int
}

func (e exitError) Error() string { return e.reason }
func (e exitError) ExitCode() int { return e.code }
