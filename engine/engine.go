package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/internal/memory"
	"github.com/quern-tui/quern/engine/internal/pool"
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
	Cluster Cluster
}

// An Engine runs jobs. Its methods may be called from any goroutine.
type Engine struct {
	limits      Limits
	store       Store
	cluster     Cluster
	pool        *pool.Pool
	subscribers subscribers

	inbox      chan func()
	done       chan struct{} // closed when the loop has ended
	goroutines sync.WaitGroup
	diskQueue  chan struct{} // a token for each write that the store is handling

	addMu  sync.Mutex // one Add at a time
	lastID ID         // of jobs that have no store; guarded by addMu
	batch  ID         // of all its jobs; guarded by addMu

	loopState
}

// New starts an engine, which must be closed.
func New(options Options) *Engine {
	if options.Memory == 0 {
		options.Memory = memory.Total() / 10 * 9
	}
	limits := Limits{Cores: cmp.Or(options.Cores, runtime.GOMAXPROCS(0)), Memory: options.Memory}
	e := &Engine{
		limits:    limits,
		store:     options.Store,
		cluster:   options.Cluster,
		pool:      pool.New(limits.Cores),
		inbox:     make(chan func(), 256),
		done:      make(chan struct{}),
		diskQueue: make(chan struct{}, maxWrites),
		loopState: loopState{byID: map[ID]*job{}},
	}
	e.goroutines.Go(e.loop)
	return e
}

// An Action is something to do to a job. One that does not suit the job's
// state does nothing.
type Action string

// The actions.
const (
	// Start starts a job or continues it, and with it any prerequisite that is
	// ready or interrupted and any dependant that failed for want of it.
	Start Action = "start"
	// Pause holds a running or waiting job. Start undoes it.
	Pause Action = "pause"
	// TogglePause is Start for a paused job, else Pause.
	TogglePause Action = "toggle-pause"
	// Cancel stops a job, which can be continued. A second Cancel kills an External one.
	Cancel Action = "cancel"
	// Toggle is Cancel for a running or waiting job, else Start.
	Toggle Action = "toggle"
	// Remove cancels a job, forgets it and deletes it from the store.
	Remove Action = "remove"
	// Raise and Lower change the priority by one.
	Raise Action = "raise"
	Lower Action = "lower"
	// SetPriority sets it.
	SetPriority Action = "set-priority"
	// Send passes a message to a running task; see [Worker.OnMessage].
	Send Action = "send"
)

// Do has the loop apply an action to jobs, in the order of the calls.
// It does not wait for the outcome, and ignores unknown IDs.
func (e *Engine) Do(action Action, ids ...ID) {
	ids = slices.Clone(ids)
	e.post(func() {
		for _, id := range ids {
			if j := e.byID[id]; j != nil {
				e.apply(action, j)
			}
		}
	})
}

// Subscribe returns a subscription that begins with a StateChanged event for
// each job that there is.
func (e *Engine) Subscribe(delivery Delivery) (s *Subscription) {
	open := e.call(func() {
		e.publish()
		s = e.subscribers.add(delivery)
		events := make([]Event, len(e.jobs))
		for i, j := range e.jobs {
			events[i] = Event{Type: StateChanged, Job: j.shown}
		}
		s.publish(events)
	})
	if !open {
		s = e.subscribers.add(delivery)
		s.Close()
	}
	return s
}

// Jobs returns every job, in the order they were added. It works after Close too.
func (e *Engine) Jobs() (jobs []Status) {
	list := func() {
		for _, j := range e.jobs {
			jobs = append(jobs, j.Status)
		}
	}
	if !e.call(list) {
		list()
	}
	return jobs
}

// Inspect looks inside the engine.
func (e *Engine) Inspect() Inspection {
	asked := time.Now()
	inspection := Inspection{Limits: e.limits}
	e.call(func() {
		inspection.Lag = time.Since(asked)
		e.inspect(&inspection)
	})
	if e.cluster != nil {
		inspection.Machines = e.cluster.Machines()
	}
	return inspection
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
