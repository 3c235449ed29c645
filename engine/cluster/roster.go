package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
)

// forgetAfter is how long a lost worker stays on the list.
const forgetAfter = time.Hour

// A roster is the workers that a coordinator has heard from.
type roster struct {
	edition string
	notice  func(string)

	mu       sync.Mutex
	members  map[string]*member
	capacity int
	changed  chan struct{}
}

type member struct {
	presence
	heard time.Time
	rate  float64
}

// hear takes in a worker's presence, and reports whether it is new and of another edition.
func (r *roster) hear(p presence) (stranger bool) {
	r.mu.Lock()
	old := r.members[p.ID]
	m := &member{presence: p, heard: time.Now()}
	if old != nil && p.Count >= old.Count {
		m.rate = float64(p.Count-old.Count) / max(m.heard.Sub(old.heard), beat).Seconds()
	}
	if r.members[p.ID] = m; p.Leaving {
		delete(r.members, p.ID)
	}
	r.mu.Unlock()

	if stranger = old == nil && !p.Leaving && p.Edition != r.edition; stranger {
		r.notice(engine.Printable("worker " + p.Name + " is not used, as " + mismatch(p.Edition, r.edition)))
	}
	if old == nil || p.Leaving {
		r.recount()
	}
	return stranger
}

func (r *roster) trouble(m *member) string {
	switch {
	case time.Since(m.heard) > patience():
		return "lost"
	case m.Edition != r.edition:
		return "another unit version"
	}
	return ""
}

// recount brings the capacity up to date. Silence changes it too, so it is also called regularly.
func (r *roster) recount() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.members, func(_ string, m *member) bool { return time.Since(m.heard) > forgetAfter })
	cores := 0
	for _, m := range r.members {
		if r.trouble(m) == "" {
			cores += min(max(m.Cores, 0), maxInFlight)
		}
	}
	// A few units wait in the queue, so that a worker need not wait for the coordinator.
	if capacity := min(cores+(cores+3)/4, maxInFlight); capacity != r.capacity {
		close(r.changed)
		r.capacity, r.changed = capacity, make(chan struct{})
	}
}

// Capacity implements [engine.Cluster].
func (r *roster) Capacity() (units int, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.capacity, r.changed
}

// Machines implements [engine.Cluster].
func (r *roster) Machines() (machines []engine.Machine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.members {
		machine := engine.Machine{Name: m.Name, Cores: m.Cores, Problem: r.trouble(m)}
		if machine.Problem == "" {
			machine.Busy, machine.Rate = m.Busy, m.rate
		}
		machines = append(machines, machine)
	}
	slices.SortFunc(machines, func(a, b engine.Machine) int { return cmp.Compare(a.Name, b.Name) })
	return machines
}
