package engine

import (
	"cmp"
	"container/heap"
	"math"
	"math/bits"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine/internal/slots"
	"github.com/quern-tui/quern/engine/resource"
)

// A coreShare is a number of cores, in millionths.
type coreShare int64

const oneCore coreShare = 1e6

// whole rounds up.
func (c coreShare) whole() int { return int((c + oneCore - 1) / oneCore) }

// An allotment is what has been set aside.
type allotment struct {
	cores  coreShare
	memory uint64
	slots  []resource.Slot
}

// A request waits for an allotment: a job's own, to start or to go on after a
// pause, or a reservation's.
type request struct {
	job         *job
	cores       coreShare
	memory      uint64
	uses        []string
	reservation *reservation

	line            *line // nil while it is not in one
	index           int
	priority, order int
}

func (r *request) precedes(other *request) bool {
	return cmp.Or(cmp.Compare(other.priority, r.priority), cmp.Compare(r.order, other.order)) < 0
}

// A line is a heap of requests that are alike, so that if the first must wait
// they all must. A pass of the scheduler looks only at the first of each line.
type line struct {
	key      lineKey
	requests []*request
}

type lineKey struct {
	group        *Group // if that has cores of its own
	uses         string
	memoryBits   int
	cores, start bool
}

func (l *line) Len() int           { return len(l.requests) }
func (l *line) Less(a, b int) bool { return l.requests[a].precedes(l.requests[b]) }

func (l *line) Swap(a, b int) {
	l.requests[a], l.requests[b] = l.requests[b], l.requests[a]
	l.requests[a].index, l.requests[b].index = a, b
}

func (l *line) Push(pushed any) {
	r := pushed.(*request)
	r.line, r.index, l.requests = l, len(l.requests), append(l.requests, r)
}

func (l *line) Pop() any {
	last := len(l.requests) - 1
	r := l.requests[last]
	r.line, l.requests[last], l.requests = nil, nil, l.requests[:last]
	return r
}

// A scheduler is the loop's account of the limits, and of who waits for them.
type scheduler struct {
	limits     Limits
	slots      *slots.Table
	lines      map[lineKey]*line
	maxStarted int

	reschedule   bool // something has changed that no pending job stands for
	awaitsOthers bool // a request waits for a slot that another process has
}

// maxStarted is how many jobs may be started at once, so that each has the files that it needs.
func maxStarted() int {
	const filesForEach, filesForOthers, most = 8, 96, 4096
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	return int(min(max(files.Cur, filesForOthers+filesForEach)-filesForOthers, most*filesForEach) / filesForEach)
}

// enqueue puts r in its place, by priority and then in the order the jobs were added.
func (e *Engine) enqueue(r *request) {
	j := r.job
	priority, order := j.priority, j.order
	// A job of many parts that has half the cores lets later jobs have the rest.
	if r.reservation != nil && 2*j.attempt.held.cores >= e.coresOf(j) {
		order += math.MaxInt / 2
	}
	if r.line != nil && r.priority == priority && r.order == order {
		return
	}
	e.dequeue(r)
	r.priority, r.order = priority, order
	key := lineKey{uses: strings.Join(r.uses, " "), memoryBits: bits.Len64(r.memory), cores: r.cores > 0, start: j.attempt == nil}
	if j.group.Cores > 0 {
		key.group = j.group
	}
	if e.lines[key] == nil {
		e.lines[key] = &line{key: key}
	}
	heap.Push(e.lines[key], r)
}

func (e *Engine) dequeue(r *request) {
	if r == nil || r.line == nil {
		return
	}
	l := r.line
	if heap.Remove(l, r.index); l.Len() == 0 {
		delete(e.lines, l.key)
	}
}

// coresOf is the most that a job can set aside.
func (e *Engine) coresOf(j *job) coreShare {
	return coreShare(cmp.Or(j.group.Cores, e.limits.Cores)) * oneCore
}

// coresInUse is what the job has set aside now. A paused job's cores are free for others.
func (j *job) coresInUse() coreShare {
	if j.state != Running || !j.computing() || j.attempt.lent > 0 && j.needs.Cores > 0 {
		return 0
	}
	return j.attempt.held.cores
}

// updateWaiting fails a waiting job that can never start, queues one that could, and
// tells any other what it waits for.
func (e *Engine) updateWaiting(j *job) {
	queued := false
	switch blocked := j.whyBlocked(false); {
	case j.state != Waiting || j.stopping() || j.attempt != nil && !j.computing():
	case j.computing():
		queued = true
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
		queued = !j.released // until the next save has claimed it again
	}

	switch {
	case !queued:
		e.dequeue(j.request)
		j.request = nil
	case j.request == nil:
		j.request = j.newRequest()
		e.setReason(j, j.request.likelyReason()) // unless schedule starts it, before anybody sees this
		fallthrough
	default:
		e.enqueue(j.request)
	}
	if j.attempt != nil {
		for _, r := range j.attempt.requests {
			if e.active(j) && !j.stopping() {
				e.enqueue(r)
			} else {
				e.dequeue(r)
			}
		}
	}
}

