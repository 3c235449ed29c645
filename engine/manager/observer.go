package manager

import (
	"context"
	"sync"

	"github.com/quern-tui/quern/engine"
)

// An observer tells a runner's engine the states of the prerequisites that are outside it.
// It watches only while there are any.
type observer struct {
	runner *runner

	mu       sync.Mutex
	tracker  *tracker // nil while it does not watch
	closed   bool
	watching sync.WaitGroup
}

// update must be called whenever the engine may have begun to await another job.
func (o *observer) update() {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch r := o.runner; {
	case o.closed || r.jobs.store == nil:
	case o.tracker != nil:
		o.tracker.requestScan()
	case len(r.engine.Awaited()) > 0:
		t := r.jobs.track(selection{ids: r.engine.Awaited, othersOnly: true})
		o.tracker = t
		o.watching.Go(func() { o.relay(t) })
	}
}

func (o *observer) relay(t *tracker) {
	defer t.Close()
	e := o.runner.engine
	for {
		update, err := t.Next(context.Background())
		if err != nil {
			return
		}
		var changes []engine.Event
		for _, event := range update.Events {
			if event.Type == engine.Removed && o.runner.jobs.store.WasDone(event.Job.ID) {
				event = engine.Event{Type: engine.StateChanged, Job: &engine.Status{ID: event.Job.ID, State: engine.Done}}
			}
			if event.Type == engine.StateChanged || event.Type == engine.Removed {
				changes = append(changes, event)
			}
		}
		if len(changes) == 0 && !update.HistoryChanged {
			continue
		}
		e.Observe(changes...)
		o.mu.Lock()
		finished := len(e.Awaited()) == 0
		if finished {
			o.tracker = nil
		}
		o.mu.Unlock()
		if finished {
			return
		}
	}
}

func (o *observer) close() {
	o.mu.Lock()
	o.closed = true
	t := o.tracker
	o.mu.Unlock()
	if t != nil {
		t.Close()
	}
	o.watching.Wait()
}
