package items

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
)

func (r *run) fireTimers() {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.clock.Elapsed()
	for _, l := range r.lanes {
		if r.Timeout > 0 && l.running && !l.stopped && now-l.started >= r.Timeout {
			l.stopped = true
			l.cancel(timeoutError(r.Timeout))
		}
	}
	r.delayed = slices.DeleteFunc(r.delayed, func(d retry) bool {
		if d.due <= now {
			r.again = append(r.again, d)
			r.changed.Broadcast()
		}
		return d.due <= now
	})
}

func (r *run) onSignal(signal engine.Signal) {
	r.mu.Lock()
	if signal != engine.SignalKill {
		if r.paused = signal == engine.SignalPause; r.paused {
			r.clock.Pause()
		} else {
			r.clock.Start()
		}
		r.changed.Broadcast()
	}
	lanes := r.lanes
	r.mu.Unlock()
	for _, l := range lanes {
		if signal == engine.SignalKill {
			l.kill()
		} else {
			l.setPaused(signal == engine.SignalPause)
		}
	}
}

// busy reports whether a pause has yet to take hold: an item that cannot be
// paused is still running, or one has ended since the last report.
func (r *run) busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts != r.reported || slices.ContainsFunc(r.lanes, func(l *lane) bool { return l.running && l.executor.Reserve == nil })
}

// receive keeps a message for the next tick, since acting on it may wait on the disk.
func (r *run) receive(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.messages = append(r.messages, message)
}

// handleMessages ignores any that make no sense.
func (r *run) handleMessages() {
	r.mu.Lock()
	messages := r.messages
	r.messages = nil
	r.mu.Unlock()
	for _, message := range messages {
		if number, found := strings.CutPrefix(message, cancelPrefix); found {
			if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= r.Total {
				r.cancelItem(n - 1)
			}
		} else if message == RetryMessage {
			r.retryFailed()
		}
	}
}

func (r *run) cancelItem(index int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.states[index] == Running:
		l := r.lanes[slices.IndexFunc(r.lanes, func(l *lane) bool { return l.running && l.Index == index })]
		if l.stopped {
			l.kill()
		}
		l.stopped = true
		l.cancel(errCancelled)
	case r.states[index] == Waiting && !r.over:
		o := &Outcome{Index: index, State: Cancelled, Err: errCancelled}
		r.count(o)
		r.delayed = slices.DeleteFunc(r.delayed, func(d retry) bool { return d.index == index })
		r.mu.Unlock()
		r.record(o)
		r.mu.Lock()
		r.endIfIdle()
	}
}

func (r *run) retryFailed() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return
	}
	r.again = slices.DeleteFunc(r.again, func(d retry) bool { return r.states[d.index] != Waiting })
	for index, state := range r.states {
		if state != Failed && state != Cancelled {
			continue
		}
		if r.states[index] = Waiting; r.LeftRemote[index] {
			r.delayed = append(r.delayed, retry{index: index, due: RemoteHandover})
		} else if index < r.next {
			r.again = append(r.again, retry{index: index})
		}
	}
	r.counts.Failed, r.counts.Cancelled, r.first = 0, 0, nil
	r.changed.Broadcast()
}
