package engine

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/internal/memory"
	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/remote"
)

// Options configure an [Engine]. The zero value is usable.
type Options struct {
	// Cores is how many goroutines may compute at once. The default is
	// GOMAXPROCS. A user interface answers at once only if GOMAXPROCS is above it.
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
	// SlotDir, if set, returns a local directory for lock files. All processes that use
	// the same one share the named limits. It is called once, when it is first needed.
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

// SetLimits replaces the cores, the memory and the sizes of the named limits. A zero
// in limits means the value in [Options], and a name not in named has one slot. It stops no job.
func (e *Engine) SetLimits(limits Limits, named map[string]int) {
	e.call(func() {
		e.budget.Cores, e.budget.Memory = cmp.Or(limits.Cores, e.options.Cores), cmp.Or(limits.Memory, e.options.Memory)
		e.budget.Slots.Resize(named)
		e.reschedule = true
	})
}

// Jobs returns every job, in the order they were added. It works after Close too.
func (e *Engine) Jobs() (jobs []Status) {
	e.read(func() {
		for j := range e.all {
			jobs = append(jobs, *e.status(j))
		}
	})
	return jobs
}

// Lookup is Jobs for those of ids that the engine has.
func (e *Engine) Lookup(ids []ID) (jobs []Status) {
	e.read(func() {
		for _, id := range ids {
			if j := e.byID[id]; j != nil {
				jobs = append(jobs, *e.status(j))
			}
		}
	})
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

// Suspend freezes every job, other processes included, and stops their clocks.
// Call it before stopping this process, and the function it returns afterwards.
func (e *Engine) Suspend() (resume func()) {
	e.call(func() { e.setSuspended(true) })
	e.awaitSignals()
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

// read is call for an f that changes nothing. It runs f itself once the loop has ended.
func (e *Engine) read(f func()) {
	if !e.call(f) {
		f()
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

func (e *Engine) setSuspended(suspended bool) {
	e.suspended, e.reschedule = suspended, true
	for _, j := range e.started {
		e.markPending(j)
		if j.computing() {
			j.clock(time.Now())
			e.updateWorkers(j)
		}
	}
}

func (e *Engine) beginClosing() {
	e.closing = true
	for j := range e.all {
		if j.storedAsWaiting && e.options.Release && !j.writing {
			j.folder = nil // the end of the process lets go of it, and it then reads as interrupted
		}
		e.interrupt(j)
		if j.saveError != "" { // there may be room by now
			e.saveSoon(j)
		}
		e.markPending(j)
	}
}
