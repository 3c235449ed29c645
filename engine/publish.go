package engine

import "math"

// eventBatchSize is the most events that the loop gathers before it sends them, so that readers can keep up with a burst.
const eventBatchSize = 1024

// Subscribe returns a subscription that begins with a StateChanged event for
// each job that there is.
func (e *Engine) Subscribe(delivery Delivery) *Subscription {
	s, _ := e.SubscribeInParts(delivery, math.MaxInt)
	return s
}

// SubscribeInParts is Subscribe for an engine with very many waiting jobs. The first
// events cover at most size of those. Each call of more sends up to size others, or returns
// false if none is left. A job that changes meanwhile has its events as usual.
func (e *Engine) SubscribeInParts(delivery Delivery, size int) (s *Subscription, more func() bool) {
	var unsent []*job
	open := e.call(func() {
		e.publish()
		s = e.subscribers.add(delivery)
		var events []Event
		for j := range e.all {
			if j.state == Waiting && len(events) >= size {
				unsent = append(unsent, j)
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
		part := unsent[:min(len(unsent), size)]
		unsent = unsent[len(part):]
		return len(part) > 0 && e.call(func() {
			e.publish()
			var events []Event
			for _, j := range part {
				if !j.forgotten {
					events = append(events, Event{Type: StateChanged, Job: e.status(j)})
				}
			}
			clear(part)
			s.publish(events)
		})
	}
}

// markChanged has j published at the end of the turn.
func (e *Engine) markChanged(j *job) {
	if !j.changed {
		j.changed = true
		e.changed = append(e.changed, j)
	}
}

// queueStatus queues an event with j as it is now.
func (e *Engine) queueStatus(j *job) {
	if j.forgotten {
		return
	}
	event := Event{Type: Progressed, Job: e.status(j)}
	if j.publishedState != j.state || j.publishedReason != j.reason {
		event.Type, j.publishedState, j.publishedReason = StateChanged, j.state, j.reason
	}
	if e.events = append(e.events, event); len(e.events) >= eventBatchSize {
		e.sendEvents()
	}
	if a := j.attempt; a != nil {
		a.published.Store(&publishedStatus{status: event.Job, at: a.clocked})
	}
}

// publish sends subscribers every change so far.
func (e *Engine) publish() {
	for _, j := range e.changed {
		if j.changed {
			j.changed = false
			e.queueStatus(j)
		}
	}
	e.sendEvents()
	e.changed = emptied(e.changed)
}

func (e *Engine) sendEvents() {
	if len(e.events) > 0 {
		for _, s := range e.subscribers.all() {
			s.publish(e.events)
		}
	}
	e.events = emptied(e.events)
}

// sendEvent gives subscribers a milestone or log lines, without going through the loop.
// It waits for any lossless subscriber that is too far behind.
func (w *Worker) sendEvent(event Event) {
	if w.run.isSubtask {
		return
	}
	event.Job = w.run.published.Load().status
	for _, caughtUp := range w.run.engine.subscribers.addEntries(event) {
		w.releaseCore()
		select {
		case <-caughtUp:
		case <-w.ctx.Done():
		}
		w.runWithoutCore()
	}
}
