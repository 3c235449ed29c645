package engine

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync"

	"github.com/quern-tui/quern/engine/internal/memory"
	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/remote"
)

// Options configure an [Engine]. The zero value is usable.
type Options struct {
	// Cores is how many goroutines may compute at once. The default is
	// GOMAXPROCS. Keys are answered at once only if GOMAXPROCS is above it.
	Cores int
	// Memory is the budget in bytes. The default is 90% of the machine's.
	Memory uint64
	// Store, if set, keeps jobs beyond the life of the process.
	Store Store
	// Cluster, if set, computes units beside the local cores.
	Cluster remote.Cluster

	// Release has the engine forget each job that has a Line once it has ended and
	// is stored, with a [Released] event. Any process can then continue it.
	Release bool
	// Owner is this process, for [Status.Owner].
	Owner Owner
	// SlotDir, if set, returns a local directory through which the named limits
	// bind every process that uses it. It is called once, if a name is used.
	SlotDir func() string
}

// An Engine runs jobs. Its methods may be called from any goroutine.
type Engine struct {
	options     Options
	pool        *pool.Pool
	subscribers subscribers

	inbox      chan func()
	done       chan struct{} // closed when the loop has ended
	goroutines sync.WaitGroup
	diskQueue  chan struct{} // a token for each write that the store is handling

	addMu     sync.Mutex // one Add at a time
	ungrouped Group      // of the jobs that were added with none
	lastID    ID         // of jobs that have no store; guarded by addMu

	loopState
}

// New starts an engine, which must be closed.
func New(options Options) *Engine {
	if options.Memory == 0 {
		options.Memory = memory.Total() / 10 * 9
	}
	options.Cores = cmp.Or(options.Cores, runtime.GOMAXPROCS(0))
	e := &Engine{
		options:   options,
		pool:      pool.New(options.Cores),
		inbox:     make(chan func(), 256),
		done:      make(chan struct{}),
		diskQueue: make(chan struct{}, maxWrites),
		loopState: newLoopState(options),
	}
	e.goroutines.Go(e.loop)
	return e
}

// Settle returns once what has been done to the jobs has taken effect and been
// saved: none is stopping, pausing or about to be stored. It returns early,
// with its error, if ctx ends.
func (e *Engine) Settle(ctx context.Context, ids ...ID) error {
	waiter := &settleWaiter{ctx: ctx, ids: ids, settled: make(chan struct{})}
	e.post(func() { e.settleWaiters = append(e.settleWaiters, waiter) })
	select {
	case <-waiter.settled:
		e.AwaitSignals()
	case <-e.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// SetLimits changes the cores and the memory, where they are not zero, and the
// size of every named limit; any other name has one slot. It stops no job.
func (e *Engine) SetLimits(limits Limits, named map[string]int) {
	e.call(func() {
		e.limits = Limits{Cores: cmp.Or(limits.Cores, e.options.Cores), Memory: cmp.Or(limits.Memory, e.options.Memory)}
		e.slots.Resize(named)
		e.reschedule = true
	})
}

// Subscribe returns a subscription that begins with a StateChanged event for
// each job that there is.
func (e *Engine) Subscribe(delivery Delivery) *Subscription {
	s, _ := e.SubscribeInParts(delivery, math.MaxInt)
	return s
}

// SubscribeInParts is Subscribe for an engine with very many waiting jobs. It tells of
// at most size of those at first, and of as many again at each call of more, which
// returns false when none was left. A job that changes meanwhile is told of as usual.
func (e *Engine) SubscribeInParts(delivery Delivery, size int) (s *Subscription, more func() bool) {
	var untold []*job
	open := e.call(func() {
		e.publish()
		s = e.subscribers.add(delivery)
		var events []Event
		for j := range e.all {
			if j.state == Waiting && len(events) >= size {
				untold = append(untold, j)
			} else {
				events = append(events, Event{Type: StateChanged, Job: e.status(j)})
			}
		}
		s.publish(events)
	})
	if !open {
		s = e.subscribers.add(delivery)
		s.Close()
	}
	return s, func() bool {
		part := untold[:min(len(untold), size)]
		untold = untold[len(part):]
		return len(part) > 0 && e.call(func() {
			e.publish()
			var events []Event
			for _, j := range part {
				if !j.discarded {
					events = append(events, Event{Type: StateChanged, Job: e.status(j)})
				}
			}
			clear(part)
			s.publish(events)
		})
	}
}

// Jobs returns every job, in the order they were added. It works after Close too.
func (e *Engine) Jobs() (jobs []Status) {
	list := func() {
		for j := range e.all {
			jobs = append(jobs, *e.status(j))
		}
	}
	if !e.call(list) {
		list()
	}
	return jobs
}

// Lookup is Jobs for those of ids that the engine has.
func (e *Engine) Lookup(ids []ID) (jobs []Status) {
	list := func() {
		for _, id := range ids {
			if j := e.byID[id]; j != nil {
				jobs = append(jobs, *e.status(j))
			}
		}
	}
	if !e.call(list) {
		list()
	}
	return jobs
}

// Select returns the IDs of the jobs that pick chooses, in the order they were
// added. The loop calls pick, which must be quick.
func (e *Engine) Select(pick func(group *Group, state State) bool) (ids []ID) {
	e.call(func() {
		for j := range e.all {
			if pick(j.group, j.state) {
				ids = append(ids, j.id)
			}
		}
	})
	return ids
}

// Wait blocks until nothing is alive: no job is running, paused or waiting,
// and every write is done. It returns early, with its error, if ctx ends.
func (e *Engine) Wait(ctx context.Context) error {
	idle := make(chan struct{})
	e.post(func() { e.idleWaiters = append(e.idleWaiters, idle) })
	select {
	case <-idle:
	case <-e.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// Suspend freezes every job, other processes included, and stops their clocks.
// Call it before stopping this process, and the function it returns afterwards.
func (e *Engine) Suspend() (resume func()) {
	e.call(func() { e.setSuspended(true) })
	e.AwaitSignals()
	return func() { e.call(func() { e.setSuspended(false) }) }
}

// Close interrupts the jobs that are alive, and returns when their tasks have
// returned and they are saved. Meanwhile Cancel still kills External jobs.
func (e *Engine) Close() {
	e.post(e.beginClosing)
	e.goroutines.Wait()
}

// post queues f for the loop, unless that has ended.
func (e *Engine) post(f func()) {
	select {
	case e.inbox <- f:
	case <-e.done:
	}
}

// call has the loop run f, and reports whether it did so before it ended.
func (e *Engine) call(f func()) bool {
	ran := make(chan struct{})
	e.post(func() { f(); close(ran) })
	select {
	case <-ran:
		return true
	case <-e.done:
	}
	select {
	case <-ran:
		return true
	default:
		return false
	}
}
