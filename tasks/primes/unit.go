package primes

import (
	"fmt"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/internal/freelist"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

const (
	// maxMilestones in a unit keep its pieces small enough to store and send.
	maxMilestones = 1000
	// pieceWidth numbers take some tens of milliseconds.
	pieceWidth = 1 << 29
	// minPartWidth numbers are worth a core.
	minPartWidth = 1 << 23
	// maxUnitLanes is the most cores that gain by sharing one unit.
	maxUnitLanes = 16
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
	// Lanes is how many cores may share the sieving primes of a [sieve.Narrow] unit.
	Lanes int `json:"lanes,omitempty"`
}

// checkLocal refuses a unit that cannot be computed.
func (u unit) checkLocal() error {
	if u.From > u.To || u.To-u.From >= maxUnitWidth {
		return fmt.Errorf("a unit must hold 1 to %d numbers, not those from %d to %d", uint64(maxUnitWidth), u.From, u.To)
	}
	if u.Lanes < 0 || u.Lanes > maxUnitLanes {
		return fmt.Errorf("a unit cannot have %d lanes", u.Lanes)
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

// memory is the most that computing the unit takes, under any limits.
func (u unit) memory() uint64 {
	return uint64(max(u.Lanes, 1))*sieve.Ample.Memory(u.From, u.To) + sieve.TableMemory(u.From, u.To)
}

// share lets a sieve use the unit's lanes.
func (u unit) share(w *engine.Worker, s *sieve.Sieve) {
	s.Lanes = min(u.Lanes, w.Limits().Cores)
	s.Parallel = func(n int, body func(int, func() error) error) error {
		return w.Parallel(n, func(w *engine.Worker, _, i int) error { return body(i, w.Yield) })
	}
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
	sieves, table := new(freelist.List[sieve.Sieve]), new(sieve.Table)
	return engine.Kernel[unit, findings]{
		Name:    "primes",
		Version: 2,
		Check:   unit.check,
		Memory:  unit.memory,
		Compute: func(w *engine.Worker, u unit, emit engine.Emit[unit, findings]) (findings, error) {
			s := sieves.Get()
			defer sieves.Put(s)
			s.Table = table
			return tallyUnit(w, s, u, emit)
		},
	}
}

func tallyUnit(w *engine.Worker, s *sieve.Sieve, u unit, emit engine.Emit[unit, findings]) (findings, error) {
	var piece findings
	var longest uint64 // of the gaps so far
	next := u.From     // the work is as far as this number
	advance := func(through uint64) {
		if through >= next {
			w.Count(through - next + 1)
			next = through + 1
		}
		w.Progress(float64(next-u.From) / float64(u.To-u.From+1))
	}
	u.share(w, s)
	s.Limit, s.Progress = sieveLimit(u.Every, w.Limits()), advance
	err := s.Range(u.From, u.To, w.Yield, func(g sieve.Segment) error {
		advance(g.Last)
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
