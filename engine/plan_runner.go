package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/output"
)

const (
	defaultWindow = 16 << 20
	// maxOpenUnits keeps a checkpoint small while one slow unit holds up the fold.
	maxOpenUnits = 1024
)

// A planRunner is a Plan under way: a queue of open units that lanes compute in
// any order and that is folded from the front.
type planRunner[S, U, R any] struct {
	Plan[S, U, R]
	run *run

	// stateMu is held through each Fold, and before mu. Outside it, State and
	// output agree with the queue, unless unsettled is set: a Fold has failed,
	// or the task has State back.
	stateMu   longLock
	output    output.Mark
	unsettled bool

	mu           sync.Mutex
	open         []*openUnit[U, R]
	issued       int
	last         U
	issuedWeight float64
	exhausted    bool
	issuing      bool      // Next is being called, without mu
	issueEnded   sync.Cond // announces the end of issuing
	queuedBytes  int
	remoteUnits  int           // sent to the cluster and not yet back
	folding      bool          // some lane has taken on the folding
	changed      chan struct{} // closed at the next change, if anyone waits for one
}

// A longLock is a mutex that may be held across a slow write, so a wait for it can be given up.
type longLock chan struct{}

func (l longLock) Lock()   { l <- struct{}{} }
func (l longLock) Unlock() { <-l }

func (l longLock) LockWithin(timeout time.Duration) bool {
	select {
	case l <- struct{}{}:
		return true
	case <-time.After(timeout):
		return false
	}
}

type openUnit[U, R any] struct {
	unfolded U // all that is not folded yet
	pieces   []piece[U, R]
	rest     U // all that is not computed yet
	computed bool
	weight   float64 // of rest
	scope    *scope  // of rest
	taken    bool    // by a local lane
	remote   *remoteAttempt
	declined bool // by the cluster
}

type piece[U, R any] struct {
	result R
	rest   U
	bytes  int
}

func newPlanRunner[S, U, R any](w *Worker, plan Plan[S, U, R]) (*planRunner[S, U, R], error) {
	d := &planRunner[S, U, R]{Plan: plan, run: w.run, stateMu: make(longLock, 1)}
	d.issueEnded.L = &d.mu
	d.Window = cmp.Or(d.Window, defaultWindow)
	d.Lanes = min(cmp.Or(d.Lanes, w.Limits().Cores), w.Limits().Cores)
	if d.Weight == nil {
		d.Weight = func(U) float64 { return 1 }
	}
	if d.Size == nil {
		d.Size = func(R) int { return 0 }
	}
	if w.run.divided.Load() != nil {
		return nil, errors.New("a task may call Divide only once in a run")
	}
	err := cmp.Or(bytejson.Check[S](), bytejson.Check[U]())
	if !d.Bulky {
		err = cmp.Or(err, bytejson.Check[R]())
	}
	if err != nil {
		return nil, fmt.Errorf("keeping the plan's data: %w", err)
	}
	if w.keep != nil { // or a continued task would repeat some of its way here
		w.run.noteSaveErr(w.run.accept(w.scope, w.keep(), func() error { return nil }))
	}
	w.run.out.replaying = false
	if saved := w.run.planCheckpoint(); saved != nil {
		if err := d.load(saved); err != nil {
			return nil, err
		}
	}
	if d.Begin != nil {
		if err := d.Begin(w); err != nil {
			return nil, err
		}
	}
	d.output = w.run.out.mark()
	var divided divided = d
	w.run.divided.Store(&divided)
	return d, nil
}

func (d *planRunner[S, U, R]) compute(w *Worker) error {
	if err := d.fold(w); err != nil { // what the checkpoint had ready
		return err
	}
	if d.usesCluster() {
		return d.computeWithCluster(w)
	}
	return d.computeLocally(w)
}

func (d *planRunner[S, U, R]) computeLocally(w *Worker) error {
	return w.fan(d.Lanes, func(w *Worker, _ int) (more bool, err error) {
		unit, t, err := d.take(w)
		if unit == nil {
			return false, err
		}
		if err := w.Yield(); err != nil {
			return false, err
		}
		if t != nil {
			return true, d.race(w, unit, t)
		}
		return true, d.computeUnit(w, unit)
	})
}

// take returns a unit that no lane has, and any remote attempt at it, or nil if none is left.
func (d *planRunner[S, U, R]) take(w *Worker) (unit *openUnit[U, R], t *remoteAttempt, err error) {
	err = d.await(w, func() bool {
		if unit = d.orphanedRemote(); unit == nil {
			unit = d.vacant(func(*openUnit[U, R]) bool { return true })
		}
		if unit == nil {
			unit = d.slowestRemote()
		}
		if unit != nil {
			unit.taken, t = true, unit.remote
		}
		return unit != nil || d.exhausted
	})
	return unit, t, err
}

// vacant returns the first suitable unit that nobody has, issuing one if there
// is room. It needs mu, and lets go of it meanwhile.
func (d *planRunner[S, U, R]) vacant(suits func(*openUnit[U, R]) bool) *openUnit[U, R] {
	for {
		for _, unit := range d.open {
			if !unit.taken && !unit.computed && unit.remote == nil && suits(unit) {
				return unit
			}
		}
		switch {
		case d.exhausted || len(d.open) >= maxOpenUnits || d.queuedBytes > d.Window:
			return nil
		case d.issuing:
			d.issueEnded.Wait()
		default:
			unit := d.nextUnit()
			if d.exhausted = unit == nil; !d.exhausted {
				d.open = append(d.open, unit)
				d.issued, d.last = d.issued+1, unit.rest
				d.issuedWeight += unit.weight
				return unit
			}
		}
	}
}

