package engine

import (
	"time"
)

// timers calls visit with each timer that is pending for j.
func (e *Engine) timers(j *job, visit func(kind string, at time.Time)) {
	if j.state == Waiting && !j.notBefore.IsZero() {
		kind := "delay"
		if j.retried > 0 {
			kind = "retry"
		}
		visit(kind, j.notBefore)
	}
	if at, set := e.timeoutAt(j); set {
		visit("timeout", at)
	}
	if !j.saveDue.IsZero() && j.writable() {
		visit("checkpoint", j.saveDue)
	}
}

func (e *Engine) timeoutAt(j *job) (at time.Time, set bool) {
	if !e.active(j) || j.spec.Timeout == 0 || j.stopping() {
		return at, false
	}
	return j.attempt.clocked.Add(j.spec.Timeout - j.attempt.active), true
}

// fireTimers ends the job's delay or back-off, or stops it for its timeout, if that is due.
func (e *Engine) fireTimers(j *job, now time.Time) {
	if j.state == Waiting && !now.Before(j.notBefore) {
		j.notBefore = time.Time{}
	}
	if at, set := e.timeoutAt(j); set && !now.Before(at) {
		// Time for which the process was stopped does not count, so the job's clock decides.
		if j.clock(now); j.attempt.active >= j.spec.Timeout {
			e.stop(j, ending{state: Cancelled, reason: "timed out after " + j.spec.Timeout.String(), timeout: true})
		}
	}
}

// setAlarm has the loop update j at its earliest timer.
func (e *Engine) setAlarm(j *job) {
	var alarm time.Time
	e.timers(j, func(_ string, at time.Time) { alarm = earlier(alarm, at) })
	e.alarms.Remove(j)
	if j.alarm = alarm; !alarm.IsZero() {
		e.alarms.Push(j)
	}
}

// fireAlarms makes each job pending whose alarm is due.
func (e *Engine) fireAlarms(now time.Time) {
	for len(e.alarms) > 0 && !now.Before(e.alarms[0].alarm) {
		j := e.alarms[0]
		e.alarms.Remove(j)
		j.alarm = time.Time{}
		e.markPending(j)
	}
}

// earlier returns the earlier of two times, where a zero a means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// Before and Place order jobs by their alarms, in a [minheap.Heap].
func (j *job) Before(other *job) bool { return j.alarm.Before(other.alarm) }
func (j *job) Place() *int            { return &j.alarmPlace }
