// Package pool shares a number of cores among groups of goroutines, in time
// slices and in proportion to priority.
//
// It is stride scheduling: each group has a virtual clock that runs at its
// core time divided by its priority, and a free core goes to the waiting group
// whose clock is furthest behind.
package pool

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// slice is long enough that refilling a cache costs under one percent of it.
	slice = 10 * time.Millisecond
	// maxCredit bounds how far behind a clock may fall, so that a group cannot
	// save up its share and then starve the others.
	maxCredit = 5 * slice
)

// A Pool is a set of cores.
type Pool struct {
	contended atomic.Bool // some ticket should give way when its slice ends

	mu      sync.Mutex
	size    int
	holders []*Ticket
	waiting []*Group      // unpaused groups with a queue
	clock   time.Duration // the furthest clock that was ever granted a core
}

// New returns a pool of size cores.
func New(size int) *Pool { return &Pool{size: size} }

// Resize changes the number of cores. Any excess is given up as slices end.
func (p *Pool) Resize(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = size
	p.grant()
}

// Holders returns the ID of the group that holds each core in use.
func (p *Pool) Holders() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	ids := make([]int, len(p.holders))
	for i, ticket := range p.holders {
		ids[i] = ticket.group.id
	}
	return ids
}

// grant hands out the free cores. Every change to the pool ends with it.
func (p *Pool) grant() {
	for len(p.holders) < p.size {
		var group *Group
		for _, g := range p.waiting {
			if g.quota.hasRoom() && (group == nil || g.clock < group.clock) {
				group = g
			}
		}
		if group == nil {
			break
		}
		group.quota.add(1)
		ticket := group.queue[0]
		group.dequeue(ticket)
		p.clock = max(p.clock, group.clock)
		// The slice is paid in advance, or one group would win every free core at once.
		group.charge(slice)
		ticket.since = time.Now()
		p.holders = append(p.holders, ticket)
		ticket.granted <- struct{}{}
	}
	overQuota := slices.ContainsFunc(p.holders, func(t *Ticket) bool { return t.group.quota.exceeded() })
	p.contended.Store(len(p.waiting) > 0 || len(p.holders) > p.size || overQuota)
}

// A Quota caps the cores that some groups hold between them. Nil caps nothing.
type Quota struct{ size, held int }

// ResizeQuota is Resize for a quota.
func (p *Pool) ResizeQuota(q *Quota, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if q.size != size {
		q.size = size
		p.grant()
	}
}

func (q *Quota) hasRoom() bool  { return q == nil || q.held < q.size }
func (q *Quota) exceeded() bool { return q != nil && q.held > q.size }

func (q *Quota) add(n int) {
	if q != nil {
		q.held += n
	}
}

// A Group is the goroutines of one job.
type Group struct {
	pool     *Pool
	quota    *Quota
	id       int
	priority int
	paused   bool
	queue    []*Ticket
	clock    time.Duration
	spent    time.Duration

	withoutCore atomic.Int32
}

// Group returns a new group. It needs no closing.
func (p *Pool) Group(id, priority int, quota *Quota) *Group {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &Group{pool: p, quota: quota, id: id, priority: priority, clock: p.clock}
}

// Set changes the group's priority, and whether it is refused cores.
// Pausing takes no core away: the holders must Release.
func (g *Group) Set(priority int, paused bool) {
	g.pool.mu.Lock()
	defer g.pool.mu.Unlock()
	g.priority, g.paused = priority, paused
	g.updateWaiting()
	g.pool.grant()
}

// Spent is the core time that the group has had.
func (g *Group) Spent() time.Duration {
	g.pool.mu.Lock()
	defer g.pool.mu.Unlock()
	spent := g.spent
	for _, ticket := range g.pool.holders {
		if ticket.group == g {
			spent += time.Since(ticket.since)
		}
	}
	return spent
}

