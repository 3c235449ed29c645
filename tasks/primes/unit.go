package primes

import (
	"fmt"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

const (
	// maxMilestones in a unit keep its pieces small enough to store and send.
	maxMilestones = 1000
	// pieceWidth numbers take some tens of milliseconds.
	pieceWidth = 1 << 29
	// minSharedWidth numbers are worth a second core.
	minSharedWidth = 1 << 24
	// maxUnitWidth numbers take seconds at most.
	maxUnitWidth = 1 << 34
)

// A unit is the numbers from From to To, inclusive. A piece of its result ends
// at each multiple of Every, if that is set. Stored jobs depend on these names.
type unit struct {
	From  uint64 `json:"from"`
	To    uint64 `json:"to"`
	Every uint64 `json:"every,omitempty"`
	Query query  `json:"query,omitzero"`
}

// checkLocal refuses a unit that cannot be computed.
func (u unit) checkLocal() error {
	if u.From > u.To || u.To-u.From >= maxUnitWidth {
		return fmt.Errorf("a unit must hold 1 to %d numbers, not those from %d to %d", uint64(maxUnitWidth), u.From, u.To)
	}
	if k := u.Query.Tuplet; k != 0 && (k < sieve.MinTuplet || k > sieve.MaxTuplet) {
		return fmt.Errorf("a tuplet cannot have %d primes", k)
	}
	return nil
}

// check refuses a unit whose result would be too large to send.
func (u unit) check() error {
	if err := u.checkLocal(); err != nil {
		return err
	}
	if u.Every > 0 && (u.To-u.From)/u.Every > maxMilestones {
		return fmt.Errorf("a unit may hold %d milestones, not one every %d from %d to %d", maxMilestones, u.Every, u.From, u.To)
	}
	return nil
}

// after is what is left of the unit once through, which is below To, is done.
func (u unit) after(through uint64) unit {
	u.From = through + 1
	return u
}

// isMultiple reports whether a milestone at every so many falls on n.
func isMultiple(n, every uint64) bool { return every > 0 && n > 0 && n%every == 0 }

// nextStop is the first n from first to last that isMultiple of every, or else last.
func nextStop(first, last, every uint64) uint64 {
	if every == 0 || last == 0 {
		return last
	}
	first = max(first, 1)
	return first + min(every-1-(first-1)%every, last-first)
}

// tallyKernel counts the primes of a unit, on this machine or another.
func tallyKernel() engine.Kernel[unit, findings] {
	sieves := new(freeList[sieve.Sieve])
	return engine.Kernel[unit, findings]{
		Name:    "primes",
		Version: 2,
		Check:   unit.check,
		Memory:  func(u unit) uint64 { return sieve.Memory(u.From, u.To) },
		Compute: func(w *engine.Worker, u unit, emit engine.Emit[unit, findings]) (findings, error) {
			s := sieves.take()
			defer sieves.put(s)
			return tallyUnit(w, s, u, emit)
		},
	}
}

func tallyUnit(w *engine.Worker, s *sieve.Sieve, u unit, emit engine.Emit[unit, findings]) (findings, error) {
	var piece findings
	var longest uint64 // of the gaps so far
	err := s.Range(u.From, u.To, w.Yield, func(g sieve.Segment) error {
		w.Count(g.Last - g.First + 1)
		for {
			stop := nextStop(g.First, g.Last, u.Every)
			piece = u.Query.join(piece, u.Query.find(g.Slice(g.First, stop), longest))
			longest = max(longest, piece.longestGap().Length)
			if stop < u.To && (isMultiple(stop, u.Every) || stop-u.From >= pieceWidth) {
				u = u.after(stop)
				if err := emit(piece, u); err != nil {
					return err
				}
				piece = findings{}
			}
			if stop == g.Last {
				return nil
			}
			g = g.Slice(stop+1, g.Last)
		}
	})
	return piece, err
}
