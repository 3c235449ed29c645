package budget

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"syscall"

	"github.com/quern-tui/quern/engine/internal/minheap"
	"github.com/quern-tui/quern/engine/internal/slots"
	"github.com/quern-tui/quern/engine/resource"
)

// What a request may wait for, as it reads after the word "waiting".
const (
	forCore   = "for a core"
	forMemory = "for memory"
	forTurn   = "for its turn"
)

// A Request waits for an allotment. For is the caller's note of who asked.
type Request[T any] struct {
	For    T
	Group  Group
	Cores  Cores
	Memory uint64
	Uses   []string
	// StartsJob is set if granting the request adds to the started jobs, and
	// StartsPart if it is for a part of one that opens as many files as a job does.
	StartsJob, StartsPart bool

	queue           *queue[T] // nil while it is in none
	place           int
	priority, order int
}

// Before and Place implement [minheap.Item].
func (r *Request[T]) Before(other *Request[T]) bool {
	return cmp.Or(cmp.Compare(other.priority, r.priority), cmp.Compare(r.order, other.order)) < 0
}
func (r *Request[T]) Place() *int { return &r.place }

// LikelyReason is what the request is said to wait for until [Scheduler.Grant] has looked at it.
func (r *Request[T]) LikelyReason() string {
	switch {
	case len(r.Uses) > 0:
		return "for " + r.Uses[0]
	case r.Cores > 0:
		return forCore
	case r.Memory > 0:
		return forMemory
	}
	return forTurn
}

// A queue holds requests that are alike, so that if the first must wait they all do.
// Grant therefore looks only at the first of each queue, however many requests wait.
type queue[T any] struct {
	key      queueKey
	requests minheap.Heap[*Request[T]]
}

type queueKey struct {
	group                             Group
	uses                              string
	memoryBits                        int
	needsCores, startsJob, startsPart bool
}

// A Scheduler holds the limits and the requests that wait for them.
type Scheduler[T any] struct {
	Cores  int
	Memory uint64
	Slots  *slots.Table
	// AwaitsOtherProcess is set by Grant if a request waits for a slot that another
	// process has. No event will tell when that is free, so the caller must poll.
	AwaitsOtherProcess bool

	queues  map[queueKey]*queue[T]
	maxJobs int
}

// NewScheduler returns a scheduler with no requests.
func NewScheduler[T any](cores int, memory uint64, named *slots.Table) *Scheduler[T] {
	return &Scheduler[T]{Cores: cores, Memory: memory, Slots: named, queues: map[queueKey]*queue[T]{}, maxJobs: maxJobs()}
}

// maxJobs is how many jobs may be started at once, so that each can open the files that it needs.
func maxJobs() int {
	const filesForEach, filesForOthers, most = 8, 96, 4096
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	return int(min(max(files.Cur, filesForOthers+filesForEach)-filesForOthers, most*filesForEach) / filesForEach)
}

// CoresOf is the most that a job of the group can set aside.
func (s *Scheduler[T]) CoresOf(group Group) Cores {
	return Cores(cmp.Or(group.Cores, s.Cores)) * OneCore
}

// Enqueue adds r, or moves it. A higher priority goes first, and then a lower order.
func (s *Scheduler[T]) Enqueue(r *Request[T], priority, order int) {
	if r.queue != nil && r.priority == priority && r.order == order {
		return
	}
	s.Dequeue(r)
	key := queueKey{group: r.Group, uses: strings.Join(r.Uses, " "), memoryBits: bits.Len64(r.Memory), needsCores: r.Cores > 0, startsJob: r.StartsJob, startsPart: r.StartsPart}
	if s.queues[key] == nil {
		s.queues[key] = &queue[T]{key: key}
	}
	r.queue, r.priority, r.order = s.queues[key], priority, order
	r.queue.requests.Push(r)
}

