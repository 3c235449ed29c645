package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/remote"
)

// forgetAfter is how long a lost worker stays on the list.
const forgetAfter = time.Hour

// A memberList is the workers that a coordinator has heard from.
type memberList struct {
	versions string
	keyPath  string
	notice   func(string)

	mu       sync.Mutex
	members  map[string]*member
	capacity int
	changed  chan struct{}
	// keyID is the coordinator's, and itemsWanted the last time that a job had items to start.
	keyID       string
	itemsWanted time.Time
}

type member struct {
	presence
	heard      time.Time
	lastActive time.Time // when it joined, or was last seen to work
	rate       float64
	// starved means that it has been idle all the while that a unit has waited.
	starved bool
	// keyExplained and refusal keep the user from being told twice why it runs no items.
	keyExplained bool
	refusal      string
}

// update records a worker's presence. It reports whether the worker is new and has other unit versions.
func (l *memberList) update(p presence) (mismatched bool) {
	l.mu.Lock()
	now := time.Now()
	m, known := l.members[p.ID]
	if !known {
		m = &member{presence: p, heard: now, lastActive: now}
		l.members[p.ID] = m
	}
	if p.Count >= m.Count {
		m.rate = float64(p.Count-m.Count) / max(now.Sub(m.heard), heartbeatPeriod).Seconds()
	}
	if p.Busy > 0 || p.Fetched != m.Fetched || m.lost() {
		m.lastActive, m.starved = now, false
	}
	if p.Fetched != m.Fetched {
		m.refusal = ""
	}
	if m.presence, m.heard = p, now; p.Leaving {
		delete(l.members, p.ID)
	}
	if !known || p.Leaving {
		l.recount()
	}
	l.mu.Unlock()

	if mismatched = !known && !p.Leaving && p.Versions != l.versions; mismatched {
		l.notice(printable.Text("worker " + p.Name + " is not used, as " + mismatch(p.Versions, l.versions)))
	}
	return mismatched
}

func (m *member) lost() bool { return time.Since(m.heard) > silenceTimeout() }

func (l *memberList) usable(m *member) bool { return !m.lost() && m.Versions == l.versions }

// checkMembers forgets workers that are long lost, and finds those that get no work. longestWait
// is how long the oldest unit has been waiting for a worker.
func (l *memberList) checkMembers(longestWait time.Duration) {
	// A lost worker's unit waits for one timeout before the broker hands it on.
	limit := silenceTimeout() + 2*presencePeriod()
	var starving []string
	l.mu.Lock()
	maps.DeleteFunc(l.members, func(_ string, m *member) bool { return time.Since(m.heard) > forgetAfter })
	for _, m := range l.members {
		starved := l.usable(m) && min(longestWait, m.heard.Sub(m.lastActive)) > limit
		if starved && !m.starved {
			starving = append(starving, m.Name)
		}
		m.starved = starved
	}
	l.recount()
	l.mu.Unlock()
	for _, name := range starving {
		l.notice(printable.Text("worker " + name + " is present but gets no work, though units are waiting; look at its log and the NATS server's"))
	}
}

// wantItems notes that a job has items to start, and names the workers that cannot have them.
func (l *memberList) wantItems(keyID string) {
	var notices []string
	l.mu.Lock()
	if time.Since(l.itemsWanted) > heartbeatPeriod { // it is called for every item
		l.keyID, l.itemsWanted = keyID, time.Now()
		for _, m := range l.members {
			if m.KeyID == keyID || m.keyExplained {
				continue
			}
			if m.keyExplained = true; m.KeyID == "" {
				notices = append(notices, "worker "+m.Name+" runs no items, as it was started without --programs")
			} else {
				notices = append(notices, "worker "+m.Name+" runs no items, as its key differs; give it "+l.keyPath)
			}
		}
	}
	l.mu.Unlock()
	for _, notice := range notices {
		l.notice(printable.Text(notice))
	}
}

func (l *memberList) noteRefusal(id, reason string) {
	l.mu.Lock()
	m := l.members[id]
	if m == nil || m.refusal == reason {
		l.mu.Unlock()
		return
	}
	m.refusal = reason
	notice := "worker " + m.Name + " declines items: " + reason
	l.mu.Unlock()
	l.notice(printable.Text(notice))
}

// problem says why a worker is of no use just now. It needs mu.
func (l *memberList) problem(m *member) string {
	idleWhileItemsWait := m.Busy == 0 && time.Since(l.itemsWanted) < 2*presencePeriod()
	switch {
	case m.lost():
		return "lost"
	case idleWhileItemsWait && m.KeyID == "":
		return "no --programs"
	case idleWhileItemsWait && m.KeyID != l.keyID:
		return "another key"
	case idleWhileItemsWait && m.refusal != "":
		return "declines items"
	case m.Versions != l.versions:
		return "another unit version"
	case m.starved:
		return "gets no work"
	}
	return ""
}

func (l *memberList) anyStarved() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range l.members {
		if m.starved {
			return true
		}
	}
	return false
}

// recount brings the capacity up to date. It is called with mu held.
func (l *memberList) recount() {
	cores := 0
	for _, m := range l.members {
		if l.usable(m) {
			cores += min(max(m.Cores, 0), maxInFlight)
		}
	}
	// A few units wait in the queue, so that a worker need not wait for the coordinator.
	if capacity := min(cores+(cores+3)/4, maxInFlight); capacity != l.capacity {
		close(l.changed)
		l.capacity, l.changed = capacity, make(chan struct{})
	}
}

// Capacity implements [remote.Cluster].
func (l *memberList) Capacity() (units int, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.capacity, l.changed
}

// Machines implements [remote.Cluster].
func (l *memberList) Machines() (machines []remote.Machine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range l.members {
		machine := remote.Machine{Name: m.Name, Cores: m.Cores, Problem: l.problem(m)}
		if machine.Problem == "" {
			machine.Busy, machine.Rate = m.Busy, m.rate
		}
		machines = append(machines, machine)
	}
	slices.SortFunc(machines, func(a, b remote.Machine) int { return cmp.Compare(a.Name, b.Name) })
	return machines
}