func (j *job) newRequest() *request {
	if j.computing() { // it has kept all but its cores
		return &request{job: j, cores: j.attempt.held.cores}
	}
	r := &request{job: j, memory: j.needs.Memory, uses: j.spec.Uses}
	if j.needs.External {
		r.cores = coreShare(j.needs.Cores) * oneCore
	}
	return r
}

// What a job may wait for.
const (
	forCore   = "for a core"
	forMemory = "for memory"
	forTurn   = "for its turn"
)

// likelyReason is what a job is said to wait for until it is first in its line.
func (r *request) likelyReason() string {
	switch {
	case len(r.uses) > 0:
		return "for " + r.uses[0]
	case r.cores > 0:
		return forCore
	case r.memory > 0:
		return forMemory
	}
	return forTurn
}

// usage is what is set aside in all, during one pass of the scheduler.
type usage struct {
	cores   coreShare
	memory  uint64
	started int
	// coresAwaited keeps later requests from the cores, or light ones could keep a heavy one waiting for ever.
	coresAwaited bool
}

// schedule grants each request that fits beside what is granted.
func (e *Engine) schedule(now time.Time) {
	e.reschedule, e.awaitsOthers = false, false
	used := e.countUsage()
	var open []*line
	for _, l := range e.lines {
		open = append(open, l)
	}
	type grant struct {
		*request
		allotment
	}
	var grants []grant
	for len(open) > 0 && !e.suspended {
		first := 0
		for i, l := range open {
			if l.requests[0].precedes(open[first].requests[0]) {
				first = i
			}
		}
		l := open[first]
		r := l.requests[0]
		granted, wanting := e.allot(r, &used)
		switch {
		case wanting == "":
			e.dequeue(r)
			grants = append(grants, grant{r, granted})
			r.job.touched = r.job.touched && r.reservation != nil // it need not be shown as waiting
		case r.reservation == nil:
			e.setReason(r.job, wanting)
		}
		if wanting != "" || l.Len() == 0 {
			open = slices.Delete(open, first, first+1)
		}
	}

	for _, g := range grants {
		switch j := g.job; {
		case g.reservation != nil:
			e.grantReservation(g.request, g.allotment)
		case j.computing():
			j.request = nil
			e.setState(j, Running, "")
		default:
			j.request = nil
			e.launch(j, g.allotment, now)
		}
	}
	e.shareCores()
}

func (e *Engine) countUsage() usage {
	for key := range e.lines {
		if key.group != nil {
			key.group.reserved = 0
		}
	}
	for _, j := range e.started {
		j.group.reserved = 0
	}
	used := usage{started: len(e.started)}
	for _, j := range e.started {
		used.cores += j.coresInUse()
		j.group.reserved += j.coresInUse()
		used.memory += j.attempt.held.memory
	}
	return used
}

// allot sets aside what r asks for, or says what it must wait for.
func (e *Engine) allot(r *request, used *usage) (granted allotment, wanting string) {
	j := r.job
	granted = allotment{cores: min(r.cores, e.coresOf(j)), memory: r.memory}
	switch {
	case j.attempt == nil && used.started >= e.maxStarted:
		return granted, forTurn
	case r.memory > e.limits.Memory:
		return granted, "for a higher memory limit"
	case r.memory > 0 && used.memory+r.memory > e.limits.Memory:
		return granted, forMemory
	case r.cores > 0 && j.group.Cores > 0 && j.group.reserved+granted.cores > e.coresOf(j):
		return granted, forCore
	}
	for _, name := range r.uses {
		index, taken, shared := e.slots.Take(name)
		if !taken {
			e.awaitsOthers = e.awaitsOthers || shared
			e.releaseSlots(granted.slots)
			return granted, "for " + name
		}
		granted.slots = append(granted.slots, resource.Slot{Name: name, Index: index})
	}
	if r.cores > 0 && (used.coresAwaited && j.group.Cores <= e.limits.Cores || used.cores+granted.cores > max(e.coresOf(j), coreShare(e.limits.Cores)*oneCore)) {
		used.coresAwaited = true
		e.releaseSlots(granted.slots)
		return granted, forCore
	}
	used.cores, used.memory = used.cores+granted.cores, used.memory+granted.memory
	j.group.reserved += granted.cores
	if j.attempt == nil {
		used.started++
	}
	return granted, ""
}

func (e *Engine) releaseSlots(slots []resource.Slot) {
	for _, slot := range slots {
		e.slots.Release(slot.Name, slot.Index)
	}
}

// shareCores gives the tasks that compute in this process what programs leave, and never less than one core.
func (e *Engine) shareCores() {
	cores, reserved := e.limits.Cores, coreShare(0)
	for _, j := range e.started {
		reserved += j.coresInUse()
		if g := j.group; g.Cores > 0 && j.state == Running {
			cores = max(cores, g.Cores)
			e.pool.ResizeQuota(&g.quota, max(g.Cores-g.reserved.whole(), 1))
		}
	}
	e.pool.Resize(max(cores-reserved.whole(), 1))
}

func (e *Engine) setReason(j *job, reason string) {
	if j.reason != reason {
		j.reason = reason
		e.touch(j)
	}
}