// Dequeue takes r out, unless it is nil or is not waiting.
func (s *Scheduler[T]) Dequeue(r *Request[T]) {
	if r == nil || r.queue == nil {
		return
	}
	if r.queue.requests.Remove(r); len(r.queue.requests) == 0 {
		delete(s.queues, r.queue.key)
	}
	r.queue = nil
}

// A Decision is the answer to one request.
type Decision[T any] struct {
	*Request[T]
	// WaitsFor says what the request lacks. If it is empty, the request has left its queue and has Granted.
	WaitsFor string
	Granted  Allotment
}

// Grant meets each request that fits beside used, in order. It also answers the
// first of each kind that does not fit.
func (s *Scheduler[T]) Grant(used Usage) (decisions []Decision[T]) {
	s.AwaitsOtherProcess = false
	pass := pass[T]{Scheduler: s, used: used}
	for open := slices.Collect(maps.Values(s.queues)); len(open) > 0; {
		first := 0
		for i, q := range open {
			if q.requests[0].Before(open[first].requests[0]) {
				first = i
			}
		}
		d := pass.decide(open[first].requests[0])
		if decisions = append(decisions, d); d.WaitsFor == "" {
			s.Dequeue(d.Request)
		}
		if d.WaitsFor != "" || len(open[first].requests) == 0 {
			open = slices.Delete(open, first, first+1)
		}
	}
	return decisions
}

// A pass is one call of Grant.
type pass[T any] struct {
	*Scheduler[T]
	used Usage
	// coresAwaited keeps later requests from the cores. Otherwise small ones could keep a large one waiting for ever.
	coresAwaited bool
}

func (p *pass[T]) decide(r *Request[T]) Decision[T] {
	wait := func(reason string) Decision[T] { return Decision[T]{Request: r, WaitsFor: reason} }
	granted := Allotment{Cores: min(r.Cores, p.CoresOf(r.Group)), Memory: r.Memory}
	switch {
	case (r.StartsJob || r.StartsPart && p.used.parts > 0) && p.used.jobs+p.used.parts >= p.maxJobs: // one part can always run
		return wait(forTurn)
	case r.Memory > p.Memory:
		return wait("for a higher memory limit")
	case r.Memory > 0 && p.used.memory+r.Memory > p.Memory:
		return wait(forMemory)
	case r.Cores > 0 && r.Group.Cores > 0 && p.used.byGroup[r.Group]+granted.Cores > p.CoresOf(r.Group):
		return wait(forCore)
	}
	for _, name := range r.Uses {
		index, taken, heldElsewhere := p.Slots.Take(name)
		if !taken {
			p.AwaitsOtherProcess = p.AwaitsOtherProcess || heldElsewhere
			p.Release(granted)
			return wait("for " + name)
		}
		granted.Slots = append(granted.Slots, resource.Slot{Name: name, Index: index})
	}
	// The cores come last, so that a request that also lacks something else holds up no other.
	if r.Cores > 0 && !p.hasCores(r.Group, granted.Cores) {
		p.coresAwaited = true
		p.Release(granted)
		return wait(forCore)
	}
	p.used.addCores(r.Group, granted.Cores)
	if p.used.memory += granted.Memory; r.StartsJob {
		p.used.jobs++
	} else if r.StartsPart {
		p.used.parts, granted.Parts = p.used.parts+1, 1
	}
	return Decision[T]{Request: r, Granted: granted}
}

// hasCores lets a group that has more cores than the limit for all jobs go above that limit, and pass those that wait for it.
func (p *pass[T]) hasCores(group Group, cores Cores) bool {
	if group.Cores > p.Cores {
		return p.used.cores+cores <= p.CoresOf(group)
	}
	return !p.coresAwaited && p.used.cores+cores <= Cores(p.Cores)*OneCore
}

// Release frees an allotment's named slots. Its cores and memory are free once no [Usage] counts them.
func (s *Scheduler[T]) Release(a Allotment) {
	for _, slot := range a.Slots {
		s.Slots.Release(slot.Name, slot.Index)
	}
}
