package engine

import (
	"context"
	"slices"
	"time"

	"github.com/quern-tui/quern/engine/internal/slots"
)

const (
	// tickPeriod is how often running jobs are sampled. With none, the loop sleeps.
	tickPeriod = 100 * time.Millisecond
	// mostEvents are sent at once, so that readers can keep up with a burst.
	mostEvents = 1024
	// longestSleep keeps a time of day true on a machine that was asleep meanwhile.
	longestSleep = time.Minute
)

// loopState is the part of an Engine that only the loop may touch.
type loopState struct {
	jobs    []*job // in the order they were added, with some that are discarded
	byID    map[ID]*job
	byName  map[string]*job // the latest
	writers map[string]*job // by output file
	counts  map[State]int
	added   int    // jobs ever
	started []*job // those that have an attempt

	prerequisites map[ID]*prerequisite // those that are awaited
	outside       map[ID]*prerequisite // those of them that are not among the jobs

	// A turn looks only at the jobs that ask for it, however many others there are.
	pending []*job
	alarms  alarms
	scheduler

	touched       []*job
	events        []Event
	nextTick      time.Time
	writes        int
	backlog       []*job        // those whose write waits for room
	unsaved       map[*job]bool // ended, and stored in an earlier state
	idleWaiters   []chan struct{}
	settleWaiters []*settleWaiter
	suspended     bool
	closing       bool
}

func newLoopState(options Options) loopState {
	return loopState{
		byID: map[ID]*job{}, byName: map[string]*job{}, writers: map[string]*job{}, counts: map[State]int{},
		prerequisites: map[ID]*prerequisite{}, outside: map[ID]*prerequisite{}, unsaved: map[*job]bool{},
		scheduler: scheduler{
			limits: Limits{Cores: options.Cores, Memory: options.Memory}, slots: slots.New(options.SlotDir),
			lines: map[lineKey]*line{}, maxStarted: maxStarted(),
		},
	}
}

// all yields the jobs in the order they were added.
func (e *Engine) all(yield func(*job) bool) {
	for _, j := range e.jobs {
		if !j.discarded && !yield(j) {
			return
		}
	}
}

func (e *Engine) loop() {
	timer := time.NewTimer(0)
	for {
		select {
		case f := <-e.inbox:
			f()
		case <-timer.C:
		}
		for range len(e.inbox) {
			(<-e.inbox)()
		}

		now := time.Now()
		e.tick(now)
		e.fireAlarms(now)
		e.updatePending(now)
		e.publish()
		e.settleWaiters = slices.DeleteFunc(e.settleWaiters, e.answer)

		if e.idle() {
			for _, waiter := range e.idleWaiters {
				close(waiter)
			}
			e.idleWaiters = nil
			if e.closing {
				break
			}
		}
		if wake := e.nextWake(); wake.IsZero() {
			timer.Stop()
		} else {
			timer.Reset(min(time.Until(wake), longestSleep))
		}
	}
	close(e.done)
	for _, s := range e.subscribers.all() {
		s.Close()
	}
}

func (e *Engine) active(j *job) bool { return j.state == Running && j.computing() && !e.suspended }

func (e *Engine) tick(now time.Time) {
	if now.Before(e.nextTick) {
		return
	}
	e.nextTick = now.Add(tickPeriod)
	e.reschedule = e.reschedule || e.awaitsOthers
	for _, j := range e.started {
		if e.active(j) {
			j.sample(now)
			j.attempt.changes.Add(1) // so that Keep looks at the clock
			e.touch(j)
		}
	}
}

// markPending has the loop update j later in this turn: its timers, its state and its save.
func (e *Engine) markPending(j *job) {
	if !j.pending {
		j.pending = true
		e.pending = append(e.pending, j)
	}
}

// updatePending lets every state settle before it saves any.
func (e *Engine) updatePending(now time.Time) {
	for next := 0; next < len(e.pending) || e.reschedule; { // one job's change may bring in others
		for ; next < len(e.pending); next++ {
			j := e.pending[next]
			j.pending = false
			e.fireTimers(j, now)
			e.updateWaiting(j)
		}
		e.schedule(now)
	}
	for _, j := range e.pending {
		e.startWrite(j, now)
		e.setAlarm(j)
	}
	// Each write that ends lets some of the backlog try again, so one must be in flight.
	for e.writes == 0 && len(e.backlog) > 0 {
		j := e.takeBacklogged()
		e.startWrite(j, now)
		e.setAlarm(j)
	}
	e.pending = emptied(e.pending)
	if len(e.jobs) > len(e.byID)+len(e.byID)/8 {
		e.jobs = slices.DeleteFunc(e.jobs, func(j *job) bool { return j.discarded })
	}
}

// emptied keeps a buffer for reuse, unless a burst has made it large.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > 4096 {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// nextWake is when the loop next has something to do unasked; zero if never.
func (e *Engine) nextWake() (wake time.Time) {
	if len(e.alarms) > 0 {
		wake = e.alarms[0].alarm
	}
	if e.awaitsOthers || slices.ContainsFunc(e.started, e.active) {
		wake = earlier(wake, e.nextTick)
	}
	return wake
}

func (e *Engine) idle() bool {
	return e.writes == 0 && len(e.backlog) == 0 && len(e.started) == 0 && e.counts[Waiting]+e.counts[Running]+e.counts[Paused] == 0
}

// A settleWaiter is a call of [Engine.Settle].
type settleWaiter struct {
	ctx     context.Context
	ids     []ID // that have not been seen to settle
	settled chan struct{}
}

// answer reports whether the waiter is finished with.
func (e *Engine) answer(w *settleWaiter) bool {
	for ; len(w.ids) > 0 && w.ctx.Err() == nil; w.ids = w.ids[1:] {
		if j := e.byID[w.ids[0]]; j != nil && !j.settled() {
			return false
		}
	}
	close(w.settled)
	return true
}

func (j *job) settled() bool {
	if a := j.attempt; a != nil {
		return !a.ended && a.stop == nil && !a.pausing && (j.state == Running || !j.inFlight)
	}
	return !j.inFlight && !j.backlogged && j.outcome == nil && !j.removed
}

// touch has j published at the end of the turn.
func (e *Engine) touch(j *job) {
	if !j.touched {
		j.touched = true
		e.touched = append(e.touched, j)
	}
}

// show queues an event with j as it is now.
func (e *Engine) show(j *job) {
	if j.discarded {
		return
	}
	event := Event{Type: Progressed, Job: e.status(j)}
	if j.shownState != j.state || j.shownReason != j.reason {
		event.Type, j.shownState, j.shownReason = StateChanged, j.state, j.reason
	}
	if e.events = append(e.events, event); len(e.events) >= mostEvents {
		e.sendEvents()
	}
	if a := j.attempt; a != nil {
		a.published.Store(&publication{status: event.Job, at: a.clocked})
	}
}

func (e *Engine) publish() {
	for _, j := range e.touched {
		if j.touched {
			j.touched = false
			e.show(j)
		}
	}
	e.sendEvents()
	e.touched = emptied(e.touched)
}

func (e *Engine) sendEvents() {
	if len(e.events) > 0 {
		for _, s := range e.subscribers.all() {
			s.publish(e.events)
		}
	}
	e.events = emptied(e.events)
}
