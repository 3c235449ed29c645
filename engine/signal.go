package engine

import (
	"sync"

	"github.com/quern-tui/quern/engine/internal/guard"
)

// A Signal is something that an External task must pass on to its process.
type Signal int

// The signals. Being told to stop is not one: that ends [Worker.Context].
const (
	SignalPause  Signal = iota // the job is paused, or quern is being suspended
	SignalResume               // undoes SignalPause
	SignalKill                 // the user has cancelled a job that was already stopping
)

// OnSignal has handle called with each [Signal], beginning with any pause or kill
// that is already in force. A pause that is undone before it can be delivered is left
// out. The calls never overlap. OnSignal replaces any earlier handler, and waits
// for a call to that one to return; nil handles nothing.
//
// The task counts as paused once handle has returned from SignalPause, unless
// [Worker.Busy] says otherwise.
func (w *Worker) OnSignal(handle func(Signal)) { w.run.signals.setHandler(handle) }

// OnMessage has receive called with the text of each [Send] during this run.
// The engine's loop makes the calls, so receive must not block.
func (w *Worker) OnMessage(receive func(text string)) {
	w.run.engine.call(func() { w.run.job.attempt.receive = receive })
}

// A signalQueue carries signals from the loop, which must not wait for a handler,
// to an External task.
type signalQueue struct {
	handlerMu sync.Mutex // held through each call of handle; taken before mu
	handle    func(Signal)

	mu                sync.Mutex
	wanted, delivered signalState
}

type signalState struct{ paused, killed bool }

func (q *signalQueue) setHandler(handle func(Signal)) {
	q.handlerMu.Lock()
	defer q.handlerMu.Unlock()
	q.handle = handle
	q.callHandler(true)
}

func (q *signalQueue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
}

func (q *signalQueue) state() (wanted, delivered signalState) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.wanted, q.delivered
}

// deliver returns once the handler, if there is one, has had every signal so far.
func (q *signalQueue) deliver() {
	q.handlerMu.Lock()
	defer q.handlerMu.Unlock()
	q.callHandler(false)
}

// callHandler needs handlerMu. With repeat it also repeats the signals that an earlier handler had.
func (q *signalQueue) callHandler(repeat bool) {
	if q.handle == nil {
		return
	}
	wanted, delivered := q.state()
	switch {
	case wanted.paused && (repeat || !delivered.paused):
		q.handle(SignalPause)
	case !wanted.paused && delivered.paused:
		q.handle(SignalResume)
	}
	if wanted.killed && (repeat || !delivered.killed) {
		q.handle(SignalKill)
	}
	q.update(func() { q.delivered = wanted })
}

// sendSignal changes the signals in force, and delivers them off the loop.
func (r *run) sendSignal(change func(*signalState)) {
	q, changed := &r.signals, false
	q.update(func() {
		before := q.wanted
		change(&q.wanted)
		changed = q.wanted != before
	})
	if changed {
		r.engine.goroutines.Go(r.deliverSignals)
	}
}

func (r *run) deliverSignals() {
	guard.Run(func() error { r.signals.deliver(); return nil }, r.fail)
}

func (r *run) kill() { r.sendSignal(func(s *signalState) { s.killed = true }) }

// awaitSignals returns once External tasks have handled the signals of every
// earlier action, so that a paused job's program has been stopped.
func (e *Engine) awaitSignals() {
	var runs []*run
	e.call(func() {
		for _, j := range e.started {
			runs = append(runs, j.attempt.run)
		}
	})
	for _, r := range runs {
		r.deliverSignals()
	}
}
