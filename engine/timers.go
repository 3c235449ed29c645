package engine

import (
	"container/heap"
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
	if !j.due.IsZero() && j.writable() {
		visit("checkpoint", j.due)
	}
}

func (e *Engine) timeoutAt(j *job) (at time.Time, set bool) {
	if !e.active(j) || j.spec.Timeout == 0 || j.stopping() {
		return at, false
	}
	return j.attempt.clocked.Add(j.spec.Timeout - j.attempt.active), true
}

func (e *Engine) fireTimers(j *job, now time.Time) {
	if j.state == Waiting && !now.Before(j.notBefore) {
		j.notBefore = time.Time{}
	}
	if at, set := e.timeoutAt(j); set && !now.Before(at) {
		// The clock may say otherwise, if the process was stopped meanwhile.
		if j.clock(now); j.attempt.active >= j.spec.Timeout {
			e.stop(j, stop{state: Cancelled, reason: "timed out after " + j.spec.Timeout.String(), timeout: true})
		}
	}
}

// setAlarm has the loop update j at its earliest timer.
func (e *Engine) setAlarm(j *job) {
	var alarm time.Time
	e.timers(j, func(_ string, at time.Time) { alarm = earlier(alarm, at) })
	if !j.alarm.IsZero() {
		heap.Remove(&e.alarms, j.alarmIndex)
	}
	if j.alarm = alarm; !alarm.IsZero() {
		heap.Push(&e.alarms, j)
	}
}

func (e *Engine) fireAlarms(now time.Time) {
	for len(e.alarms) > 0 && !now.Before(e.alarms[0].alarm) {
		j := e.alarms[0]
		heap.Pop(&e.alarms)
		j.alarm = time.Time{}
		e.markPending(j)
	}
}

// earlier takes a zero a to mean never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// alarms is a heap of the jobs that have one.
type alarms []*job

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(a, b int) bool { return h[a].alarm.Before(h[b].alarm) }

func (h alarms) Swap(a, b int) {
	h[a], h[b] = h[b], h[a]
	h[a].alarmIndex, h[b].alarmIndex = a, b
}

func (h *alarms) Push(pushed any) {
	j := pushed.(*job)
	j.alarmIndex, *h = len(*h), append(*h, j)
}

func (h *alarms) Pop() any {
	last := len(*h) - 1
	j := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return j
}
