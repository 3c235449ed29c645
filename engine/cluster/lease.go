package cluster

import (
	"sync"
	"time"
)

// A lease is the time until which a worker may run an item. Once it has run out
// it cannot be renewed, since the item may be on its way to another worker.
type lease struct {
	watchdog *watchdog

	mu      sync.Mutex
	until   time.Time // zero before the first renewal
	session int       // of the item's program, while that runs
}

// renew extends the lease for a reply to a request that was sent at that time.
func (l *lease) renew(sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until.IsZero() || timeSince(l.until) <= 0 {
		l.setUntil(sent.Add(leaseTime()))
	}
}

// revoke ends the lease now.
func (l *lease) revoke() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if timeSince(l.until) <= 0 {
		l.setUntil(time.Now().Add(-1))
	}
}

// watch has the watchdog kill a program's session if the lease runs out.
func (l *lease) watch(session int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.session = session
	l.setUntil(l.until)
}

// unwatch undoes watch, once the program has ended.
func (l *lease) unwatch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session != 0 {
		l.watchdog.forget(l.session)
		l.session = 0
	}
}

func (l *lease) setUntil(until time.Time) {
	if l.until = until; l.session != 0 {
		l.watchdog.killAt(l.session, until.Add(killDelay()))
	}
}

// overdue is the time since the lease ran out. It is not positive while the lease lasts.
func (l *lease) overdue() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return timeSince(l.until)
}

// timeSince goes by whichever clock has run further: the monotonic one stands
// still while a machine sleeps, and the wall clock can be set back.
func timeSince(t time.Time) time.Duration { return max(time.Since(t), time.Since(t.Round(0))) }
