package engine

import (
	"cmp"
	"slices"
	"time"
)

// tickPeriod is how often running jobs are sampled. With none, the loop sleeps.
const tickPeriod = 100 * time.Millisecond

// loopState is the part of an Engine that only the loop may touch.
type loopState struct {
	jobs    []*job // in the order they were added
	byID    map[ID]*job
	added   int    // jobs ever
	alive   int    // jobs in such a state
	started []*job // those that have an attempt

	// A turn looks only at the jobs that ask for it, however many others there are.
	pending []*job
	alarms  alarms
	queue   queue

	touched     []*job
	events      []Event
	nextTick    time.Time
	writes      int
	idleWaiters []chan struct{}
	suspended   bool
	closing     bool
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
		e.ringAlarms(now)
		e.attendPending(now)
		e.publish()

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
			timer.Reset(time.Until(wake))
		}
	}
	close(e.done)
	for _, s := range e.subscribers.all() {
		s.Close()
	}
}

func (e *Engine) active(j *job) bool { return j.State == Running && !e.suspended }

func (e *Engine) tick(now time.Time) {
	if now.Before(e.nextTick) {
		return
	}
	e.nextTick = now.Add(tickPeriod)
	for _, j := range e.started {
		if e.active(j) {
			j.sample(now)
			j.attempt.changes.Add(1) // so that Keep looks at the clock
			e.touch(j)
		}
	}
}

// attend has the loop look, later in this turn, at what j is due.
func (e *Engine) attend(j *job) {
	if !j.pending {
		j.pending = true
		e.pending = append(e.pending, j)
	}
}

// attendPending lets every state settle before it saves any.
func (e *Engine) attendPending(now time.Time) {
	for next := 0; next < len(e.pending); { // one job's change may bring in others
		for ; next < len(e.pending); next++ {
			j := e.pending[next]
			j.pending = false
			e.fireTimers(j, now)
			e.triage(j)
		}
		e.schedule(now)
	}
	for _, j := range e.pending {
		e.startWrite(j, now)
		e.setAlarm(j)
	}
	e.pending = slices.Delete(e.pending, 0, len(e.pending))
	if len(e.jobs) > len(e.byID) {
		e.jobs = slices.DeleteFunc(e.jobs, func(j *job) bool { return j.discarded })
	}
}

// nextWake is when the loop next has something to do unasked; zero if never.
func (e *Engine) nextWake() (wake time.Time) {
	if len(e.alarms) > 0 {
		wake = e.alarms[0].alarm
	}
	if slices.ContainsFunc(e.started, e.active) {
		wake = earlier(wake, e.nextTick)
	}
	return wake
}

func (e *Engine) idle() bool { return e.writes == 0 && e.alive == 0 && len(e.started) == 0 }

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
	event, status := Event{Type: Progressed}, j.Status
	if j.shown == nil || j.shown.State != j.State || j.shown.Reason != j.Reason {
		event.Type = StateChanged
	}
	j.shown, event.Job = &status, &status
	e.events = append(e.events, event)
	if a := j.attempt; a != nil {
		a.published.Store(&publication{status: j.shown, at: a.clocked})
	}
}

func (e *Engine) publish() {
	for _, j := range e.touched {
		if j.touched {
			j.touched = false
			e.show(j)
		}
	}
	if len(e.events) > 0 {
		for _, s := range e.subscribers.all() {
			s.publish(e.events)
		}
	}
	clear(e.touched)
	clear(e.events)
	e.touched, e.events = e.touched[:0], e.events[:0]
}

func (e *Engine) inspect(in *Inspection) {
	for _, id := range e.pool.Holders() {
		in.Slots = append(in.Slots, ID(id))
	}
	in.Writes = e.writes
	for _, j := range e.jobs {
		switch j.State {
		case Running:
			in.Running++
			in.Slots = append(in.Slots, slices.Repeat([]ID{j.ID}, j.reservedCores())...)
		case Paused:
			in.Paused++
		case Waiting:
			in.Waiting++
		}
		if j.attempt != nil {
			in.Memory += j.needs.Memory
		}
		e.timers(j, func(kind string, at time.Time) {
			in.Timers = append(in.Timers, Timer{Job: j.ID, Kind: kind, In: max(time.Until(at), 0)})
		})
	}
	slices.Sort(in.Slots)
	slices.SortStableFunc(in.Timers, func(a, b Timer) int { return cmp.Compare(a.In, b.In) })
}
