package manager

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

// An eventSource is one process's events: an [engine.Subscription], or one behind a socket.
type eventSource interface {
	Next(context.Context) ([]engine.Event, error)
	Close()
}

// A selection says which jobs a tracker follows.
type selection struct {
	scope Scope
	// ids, if set, returns jobs to follow beside the scope's. It is asked at each scan.
	ids func() []engine.ID
	// othersOnly leaves out this process's jobs, and sends an event for every other at each scan.
	othersOnly bool
	// whileAlive says that the jobs matter only while a process holds them, so the store need not be watched.
	whileAlive bool
}

// A tracker is a Watch. It reads jobs from the store, and while a process of
// this machine holds one, follows that process's events instead.
//
//	each process ── events ──▶ the tracker's goroutine ──▶ Next
//	the store ── a change ──▶ a scan ──┘
type tracker struct {
	jobs *Jobs
	selection
	ctx          context.Context
	cancel       context.CancelFunc
	goroutines   sync.WaitGroup
	scanRequests chan struct{}
	messages     chan linkMessage
	scans        chan scanResult
	updates      chan Update

	// Only the tracker's goroutine uses these.
	entries    map[engine.ID]*entry
	links      map[string]*link // by socket
	scanNumber int              // counts the scans that have begun
	polling    bool             // the last scan found a job that only another scan could follow
	pending    Update
}

// An entry is what a tracker knows of one job.
type entry struct {
	status        *engine.Status
	link          *link // the process that it is followed through, if any
	lastEventScan int   // scanNumber at its last event
	shown         bool  // the reader has been told of it
}

// A link follows one process.
type link struct {
	socket  string
	primary bool // it is the backend
}

type linkMessage struct {
	link   *link
	events []engine.Event
	opened bool // the subscription has begun, and covers every job that the process still holds
	ended  bool
}

// Watch implements [Manager].
func (j *Jobs) Watch(scope Scope) Watch { return j.track(selection{scope: scope}) }

func (j *Jobs) track(selection selection) *tracker {
	t := &tracker{
		jobs: j, selection: selection, entries: map[engine.ID]*entry{}, links: map[string]*link{},
		scanRequests: make(chan struct{}, 1), messages: make(chan linkMessage), scans: make(chan scanResult), updates: make(chan Update),
	}
	t.ctx, t.cancel = context.WithCancel(j.ctx)
	j.mu.Lock()
	j.watches[t] = true
	j.mu.Unlock()
	t.linkBackend() // now, so that nothing is missed of a job that is submitted next
	t.goroutines.Go(t.run)
	j.goroutines.Go(t.goroutines.Wait)
	return t
}

// Next implements [Watch].
func (t *tracker) Next(ctx context.Context) (Update, error) {
	select {
	case update := <-t.updates:
		return update, nil
	case <-t.ctx.Done():
		return Update{}, engine.ErrClosed
	case <-ctx.Done():
		return Update{}, ctx.Err()
	}
}

// Close implements [Watch].
func (t *tracker) Close() {
	t.cancel()
	t.jobs.mu.Lock()
	delete(t.jobs.watches, t)
	t.jobs.mu.Unlock()
	t.goroutines.Wait()
}

// requestScan never blocks.
func (t *tracker) requestScan() {
	select {
	case t.scanRequests <- struct{}{}:
	default:
	}
}

