// Package plan keeps the books of a plan under way: a queue of open units that
// are computed in any order, here or on other machines, and folded from the
// front. It starts no goroutine, and leaves computing and folding to its caller.
package plan

import (
	"slices"
	"sync"

	"github.com/quern-tui/quern/engine/checkpoint"
)

// maxOpenUnits keeps a checkpoint small while one slow unit holds up the fold.
const maxOpenUnits = 1024

// A Scope is what the code that computes a unit has told of it so far.
type Scope interface {
	Fraction() (fraction float64, known bool)
	Offered() *checkpoint.UnitState
}

// Rules describe units U with results R. But for NewScope they are as in an
// engine.Plan, and only Check may be nil.
type Rules[U, R any, C Scope] struct {
	Next     func(i int, previous U) (U, bool)
	Check    func(U) error
	Weight   func(U) float64
	Total    float64
	Size     func(R) int
	Window   int
	Bulky    bool
	NewScope func(offered *checkpoint.UnitState) C
}

// A Queue is the units of one plan. Its methods may be called from any goroutine.
// Those that cannot go on at once return a channel, which closes when they may.
type Queue[U, R any, C Scope] struct {
	rules Rules[U, R, C]

	mu           sync.Mutex
	open         []*unit[U, R, C]
	issued       int
	last         U
	issuedWeight float64
	exhausted    bool
	issuing      bool      // Next is being called, without mu
	issueEnded   sync.Cond // announces the end of issuing
	queuedBytes  int
	away         int           // units sent to the cluster and not yet back
	folding      bool          // someone has taken on the folding
	changed      chan struct{} // closed at the next change, if anyone waits for one
}

type unit[U, R any, C Scope] struct {
	unfolded U // all that is not folded yet
	pieces   []piece[U, R]
	rest     U // all that is not computed yet
	computed bool
	weight   float64 // of rest
	scope    C       // of rest
	taken    bool    // by a local lane
	remote   *RemoteAttempt
	declined bool // by the cluster
}

type piece[U, R any] struct {
	result R
	rest   U
	bytes  int
}

// A Claim is a unit as it stood when it was handed out.
type Claim[U, R any, C Scope] struct {
	Rest   U
	Weight float64
	Scope  C
	// Remote is set if another machine has the unit.
	Remote *RemoteAttempt

	unit *unit[U, R, C]
}

func (u *unit[U, R, C]) claim() *Claim[U, R, C] {
	return &Claim[U, R, C]{Rest: u.rest, Weight: u.weight, Scope: u.scope, Remote: u.remote, unit: u}
}

// NewQueue returns the queue of a plan that has not begun.
func NewQueue[U, R any, C Scope](rules Rules[U, R, C]) *Queue[U, R, C] {
	q := &Queue[U, R, C]{rules: rules}
	q.issueEnded.L = &q.mu
	return q
}

// Take returns a unit for a local lane, or two nils if none is left. A remote
// unit is given out first if noMachines says so, and else last.
func (q *Queue[U, R, C]) Take(noMachines func() bool) (*Claim[U, R, C], <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var u *unit[U, R, C]
	if q.away > 0 && noMachines() {
		u = q.slowestRemote()
	}
	if u == nil {
		u = q.vacant(func(*unit[U, R, C]) bool { return true })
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

// vacant returns the first suitable unit that nobody has, issuing one if there
// is room. It needs mu, and lets go of it meanwhile.
func (q *Queue[U, R, C]) vacant(suits func(*unit[U, R, C]) bool) *unit[U, R, C] {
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

// nextUnit calls the plan's code, which may be slow, without mu, which Progress needs.
func (q *Queue[U, R, C]) nextUnit() *unit[U, R, C] {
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
	return &unit[U, R, C]{unfolded: next, rest: next, weight: q.rules.Weight(next), scope: q.rules.NewScope(nil)}
}

// nextChange needs mu.
func (q *Queue[U, R, C]) nextChange() <-chan struct{} {
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	return q.changed
}

// wake must follow, with mu held, every change that anyone could be waiting for.
func (q *Queue[U, R, C]) wake() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

// Emit queues the result of a unit's first part, and returns the scope of its rest.
func (q *Queue[U, R, C]) Emit(c *Claim[U, R, C], result R, rest U) C {
	bytes, weight, scope := q.rules.Size(result), q.rules.Weight(rest), q.rules.NewScope(nil)
	q.mu.Lock()
	defer q.mu.Unlock()
	u := c.unit
	u.pieces = append(u.pieces, piece[U, R]{result: result, rest: rest, bytes: bytes})
	u.rest, u.weight, u.scope = rest, weight, scope
	q.queuedBytes += bytes
	return scope
}

// Finish queues the results of all that was left of a unit, unless the other side of a race has.
func (q *Queue[U, R, C]) Finish(c *Claim[U, R, C], results ...R) {
	if c.Remote != nil {
		defer c.Remote.finish()
	}
	pieces, bytes := make([]piece[U, R], len(results)), 0
	for i, result := range results {
		pieces[i] = piece[U, R]{result: result, bytes: q.rules.Size(result)}
		bytes += pieces[i].bytes
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if u := c.unit; !u.computed {
		var none C
		u.pieces, u.computed, u.scope = append(u.pieces, pieces...), true, none
		q.queuedBytes += bytes
	}
}

// Crowded returns nil if a unit that has emitted may go on. It may while the
// window has room, or if that might never drain without it: the unit is the
// front one, or its lane is needed for a front one that was sent away.
func (q *Queue[U, R, C]) Crowded(c *Claim[U, R, C]) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if front := q.open[0]; q.queuedBytes <= q.rules.Window || len(front.pieces) == 0 && (front == c.unit || !front.taken) {
		return nil
	}
	return q.nextChange()
}

// ClaimFolding returns the front result if the caller should fold it. It is then
// the caller's role, which it says by mine, until no result is ready. Giving
// up the role and seeing nothing ready are one step, so no result is stranded.
func (q *Queue[U, R, C]) ClaimFolding(mine bool) (result R, ok bool) {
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

// Folded drops the front result.
func (q *Queue[U, R, C]) Folded() {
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
func (q *Queue[U, R, C]) Progress() (fraction float64, known bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	done := q.issuedWeight
	for _, u := range q.open {
		if !u.computed {
			inside, _ := u.scope.Fraction()
			left := u.weight * (1 - inside)
			if u.remote != nil {
				left = min(left, u.weight-u.remote.done)
			}
			done -= left
		}
	}
	return q.share(done), q.rules.Total > 0
}

func (q *Queue[U, R, C]) share(weight float64) float64 {
	if q.rules.Total <= 0 {
		return 0
	}
	return weight / q.rules.Total
}

// Scopes are those of the units not yet computed.
func (q *Queue[U, R, C]) Scopes() (scopes []C) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, u := range q.open {
		if !u.computed {
			scopes = append(scopes, u.scope)
		}
	}
	return scopes
}
