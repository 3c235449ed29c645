package manager

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

const (
	// changeDelay lets one scan cover a burst of changes.
	changeDelay = 50 * time.Millisecond
	// pollPeriod is the longest time between scans while a job's process cannot be
	// reached, or the store cannot be watched.
	pollPeriod = 2 * time.Second
	// remotePeriod is the same for a store that other machines use, whose changes raise no event here.
	remotePeriod = 10 * time.Second
	// scanSpacing is the time between scans that are not urgent, as a multiple of what the last one took.
	scanSpacing = 50
)

// A scanner decides when a tracker reads the store. With nothing changing, it sleeps.
type scanner struct {
	*tracker
	watcher   *fsnotify.Watcher // nil if the system has none to give
	changes   <-chan fsnotify.Event
	overflows <-chan error

	timer        *time.Timer
	due          time.Time // zero if no scan is wanted
	scanning     bool
	earliestScan time.Time // for one that is not urgent; see scanSpacing
	pollDelay    time.Duration
}

type scanResult struct {
	scanNumber int
	jobs       []*store.Job
	missing    []engine.ID
	holders    []*store.Holder // to be followed
	err        error
	took       time.Duration
	watched    bool
	shared     bool // other machines use the store
}

func (t *tracker) startScanner() *scanner {
	s := &scanner{tracker: t, timer: time.NewTimer(0), pollDelay: changeDelay}
	if t.whileAlive { // it needs no watcher, and closing one takes Linux some 10 ms
		return s
	}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		s.watcher, s.changes, s.overflows = watcher, watcher.Events, watcher.Errors
	}
	return s
}

func (s *scanner) close() {
	s.timer.Stop()
	if s.watcher != nil {
		s.watcher.Close()
	}
}

// request has a scan begin within delay. With any delay it is not urgent, and may be put off until earliestScan.
func (s *scanner) request(delay time.Duration) {
	at := time.Now().Add(delay)
	if delay > 0 && s.earliestScan.After(at) {
		at = s.earliestScan
	}
	if s.due.IsZero() || at.Before(s.due) {
		s.due = at
	}
	if !s.scanning {
		s.timer.Reset(time.Until(s.due))
	}
}

// requestNext is request for a scan that must not be put off.
func (s *scanner) requestNext(delay time.Duration) {
	s.earliestScan = time.Time{}
	s.request(delay)
}

// requestSoon is request with a delay that grows while it is repeated.
func (s *scanner) requestSoon() {
	s.request(s.pollDelay)
	s.pollDelay = min(2*s.pollDelay, pollPeriod)
}

func (s *scanner) startScan() {
	s.scanNumber++
	s.due, s.scanning = time.Time{}, true
	scanNumber := s.scanNumber
	var shown []engine.ID
	for id, e := range s.entries {
		if e.shown && e.link == nil && (!s.whileAlive || e.status.State.Alive()) {
			shown = append(shown, id)
		}
	}
	s.goroutines.Go(func() {
		began := time.Now()
		result := s.scan(shown, scanNumber == 1)
		result.scanNumber, result.took = scanNumber, time.Since(began)
		select {
		case s.scans <- result:
		case <-s.ctx.Done():
		}
	})
}

func (s *scanner) finished(result scanResult, polling bool) {
	s.scanning, s.earliestScan = false, time.Now().Add(min(scanSpacing*result.took, time.Minute))
	switch {
	case polling || !result.watched && !s.whileAlive:
		s.requestSoon()
	case result.shared:
		s.request(remotePeriod)
	default:
		s.pollDelay = changeDelay
	}
	if !s.due.IsZero() {
		s.timer.Reset(time.Until(s.due))
	}
}

// scan reads the selected jobs, and those that are shown. It runs off the tracker's goroutine.
func (s *scanner) scan(shown []engine.ID, first bool) (result scanResult) {
	st := s.jobs.store
	if st == nil {
		return scanResult{watched: true}
	}
	if s.watcher != nil {
		for i, dir := range st.Watched() { // watching the root is enough to see the others appear
			result.watched = s.watcher.Add(dir) == nil && i == 0 || result.watched
		}
	}
	result.shared = st.SharedWithOtherMachines()

	holders := map[string]*store.Holder{}
	if s.scope != Own {
		for _, h := range st.Holders() {
			holders[h.Socket] = h
		}
	}
	switch s.scope {
	case Unfinished:
		result.jobs, result.err = st.Unfinished("")
	case All:
		result.jobs, result.err = st.All()
	}
	wanted := shown
	switch {
	case s.whileAlive && !first: // the others have ended, or their process tells of them
	case s.ids != nil:
		wanted = s.ids()
	default:
		wanted = append(wanted, s.jobs.OwnIDs()...)
	}
	conserveMemory(len(result.jobs) + len(wanted))
	seen := map[engine.ID]bool{}
	for _, job := range result.jobs {
		seen[job.ID] = true
	}
	read := st.Reader()
	for _, id := range wanted {
		if seen[id] {
			continue
		}
		seen[id] = true
		if job, err := read(id); err == nil {
			result.jobs = append(result.jobs, job)
		} else if errors.Is(err, store.ErrNotFound) {
			result.missing = append(result.missing, id)
		}
	}
	for _, job := range result.jobs {
		if h := job.Holder; h != nil && !h.Remote() && !st.IsSelf(h) {
			holders[h.Socket] = h
		}
	}
	result.holders = slices.Collect(maps.Values(holders))
	return result
}
