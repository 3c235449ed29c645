package plan

import (
	"slices"
	"sync"

	"github.com/quern-tui/quern/engine/internal/scope"
)

// maxOpenUnits keeps a checkpoint small while one slow unit holds up the fold.
const maxOpenUnits = 1024

// Rules describe units U with results R. They are as in an engine.Plan, but only Check may be nil.
type Rules[U, R any] struct {
	Next   func(i int, previous U) (U, bool)
	Check  func(U) error
	Weight func(U) float64
	Total  float64
	Size   func(R) int
	Window int
	Bulky  bool
}

// A queue holds a plan's open units: those that are issued and not wholly folded.
// They are computed in any order and folded from the front. Its methods may be called
// from any goroutine. One that cannot go on yet returns a channel that closes when it may.
type queue[U, R any] struct {
	rules Rules[U, R]

	mu           sync.Mutex
	open         []*unit[U, R]
	issued       int
	last         U
	issuedWeight float64
	exhausted    bool
	issuing      bool      // Next is being called, without mu
	issueEnded   sync.Cond // announces the end of issuing
	queuedBytes  int
	sent         int           // units sent to the cluster and not yet back
	folding      bool          // a goroutine is folding
	changed      chan struct{} // closed at the next change, if anyone waits for one
}

type unit[U, R any] struct {
	unfolded U // all that is not folded yet
	pieces   []piece[U, R]
	rest     U // all that is not computed yet
	computed bool
	weight   float64      // of rest
	scope    *scope.Scope // of rest
	taken    bool         // by a local lane
	remote   *remoteAttempt
	declined bool // by the cluster
}

type piece[U, R any] struct {
	result R
	rest   U
	bytes  int
}

// A claim is a unit as it stood when it was handed out.
type claim[U, R any] struct {
	unit   *unit[U, R]
	rest   U
	weight float64
	scope  *scope.Scope
	remote *remoteAttempt // set if another machine has the unit
}

func (u *unit[U, R]) claim() *claim[U, R] {
	return &claim[U, R]{rest: u.rest, weight: u.weight, scope: u.scope, remote: u.remote, unit: u}
}

// newQueue returns the queue of a plan that has not begun.
func newQueue[U, R any](rules Rules[U, R]) *queue[U, R] {
	q := &queue[U, R]{rules: rules}
	q.issueEnded.L = &q.mu
	return q
}

// take returns a unit for a local lane, or two nils if none is left. A unit that was
// sent to the cluster is taken last, or first if noMachines reports that none can return it.
func (q *queue[U, R]) take(noMachines func() bool) (*claim[U, R], <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var u *unit[U, R]
	if q.sent > 0 && noMachines() {
		u = q.slowestRemote()
	}
	if u == nil {
		u = q.firstFree(func(*unit[U, R]) bool { return true })
	}
	if u == nil {
		u = q.slowestRemote()
	}
	switch {
	case u != nil:
		u.taken = true
		return u.claim(), nil
	case q.exhausted:
		return nil, nil
	}
	return nil, q.nextChange()
}

// firstFree returns the first suitable unit that nobody has, issuing one if there
// is room. It needs mu, and lets go of it meanwhile.
func (q *queue[U, R]) firstFree(suits func(*unit[U, R]) bool) *unit[U, R] {
	for {
		for _, u := range q.open {
			if !u.taken && !u.computed && u.remote == nil && suits(u) {
				return u
			}
		}
		switch {
		case q.exhausted || len(q.open) >= maxOpenUnits || q.queuedBytes > q.rules.Window:
			return nil
		case q.issuing:
			q.issueEnded.Wait()
		default:
			u := q.nextUnit()
			if q.exhausted = u == nil; !q.exhausted {
				q.open = append(q.open, u)
				q.issued, q.last = q.issued+1, u.rest
				q.issuedWeight += u.weight
				return u
			}
		}
	}
}

