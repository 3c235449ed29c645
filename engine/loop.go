package engine

import (
	"slices"
	"time"

	"github.com/quern-tui/quern/engine/internal/budget"
	"github.com/quern-tui/quern/engine/internal/minheap"
	"github.com/quern-tui/quern/engine/internal/slots"
)

const (
	// tickPeriod is how often running jobs are sampled. With none, the loop sleeps.
	tickPeriod = 100 * time.Millisecond
	// longestSleep makes the loop read the clock again, so that a start at a time of day is not late after the machine has slept.
	longestSleep = time.Minute
)

// loopState is the part of an Engine that only the loop may touch.
type loopState struct {
	jobs    []*job // in the order they were added, with some that are forgotten
	byID    map[ID]*job
	byName  map[string]*job // the latest
	writers map[string]*job // by output file
	counts  map[State]int
	added   int    // how many jobs there have ever been
	started []*job // those that have an attempt

	prerequisites map[ID]*awaitedJob // those that are awaited
	outside       map[ID]*awaitedJob // those of them that are not among the jobs

	// A turn looks only at the jobs that are pending, however many others there are.
	pending []*job
	alarms  minheap.Heap[*job] // those that have a timer

	budget     *budget.Scheduler[requester]
	reschedule bool // the scheduler must run, though no job may be pending

	changed       []*job  // to be published in this turn
	events        []Event // not yet sent
	nextTick      time.Time
	writes        int           // in flight
	backlog       []*job        // those whose write waits until fewer are in flight
	unsaved       map[*job]bool // ended, and stored in an earlier state
	idleWaiters   []chan struct{}
	settleWaiters []*settleWaiter
	suspended     bool
	closing       bool
}

func newLoopState(options Options) loopState {
	return loopState{
		byID: map[ID]*job{}, byName: map[string]*job{}, writers: map[string]*job{}, counts: map[State]int{},
		prerequisites: map[ID]*awaitedJob{}, outside: map[ID]*awaitedJob{}, unsaved: map[*job]bool{},
		budget: budget.NewScheduler[requester](options.Cores, options.Memory, slots.New(options.SlotDir)),
	}
}

// all yields the jobs in the order they were added.
func (e *Engine) all(yield func(*job) bool) {
	for _, j := range e.jobs {
		if !j.forgotten && !yield(j) {
			return
		}
	}
}

// loop takes turns until the engine is closed. A turn handles all that is waiting, and then publishes.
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
		e.answerWaiters()
		if e.closing && e.idle() {
			break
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

// active reports whether the job's clock runs.
func (e *Engine) active(j *job) bool { return j.state == Running && j.computing() && !e.suspended }

// tick samples the running jobs, if it is time to.
func (e *Engine) tick(now time.Time) {
	if now.Before(e.nextTick) {
		return
	}
	e.nextTick = now.Add(tickPeriod)
	e.reschedule = e.reschedule || e.budget.AwaitsOtherProcess
	for _, j := range e.started {
		if e.active(j) {
			j.sample(now)
			j.attempt.notifyWorkers() // so that Keep looks at the clock
			e.markChanged(j)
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

// updatePending brings the pending jobs up to date. It starts their saves last, so that no passing state is stored.
func (e *Engine) updatePending(now time.Time) {
	for next := 0; next < len(e.pending) || e.reschedule; { // one job's change may bring in others
		for ; next < len(e.pending); next++ {
			j := e.pending[next]
			j.pending = false
			e.fireTimers(j, now)
			e.updateRequests(j)
		}
		e.schedule(now)
	}
	for _, j := range e.pending {
		e.startWrite(j, now)
		e.setAlarm(j)
	}
	// Only the end of a write wakes the backlog, so one must be in flight while there is any.
	for e.writes == 0 && len(e.backlog) > 0 {
		j := e.takeBacklogged()
		e.startWrite(j, now)
		e.setAlarm(j)
	}
	e.pending = emptied(e.pending)
	if len(e.jobs) > len(e.byID)+len(e.byID)/8 {
		e.jobs = slices.DeleteFunc(e.jobs, func(j *job) bool { return j.forgotten })
	}
}

// emptied returns a buffer for reuse, unless a burst has made it large.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > 4096 {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// nextWake is when the loop next has a timer or a tick; zero if never.
func (e *Engine) nextWake() (wake time.Time) {
	if len(e.alarms) > 0 {
		wake = e.alarms[0].alarm
	}
	if e.budget.AwaitsOtherProcess || slices.ContainsFunc(e.started, e.active) {
		wake = earlier(wake, e.nextTick)
	}
	return wake
}
