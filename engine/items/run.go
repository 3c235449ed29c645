package items

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/internal/backoff"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/engine/stopwatch"
)

// tickPeriod is how often a run reports, and looks at its timeouts and retries.
const tickPeriod = 50 * time.Millisecond

// A run is one call of [Runner.Run].
type run struct {
	Runner
	w          *engine.Worker
	ctx        context.Context // of all the items
	stopItems  context.CancelFunc
	clock      stopwatch.Stopwatch
	goroutines sync.WaitGroup
	estimator  estimator

	mu       sync.Mutex
	changed  sync.Cond // an item may be able to start, or the run is over
	states   []State
	counts   stats.ItemCounts
	reported stats.ItemCounts // as of the last report
	next     int              // no item before it is yet to be tried for the first time
	again    []retry          // due now, and ahead of next
	delayed  []retry
	lanes    []*lane
	running  int
	paused   bool
	over     bool  // no more items will start
	err      error // what aborted the run
	first    *Outcome
	usage    stats.Usage // the totals of the attempts that are over

	messages []string
}

// A retry is an item that is to be run again.
type retry struct {
	index, retried int
	due            time.Duration
}

func newRun(runner Runner, w *engine.Worker) *run {
	r := &run{Runner: runner, w: w, states: make([]State, runner.Total), usage: w.Usage()}
	r.changed.L, r.counts.Total = &r.mu, r.Total
	r.clock.Start()
	for i := 0; r.Skip != nil && i < r.Total; i++ {
		if r.Skip(i) {
			r.states[i] = Done
			r.counts.Done++
		}
	}
	for _, index := range slices.Sorted(maps.Keys(r.LeftRemote)) {
		r.delayed = append(r.delayed, retry{index: index, due: RemoteHandover})
	}
	r.estimator.init(r.Total, r.Sizes != nil)
	return r
}

func (r *run) execute(ctx context.Context) error {
	r.ctx, r.stopItems = context.WithCancel(ctx)
	defer r.stopItems()
	r.w.OnSignal(r.onSignal)
	defer r.w.OnSignal(nil)
	r.w.OnMessage(r.receive)

	r.mu.Lock()
	for _, e := range r.Executors {
		if r.addLane(&executor{Executor: e}); e.Reserve == nil {
			r.w.Busy(r.busy)
		}
	}
	r.endIfIdle()
	r.mu.Unlock()
	r.goroutines.Go(func() { r.estimator.measure(r.ctx, r.Sizes) })
	r.supervise()

	switch {
	case r.err != nil:
		return r.err
	case r.counts.Done == r.Total:
		return nil
	case ctx.Err() != nil || r.first == nil:
		return engine.ErrStopped
	}
	return &FailedError{ItemCounts: r.counts, First: *r.first, Label: r.label(r.first.Index)}
}

// supervise returns when the lanes have.
func (r *run) supervise() {
	ended := make(chan struct{})
	go func() {
		<-r.ctx.Done()
		r.stopEarly()
		r.goroutines.Wait()
		close(ended)
	}()
	ticker := time.NewTicker(tickPeriod)
	defer ticker.Stop()
	for r.report(); ; r.report() {
		select {
		case <-ticker.C:
			r.handleMessages()
			r.fireTimers()
		case <-ended:
			r.report()
			return
		}
	}
}

func (r *run) stopEarly() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
}

// stop, like every method down to endIfIdle, needs the mutex.
func (r *run) stop() {
	r.over = true
	r.stopItems()
	r.changed.Broadcast()
}

func (r *run) abort(err error) {
	if !r.over && r.ctx.Err() == nil {
		r.err = err
	}
	r.stop()
}

func (r *run) canStart() bool {
	for len(r.again) > 0 && r.states[r.again[0].index] != Waiting {
		r.again = r.again[1:] // it was cancelled meanwhile
	}
	for r.next < r.Total && (r.states[r.next] != Waiting || r.LeftRemote[r.next]) {
		r.next++
	}
	return (len(r.again) > 0 || r.next < r.Total) && !r.paused && (r.Limit == 0 || r.running < r.Limit) && r.ctx.Err() == nil
}

// start gives l the next item, which canStart has just found.
func (r *run) start(l *lane) {
	if len(r.again) > 0 {
		l.Index, l.retried, r.again = r.again[0].index, r.again[0].retried, r.again[1:]
	} else {
		l.Index, l.retried = r.next, 0
		r.next++
	}
	if l.stopped {
		l.ctx, l.cancel = context.WithCancelCause(r.ctx)
	}
	if l.progress.Load() != 0 {
		l.progress.Store(0)
	}
	l.running, l.stopped, l.started = true, false, r.clock.Elapsed()
	r.states[l.Index] = Running
	r.running++
	e := l.executor
	if e.busy++; e.busy == e.lanes && e.lanes < e.Width {
		r.addLane(e)
	}
}

// settle counts the outcome of l's item.
func (r *run) settle(l *lane) {
	o := &l.outcome
	l.running = false
	l.executor.busy--
	r.running--
	r.usage.CPUTime, r.usage.PeakMemory, l.cpuTime = r.usage.CPUTime+l.cpuTime, max(r.usage.PeakMemory, o.PeakMemory), 0
	r.estimator.add(o)
	r.count(o)
	switch {
	case o.State != Waiting:
	case errors.Is(o.Err, ErrNotRun):
		r.again = append(r.again, retry{index: o.Index, retried: l.retried})
	default:
		r.delayed = append(r.delayed, retry{index: o.Index, retried: l.retried + 1, due: r.clock.Elapsed() + backoff.After(l.retried)})
	}
	// With one executor, this lane takes up whatever it has just made possible.
	if len(r.Executors) > 1 {
		r.changed.Broadcast()
	}
	r.endIfIdle()
}

func (r *run) count(o *Outcome) {
	switch r.states[o.Index] = o.State; o.State {
	case Done:
		r.counts.Done++
		return
	case Failed:
		r.counts.Failed++
	case Cancelled:
		r.counts.Cancelled++
	default:
		return
	}
	if r.first == nil || r.first.State == Cancelled {
		r.first = new(*o)
	}
}

func (r *run) endIfIdle() {
	if r.counts.Ended() == r.Total {
		r.stop()
	}
}

func (r *run) record(o *Outcome) {
	if r.Ended == nil {
		return
	}
	if err := r.Ended(o); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.abort(err)
	}
}