// nextUnit lets go of mu while it calls the plan's code, so that a slow Next does not hold up Progress.
func (q *queue[U, R]) nextUnit() *unit[U, R] {
	q.issuing = true
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		q.issuing = false
		q.issueEnded.Broadcast()
	}()
	next, ok := q.rules.Next(q.issued, q.last)
	if !ok {
		return nil
	}
	return &unit[U, R]{unfolded: next, rest: next, weight: q.rules.Weight(next), scope: scope.New(nil)}
}

// nextChange needs mu.
func (q *queue[U, R]) nextChange() <-chan struct{} {
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	return q.changed
}

// wake must follow, with mu held, every change that anyone could be waiting for.
func (q *queue[U, R]) wake() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

// emit queues the result of a unit's first part, and returns the scope of its rest.
func (q *queue[U, R]) emit(c *claim[U, R], result R, rest U) *scope.Scope {
	bytes, weight, restScope := q.rules.Size(result), q.rules.Weight(rest), scope.New(nil)
	q.mu.Lock()
	defer q.mu.Unlock()
	u := c.unit
	u.pieces = append(u.pieces, piece[U, R]{result: result, rest: rest, bytes: bytes})
	u.rest, u.weight, u.scope = rest, weight, restScope
	q.queuedBytes += bytes
	return restScope
}

// finish queues the results of all that was left of a unit, unless the other side of a race did so first.
func (q *queue[U, R]) finish(c *claim[U, R], results ...R) {
	if c.remote != nil {
		defer c.remote.cancel()
	}
	pieces, bytes := make([]piece[U, R], len(results)), 0
	for i, result := range results {
		pieces[i] = piece[U, R]{result: result, bytes: q.rules.Size(result)}
		bytes += pieces[i].bytes
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if u := c.unit; !u.computed {
		u.pieces, u.computed, u.scope = append(u.pieces, pieces...), true, nil
		q.queuedBytes += bytes
	}
}

// awaitWindow returns nil if a unit that has emitted a piece may go on, as it may while
// the window has room. It also may if the window could not drain otherwise: it is
// the front unit, or its lane is needed to race a front unit that is on another machine.
func (q *queue[U, R]) awaitWindow(c *claim[U, R]) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if front := q.open[0]; q.queuedBytes <= q.rules.Window || len(front.pieces) == 0 && (front == c.unit || !front.taken) {
		return nil
	}
	return q.nextChange()
}

// claimFolding returns the front result if the caller should fold it. One goroutine
// folds at a time: after a true, it must call again with mine set until it gets a false.
// It stops being the folder in the same step as it finds nothing ready, so no result is missed.
func (q *queue[U, R]) claimFolding(mine bool) (result R, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.folding && !mine {
		return result, false
	}
	if q.folding = len(q.open) > 0 && len(q.open[0].pieces) > 0; q.folding {
		result = q.open[0].pieces[0].result
	}
	return result, q.folding
}

// dropFolded drops the front result.
func (q *queue[U, R]) dropFolded() {
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.open[0]
	u.unfolded = u.pieces[0].rest
	q.queuedBytes -= u.pieces[0].bytes
	u.pieces[0] = piece[U, R]{}
	if u.pieces = u.pieces[1:]; u.computed && len(u.pieces) == 0 {
		q.open = slices.Delete(q.open, 0, 1)
	}
	q.wake()
}

// Progress is the part of the total weight that has been computed. It never waits for the plan's code.
func (q *queue[U, R]) Progress() (fraction float64, known bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	done := q.issuedWeight
	for _, u := range q.open {
		if !u.computed {
			inside, _ := u.scope.Progress()
			left := u.weight * (1 - inside)
			if u.remote != nil {
				left = min(left, u.weight-u.remote.done)
			}
			done -= left
		}
	}
	return q.share(done), q.rules.Total > 0
}

func (q *queue[U, R]) share(weight float64) float64 {
	if q.rules.Total <= 0 {
		return 0
	}
	return weight / q.rules.Total
}

// Scopes are those of the units not yet computed.
func (q *queue[U, R]) Scopes() (scopes []*scope.Scope) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, u := range q.open {
		if !u.computed {
			scopes = append(scopes, u.scope)
		}
	}
	return scopes
}
