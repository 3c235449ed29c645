package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
)

// Delivery says what happens to milestones and log lines that a subscriber is
// slow to take. State changes are never dropped, and of progress only the
// latest is kept.
type Delivery int

const (
	// Latest keeps at least each job's latest [Backlog] of them. They do not wake
	// the reader, who gets them with the next status. It never slows a job.
	Latest Delivery = iota
	// Lossless holds a job back, without its cores, until they are taken.
	Lossless
)

// Backlog is how many of a job's milestones and log lines may await a subscriber.
const Backlog = 1000

// ErrClosed is returned once the engine or the subscription is closed.
var ErrClosed = errors.New("the engine is closed")

// A Subscription is a queue of events for one reader.
type Subscription struct {
	delivery Delivery
	from     *subscribers
	ready    chan struct{} // holds a token while there may be something to take

	mu       sync.Mutex
	queue    []Event
	progress map[ID]*Status
	entries  map[ID]int    // how many milestones and log lines are queued
	caughtUp chan struct{} // closed when the queue is next taken
	closed   bool
}

// Next blocks until there are events, and returns all of them in order. Once
// the engine is closed and they are all taken, it returns [ErrClosed].
func (s *Subscription) Next(ctx context.Context) ([]Event, error) {
	for {
		select {
		case <-s.ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if events, err := s.Poll(); len(events) > 0 || err != nil {
			return events, err
		}
	}
}

// Ready receives whenever Poll may have something to return.
func (s *Subscription) Ready() <-chan struct{} { return s.ready }

// Poll is Next that does not wait.
func (s *Subscription) Poll() ([]Event, error) {
	events, closed := s.take()
	if closed {
		if s.signal(); len(events) == 0 {
			return nil, ErrClosed
		}
	}
	return events, nil
}

func (s *Subscription) take() (events []Event, closed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	events, s.queue = s.queue, nil
	for _, job := range slices.SortedFunc(maps.Values(s.progress), func(a, b *Status) int { return cmp.Compare(a.ID, b.ID) }) {
		events = append(events, Event{Type: Progressed, Job: job})
	}
	clear(s.progress)
	clear(s.entries)
	s.unblockJobs()
	return events, s.closed
}

// Close ends the subscription, and lets go of any job that it holds back.
func (s *Subscription) Close() {
	s.from.remove(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.unblockJobs()
	s.signal()
}

func (s *Subscription) unblockJobs() {
	if s.caughtUp != nil {
		close(s.caughtUp)
		s.caughtUp = nil
	}
}

func (s *Subscription) signal() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *Subscription) publish(events []Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, event := range events {
		if event.Type == Progressed {
			s.progress[event.Job.ID] = event.Job
		} else {
			delete(s.progress, event.Job.ID)
			s.queue = append(s.queue, event)
		}
	}
	s.signal()
}

// addEntries queues a milestone or log lines. If the job must now wait, it returns
// the channel to wait on.
func (s *Subscription) addEntries(event Event) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	id := event.Job.ID
	s.queue = append(s.queue, event)
	s.entries[id] += event.entries()
	if s.delivery == Latest {
		if s.entries[id] > 2*Backlog {
			s.dropOldEntries(id)
		}
		return nil
	}
	s.signal()
	if s.entries[id] < Backlog {
		return nil
	}
	if s.caughtUp == nil {
		s.caughtUp = make(chan struct{})
	}
	return s.caughtUp
}

func (s *Subscription) dropOldEntries(id ID) {
	s.queue = slices.DeleteFunc(s.queue, func(old Event) bool {
		if old.Job.ID != id || old.entries() == 0 || s.entries[id]-old.entries() < Backlog {
			return false
		}
		s.entries[id] -= old.entries()
		return true
	})
}

// subscribers is the set of open subscriptions.
type subscribers struct {
	mu   sync.Mutex
	list []*Subscription // replaced, never changed
}

func (ss *subscribers) add(delivery Delivery) *Subscription {
	s := &Subscription{
		delivery: delivery, from: ss, ready: make(chan struct{}, 1),
		progress: map[ID]*Status{}, entries: map[ID]int{},
	}
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.list = append(slices.Clip(ss.list), s)
	return s
}

func (ss *subscribers) remove(s *Subscription) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.list = slices.DeleteFunc(slices.Clone(ss.list), func(other *Subscription) bool { return other == s })
}

func (ss *subscribers) all() []*Subscription {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return ss.list
}

func (ss *subscribers) addEntries(event Event) (behind []<-chan struct{}) {
	for _, s := range ss.all() {
		if caughtUp := s.addEntries(event); caughtUp != nil {
			behind = append(behind, caughtUp)
		}
	}
	return behind
}

func (ss *subscribers) anyLossless() bool {
	return slices.ContainsFunc(ss.all(), func(s *Subscription) bool { return s.delivery == Lossless })
}