// RunningWithoutCore is the number of the group's goroutines that run without a core.
func (g *Group) RunningWithoutCore() int { return int(g.withoutCore.Load()) }

// Running is the number of the group's goroutines that run, with a core or without.
func (g *Group) Running() int {
	g.pool.mu.Lock()
	defer g.pool.mu.Unlock()
	running := g.RunningWithoutCore()
	for _, ticket := range g.pool.holders {
		if ticket.group == g {
			running++
		}
	}
	return running
}

func (g *Group) charge(d time.Duration) {
	g.clock = max(g.clock+d/time.Duration(g.priority), g.pool.clock-maxCredit)
}

func (g *Group) dequeue(ticket *Ticket) bool {
	i := slices.Index(g.queue, ticket)
	if i < 0 {
		return false
	}
	g.queue = slices.Delete(g.queue, i, i+1)
	g.updateWaiting()
	return true
}

// updateWaiting keeps the group in pool.waiting for as long as it may be granted a core.
func (g *Group) updateWaiting() {
	p := g.pool
	i, wants := slices.Index(p.waiting, g), len(g.queue) > 0 && !g.paused
	switch {
	case wants && i < 0:
		p.waiting = append(p.waiting, g)
	case !wants && i >= 0:
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
}

// A Ticket is one goroutine's claim to a core. Only that goroutine may use it.
type Ticket struct {
	group       *Group
	held        bool
	withoutCore bool
	since       time.Time
	granted     chan struct{}
}

// NewTicket returns a ticket that holds no core yet.
func (g *Group) NewTicket() *Ticket { return &Ticket{group: g, granted: make(chan struct{}, 1)} }

// MayRun reports whether the ticket holds a core and may keep it for now.
// It reads the clock only while others wait.
func (t *Ticket) MayRun() bool {
	return t.held && (!t.group.pool.contended.Load() || time.Since(t.since) < slice)
}

// Acquire gives up any core that the ticket holds and blocks until it is its turn
// again. It returns false, holding nothing, if abort closes first.
func (t *Ticket) Acquire(abort <-chan struct{}) bool {
	g, p := t.group, t.group.pool
	p.mu.Lock()
	// Queueing before the grant lets a group that is owed time keep its core.
	t.dropCore()
	t.setWithoutCore(false)
	g.queue = append(g.queue, t)
	g.updateWaiting()
	p.grant()
	p.mu.Unlock()

	select {
	case <-t.granted:
		t.held = true
		return true
	case <-abort:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !g.dequeue(t) { // granted meanwhile
		<-t.granted
		t.held = true
		t.dropCore()
	}
	p.grant()
	return false
}

// Release gives up any core, for a goroutine that is about to block or end.
func (t *Ticket) Release() {
	t.setWithoutCore(false)
	t.giveBack()
}

// RunWithoutCore gives up any core, for a goroutine that runs on until it calls Acquire or Release.
func (t *Ticket) RunWithoutCore() {
	t.setWithoutCore(true)
	t.giveBack()
}

func (t *Ticket) setWithoutCore(withoutCore bool) {
	switch {
	case withoutCore && !t.withoutCore:
		t.group.withoutCore.Add(1)
	case !withoutCore && t.withoutCore:
		t.group.withoutCore.Add(-1)
	}
	t.withoutCore = withoutCore
}

func (t *Ticket) giveBack() {
	if !t.held {
		return
	}
	p := t.group.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	t.dropCore()
	p.grant()
}

// dropCore needs the pool's lock, and grant must follow.
func (t *Ticket) dropCore() {
	if !t.held {
		return
	}
	t.held = false
	g, p := t.group, t.group.pool
	p.holders = slices.DeleteFunc(p.holders, func(holder *Ticket) bool { return holder == t })
	g.quota.add(-1)
	used := time.Since(t.since)
	g.spent += used
	// Time held while nobody waited took nothing from the others.
	g.charge(min(used, maxCredit) - slice)
}
