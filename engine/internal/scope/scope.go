// Package scope keeps the progress and the offered state of a piece of work:
// a whole task, or one unit of its plan.
package scope

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
)

// OfferPeriod is the least time between two offers of state that are written.
const OfferPeriod = 2 * time.Second

// A Scope is what engine.Worker's Progress, Keep and Offer refer to. Its methods
// may be called from any goroutine. Its fields belong to the one that does the work.
type Scope struct {
	// OfferDue is when the next offer is worth writing.
	OfferDue time.Time
	// WritePending, if set, writes state that is newer than Offered. It is for when
	// the task returns unfinished, and calls yield between chunks.
	WritePending func(yield func() error) error
	// PendingDue is when WritePending is next worth renewing.
	PendingDue time.Time

	progress atomic.Uint64 // a float64's bits, plus one; zero while it is unknown
	offered  atomic.Pointer[checkpoint.UnitState]
}

// New returns the scope of work that continues from offered, or with nil from its beginning.
func New(offered *checkpoint.UnitState) *Scope {
	s := &Scope{OfferDue: time.Now().Add(OfferPeriod)}
	if offered != nil {
		s.SetOffered(offered)
		if offered.Progress > 0 { // a task that tells none is stored with zero
			s.SetProgress(offered.Progress)
		}
	}
	return s
}

// Progress runs from 0 to 1.
func (s *Scope) Progress() (fraction float64, known bool) {
	bits := s.progress.Load()
	if bits == 0 {
		return 0, false
	}
	return math.Float64frombits(bits - 1), true
}

// SetProgress brings fraction into range, and ignores NaN.
func (s *Scope) SetProgress(fraction float64) {
	if !math.IsNaN(fraction) {
		s.progress.Store(math.Float64bits(min(max(fraction, 0), 1)) + 1)
	}
}

// ClearProgress makes the progress unknown again.
func (s *Scope) ClearProgress() { s.progress.Store(0) }

// Offered is the state that was last written, or nil.
func (s *Scope) Offered() *checkpoint.UnitState { return s.offered.Load() }

// SetOffered replaces it.
func (s *Scope) SetOffered(state *checkpoint.UnitState) { s.offered.Store(state) }