func (t *tracker) run() {
	scanner := t.startScanner()
	defer scanner.close()
	first := true // the first update waits for the first scan, and is sent even if it is empty
	for ready := false; ; {
		// While an update waits for its reader, the processes keep only their latest progress.
		var updates chan Update
		messages := t.messages
		if ready && (first || len(t.pending.Events)+len(t.pending.Notices) > 0 || t.pending.HistoryChanged) {
			updates, messages = t.updates, nil
		}
		select {
		case updates <- t.pending:
			t.pending, first = Update{}, false
		case message := <-messages:
			t.handleMessage(message, scanner)
		case result := <-t.scans:
			t.polling = t.merge(result)
			scanner.finished(result, t.polling)
			ready = true
		case <-t.scanRequests:
			t.linkBackend()
			scanner.request(0)
		case <-scanner.changes:
			scanner.request(changeDelay)
		case <-scanner.overflows:
			scanner.request(changeDelay)
		case <-scanner.timer.C:
			scanner.startScan()
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *tracker) linkBackend() {
	if t.jobs.backend == nil || t.othersOnly || slices.ContainsFunc(slices.Collect(maps.Values(t.links)), func(l *link) bool { return l.primary }) {
		return
	}
	if source, socket, err := t.jobs.backend.follow(); err != nil {
		return
	} else if l := t.links[socket]; l != nil {
		l.primary = true
		source.Close()
	} else {
		t.relay(&link{socket: socket, primary: true}, func() (eventSource, error) { return source, nil })
	}
}

// relay passes on a process's events until it ends.
func (t *tracker) relay(l *link, open func() (eventSource, error)) {
	t.links[l.socket] = l
	t.goroutines.Go(func() {
		source, err := open()
		if err == nil {
			defer source.Close()
		}
		for message := (linkMessage{link: l, opened: err == nil}); ; message = (linkMessage{link: l}) {
			if err == nil && !message.opened {
				message.events, err = source.Next(t.ctx)
			}
			message.ended = err != nil
			select {
			case t.messages <- message:
			case <-t.ctx.Done():
				return
			}
			if message.ended {
				return
			}
		}
	})
}

func (t *tracker) handleMessage(message linkMessage, scanner *scanner) {
	l := message.link
	if message.opened && t.polling {
		// A job that ended between the scan and now shows only in the store.
		scanner.requestNext(changeDelay)
	}
	if message.ended {
		delete(t.links, l.socket)
		var lost, inQueue bool
		for _, e := range t.entries {
			if e.link == l {
				e.link, lost, inQueue = nil, lost || e.shown, inQueue || e.shown && e.status.Owner.Queue && e.status.State.Alive()
			}
		}
		if inQueue {
			t.pending.Notices = append(t.pending.Notices, "the queue has died, so its jobs are interrupted; start one to continue it")
		}
		if lost {
			scanner.request(0)
		} else {
			scanner.requestSoon()
		}
		return
	}
	for _, event := range message.events {
		t.handleEvent(l, event)
	}
}

func (t *tracker) handleEvent(l *link, event engine.Event) {
	job := event.Job
	own := !t.othersOnly && job.Owner.Command == t.jobs.tag && t.jobs.tag != ""
	e := t.entries[job.ID]
	if event.Type == engine.MilestoneReached || event.Type == engine.Logged {
		if e != nil && e.shown {
			t.pending.Events = append(t.pending.Events, event)
		}
		return
	}
	if job.Saved.IsZero() && !own {
		return // its ID may yet be another job's
	}
	if e == nil {
		e = &entry{}
		t.entries[job.ID] = e
		conserveMemory(len(t.entries))
	}
	e.link, e.lastEventScan = l, t.scanNumber
	t.queueEvent(e, event, own || t.scope != Own)
	if event.Type == engine.Released || event.Type == engine.Removed {
		if e.link = nil; !e.shown || event.Type == engine.Removed {
			delete(t.entries, job.ID)
		}
		t.pending.HistoryChanged = t.pending.HistoryChanged || !e.shown
	}
	if !t.othersOnly && e.shown {
		t.jobs.noteOwner(job.ID, own && event.Type != engine.Released)
	}
}

// queueEvent adds an event to the next update, if the reader knows of its job or wanted is set.
// The reader's first event of a job is always a StateChanged.
func (t *tracker) queueEvent(e *entry, event engine.Event, wanted bool) {
	if wanted && !e.shown && event.Type != engine.Removed {
		e.shown = true
		if event.Type == engine.Released {
			t.pending.Events = append(t.pending.Events, engine.Event{Type: engine.StateChanged, Job: event.Job})
		} else {
			event.Type = engine.StateChanged
		}
	}
	if e.status = event.Job; e.shown {
		t.pending.Events = append(t.pending.Events, event)
	}
}

// merge applies the result of a scan. It reports whether any job has no process to follow, and so must be polled.
func (t *tracker) merge(result scanResult) (polling bool) {
	for _, h := range result.holders {
		if t.links[h.Socket] == nil && h.Socket != "" {
			t.relay(&link{socket: h.Socket}, func() (eventSource, error) { return subscribe(t.ctx, h.Socket) })
		}
	}
	// A process may have told of a job since the scan began.
	superseded := func(e *entry) bool {
		if e != nil && e.link == nil && e.lastEventScan >= result.scanNumber {
			polling = true
		}
		return e != nil && (e.link != nil || e.lastEventScan >= result.scanNumber)
	}
	for _, job := range result.jobs {
		e := t.entries[job.ID]
		switch h := job.Holder; {
		case superseded(e):
			if !e.shown || t.othersOnly {
				t.queueEvent(e, engine.Event{Type: engine.StateChanged, Job: e.status}, true)
			}
			continue
		case h != nil && t.othersOnly && t.jobs.store.IsSelf(h):
			continue
		case h != nil:
			polling = true // unless a link takes over
		}
		if e == nil {
			e = &entry{}
			t.entries[job.ID] = e
		}
		if old := e.status; !e.shown || t.othersOnly || old.State != job.State || old.Owner.PID != job.Owner.PID || old.Priority != job.Priority || !old.Saved.Equal(job.Saved) {
			t.queueEvent(e, engine.Event{Type: engine.StateChanged, Job: &job.Status}, true)
		}
		if !t.othersOnly && job.Holder == nil {
			t.jobs.noteOwner(job.ID, false)
		}
	}
	for _, id := range result.missing {
		e := t.entries[id]
		if superseded(e) {
			continue
		}
		status := &engine.Status{ID: id}
		if e != nil {
			status = e.status
		} else if t.ids == nil {
			continue
		}
		delete(t.entries, id)
		t.pending.Events = append(t.pending.Events, engine.Event{Type: engine.Removed, Job: status})
	}
	if result.err != nil && !errors.Is(result.err, store.ErrNotFound) {
		t.pending.Notices = append(t.pending.Notices, result.err.Error())
	}
	t.pending.HistoryChanged = true
	return polling
}
