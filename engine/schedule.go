package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/quern-tui/quern/engine/internal/budget"
)

// A requester is a job that waits to start or to go on after a pause, or else one of its reservations.
type requester struct {
	job         *job
	reservation *reservation
}

type request = budget.Request[requester]

func (e *Engine) limits() Limits { return Limits{Cores: e.budget.Cores, Memory: e.budget.Memory} }

// coresInUse is what the job has set aside now. A paused job's cores are free for others.
func (j *job) coresInUse() budget.Cores {
	switch a := j.attempt; {
	case j.state != Running || !j.computing():
		return 0
	case a.lent == 0:
		return a.held.Cores
	case a.lent >= a.reservations:
		return 0
	default: // each part that waits for other jobs lends its share
		return a.held.Cores * budget.Cores(a.reservations-a.lent) / budget.Cores(a.reservations)
	}
}

// updateRequests keeps the job, and each of its reservations, in the scheduler's
// queues for just as long as it waits for nothing else.
func (e *Engine) updateRequests(j *job) {
	if e.updateWaiting(j) {
		if j.request == nil {
			j.request = j.newRequest()
			e.setReason(j, j.request.LikelyReason()) // nobody sees this if it starts in the same turn
		}
		e.budget.Enqueue(j.request, j.priority, j.order)
	} else {
		e.dropRequest(j)
	}
	if j.attempt == nil {
		return
	}
	order := j.order
	if 2*j.attempt.held.Cores >= e.budget.CoresOf(j.group.budget()) {
		order += math.MaxInt / 2 // a job of many parts that has half the cores lets later jobs have the rest
	}
	for _, r := range j.attempt.requests {
		if e.active(j) && !j.stopping() {
			e.budget.Enqueue(r, j.priority, order)
		} else {
			e.budget.Dequeue(r)
		}
	}
}

// updateWaiting reports whether the job waits only for the scheduler. It gives any
// other waiting job its reason, or fails it if it can never start.
func (e *Engine) updateWaiting(j *job) (schedulable bool) {
	switch blocked := j.whyBlocked(); {
	case j.state != Waiting || j.stopping():
	case j.attempt != nil:
		return j.computing() // after a pause; a run that has ended must close first
	case blocked != "":
		j.blocked = true
		e.setState(j, Failed, blocked)
	case !j.notBefore.IsZero() && j.retried > 0:
		e.setReason(j, cmp.Or(j.reason, "to retry"))
	case !j.notBefore.IsZero() && time.Until(j.notBefore) > 24*time.Hour:
		e.setReason(j, "until "+j.notBefore.Local().Format(time.DateTime))
	case !j.notBefore.IsZero():
		e.setReason(j, "until "+j.notBefore.Local().Format(time.TimeOnly))
	case len(j.awaits) > 0 && j.awaits[0].state == Interrupted:
		e.setReason(j, "for "+j.awaits[0].name+", which is interrupted")
	case len(j.awaits) > 0:
		e.setReason(j, "for "+j.awaits[0].name)
	default:
		return !j.released // until the next save has claimed it again
	}
	return false
}

func (j *job) newRequest() *request {
	r := &request{For: requester{job: j}, Group: j.group.budget()}
	if j.computing() { // it was paused, and has kept all but its cores
		r.Cores = j.attempt.held.Cores
		return r
	}
	r.Memory, r.Uses, r.StartsJob = j.needs.Memory, j.spec.Uses, true
	if j.needs.External {
		r.Cores = budget.Cores(j.needs.Cores) * budget.OneCore
	}
	return r
}

func (e *Engine) dropRequest(j *job) {
	e.budget.Dequeue(j.request)
	j.request = nil
}

// schedule starts or continues each job that fits, and grants each reservation that does.
func (e *Engine) schedule(now time.Time) {
	e.reschedule = false
	var decisions []budget.Decision[requester]
	if !e.suspended {
		decisions = e.budget.Grant(e.usage())
	}
	// Starting one job publishes every change so far, so the reasons are put right first.
	for _, d := range decisions {
		switch j := d.For.job; {
		case d.For.reservation != nil:
		case d.WaitsFor != "":
			e.setReason(j, d.WaitsFor)
		default:
			j.request, j.changed = nil, false // it need not be shown as waiting
		}
	}
	for _, d := range decisions {
		switch j := d.For.job; {
		case d.WaitsFor != "":
		case d.For.reservation != nil:
			e.grantReservation(d.Request, d.Granted)
		case j.computing():
			e.setState(j, Running, "")
		default:
			e.launch(j, d.Granted, now)
		}
	}
	used := e.usage()
	used.SharePool(e.pool, e.budget.Cores)
}

func (e *Engine) usage() (used budget.Usage) {
	for _, j := range e.started {
		used.AddJob(j.group.budget(), j.coresInUse(), j.attempt.held, j.state == Running)
	}
	return used
}

func (e *Engine) setReason(j *job, reason string) {
	if j.reason != reason {
		j.reason = reason
		e.markChanged(j)
	}
}