// nextUnit calls the plan's code, which may be slow, without mu, which the loop needs.
func (d *planRunner[S, U, R]) nextUnit() *openUnit[U, R] {
	d.issuing = true
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		d.issuing = false
		d.issueEnded.Broadcast()
	}()
	next, ok := d.Next(d.issued, d.last)
	if !ok {
		return nil
	}
	return &openUnit[U, R]{unfolded: next, rest: next, weight: d.Weight(next), scope: newScope(nil)}
}

// await blocks, without a slot, until ready returns true. It calls ready with mu held.
func (d *planRunner[S, U, R]) await(w *Worker, ready func() bool) error {
	for {
		changed := d.unless(ready)
		if changed == nil {
			return nil
		}
		w.leave()
		select {
		case <-changed:
		case <-w.ctx.Done():
			return ErrStopped
		}
	}
}

// unless returns a channel that closes at the next change, or nil if ready is true now.
func (d *planRunner[S, U, R]) unless(ready func() bool) <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ready() {
		return nil
	}
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	return d.changed
}

// wake must follow, with mu held, every change that await could be waiting for.
func (d *planRunner[S, U, R]) wake() {
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

func (d *planRunner[S, U, R]) computeUnit(lane *Worker, unit *openUnit[U, R]) error {
	w := &Worker{run: lane.run, ctx: lane.ctx, seat: lane.seat, scope: unit.scope, seen: lane.seen}
	result, err := d.Kernel.Compute(w, unit.rest, func(result R, rest U) error {
		w.keep = nil // it described the unit before this piece was cut off
		w.scope = newScope(nil)
		d.handIn(unit, result, rest, w.scope)
		if err := d.fold(w); err != nil {
			return err
		}
		err := d.await(w, func() bool { return d.queuedBytes <= d.Window || d.holdsUpTheFold(unit) })
		return cmp.Or(err, w.Yield())
	})
	if err != nil {
		return err
	}
	var nothing U
	d.handIn(unit, result, nothing, nil)
	return d.fold(lane)
}

// holdsUpTheFold reports whether the window might never drain unless unit goes
// on: it is the front one, or its lane is needed for a front one that was sent away.
func (d *planRunner[S, U, R]) holdsUpTheFold(unit *openUnit[U, R]) bool {
	front := d.open[0]
	return len(front.pieces) == 0 && (front == unit || !front.taken)
}

// handIn queues a piece. The scope is that of rest, or nil if nothing is left.
func (d *planRunner[S, U, R]) handIn(unit *openUnit[U, R], result R, rest U, s *scope) {
	bytes, weight := d.Size(result), 0.0
	if s != nil {
		weight = d.Weight(rest)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	unit.pieces = append(unit.pieces, piece[U, R]{result: result, rest: rest, bytes: bytes})
	unit.rest, unit.weight, unit.scope, unit.computed = rest, weight, s, s == nil
	d.queuedBytes += bytes
}

// fold folds all that is ready, unless another lane is doing so already.
func (d *planRunner[S, U, R]) fold(w *Worker) error {
	for mine := false; d.claimFolding(mine); mine = true {
		if err := d.foldFront(w); err != nil {
			return err // folding stays set: nothing may be folded after a failure
		}
		// Only a pause or a stop is worth a break, as others may wait for the window.
		if w.run.paused.Load() || w.ctx.Err() != nil {
			if !w.takeTurn(w.ctx) {
				return ErrStopped
			}
		}
	}
	return nil
}

// claimFolding reports whether the caller should fold the front piece. Giving
// up the role and seeing nothing ready are one step, so no piece is stranded.
func (d *planRunner[S, U, R]) claimFolding(mine bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folding && !mine {
		return false
	}
	d.folding = len(d.open) > 0 && len(d.open[0].pieces) > 0
	return d.folding
}

func (d *planRunner[S, U, R]) foldFront(w *Worker) error {
	d.stateMu.Lock()
	defer d.stateMu.Unlock()
	d.mu.Lock()
	unit := d.open[0]
	front := unit.pieces[0]
	d.mu.Unlock()

	d.unsettled, w.folding = true, true
	err := d.Fold(w, front.result)
	w.folding = false
	if err != nil {
		return err
	}
	if err := w.run.out.flush(w); err != nil {
		return err
	}
	d.unsettled, d.output = false, w.run.out.mark()

	d.mu.Lock()
	defer d.mu.Unlock()
	unit.unfolded = front.rest
	unit.pieces[0] = piece[U, R]{}
	unit.pieces = unit.pieces[1:]
	if unit.computed && len(unit.pieces) == 0 {
		d.open = slices.Delete(d.open, 0, 1)
	}
	d.queuedBytes -= front.bytes
	d.wake()
	return nil
}

// progress is the part of the total weight that has been computed.
func (d *planRunner[S, U, R]) progress() (fraction float64, known bool) {
	if d.Total <= 0 {
		return 0, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	done := d.issuedWeight
	for _, unit := range d.open {
		if !unit.computed {
			inside, _ := unit.scope.fraction()
			left := unit.weight * (1 - inside)
			if unit.remote != nil {
				left = min(left, unit.weight-unit.remote.done)
			}
			done -= left
		}
	}
	return done / d.Total, true
}
