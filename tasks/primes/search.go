package primes

import (
	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// A search is the task that sieves from from to to, inclusive.
type search struct {
	from, to          uint64
	every, everyCount uint64 // zero for no such milestones
	list              bool
	query
}

// streams reports whether the fold needs the primes themselves, not only their
// tally. No unit can know which of its primes is the Kth.
func (s search) streams() bool { return s.list || s.everyCount > 0 }

// crowded reports whether one stretch of the sieve has too many milestones to
// send between machines. Narrower units would repeat the sieve's set-up, so the search stays here.
func (s search) crowded() bool {
	return s.every > 0 && s.every <= sieve.Stretch(s.to)/maxMilestones
}

func (s search) Run(w *engine.Worker) error {
	if s.streams() {
		return s.stream(w)
	}
	return engine.Divide(w, s.tallyPlan(w.Limits()))
}

// tallyPlan is the plan of a search that does not stream.
func (s search) tallyPlan(limits engine.Limits) engine.Plan[findings, unit, findings] {
	found := new(findings)
	plan := newPlan[findings](s, limits, found)
	plan.Kernel = tallyKernel()
	if s.every > 0 && s.every < pieceWidth {
		// Milestones are computed faster than they are reported, so lanes must wait for the fold.
		plan.Size = func(findings) int { return findingsBytes }
		plan.Window = max(plan.Lanes, 8) * maxMilestones * findingsBytes
	}
	if s.crowded() {
		plan.Kernel.Name, plan.Kernel.Check = "", unit.checkLocal
		plan.Window = maxMilestones * findingsBytes
	}
	hint := s.countHint()
	plan.Fold = func(w *engine.Worker, piece findings) error {
		err := s.absorb(w, found, piece)
		report := s.report(*found)
		if found.Through < s.to {
			report.Hint = hint
		}
		w.Report(report)
		return err
	}
	return plan
}

// absorb extends found by a piece that has no milestone before its end, except for gaps.
func (s search) absorb(w *engine.Worker, found *findings, piece findings) error {
	records := len(found.Records)
	*found = s.join(*found, piece)
	for _, record := range found.Records[records:] {
		if err := w.Milestone(record.values()...); err != nil {
			return err
		}
	}
	if isMultiple(found.Through, s.every) || piece.Count > 0 && isMultiple(found.Count, s.everyCount) {
		return w.Milestone(s.milestone(*found)...)
	}
	return nil
}

// newPlan is all of a search's plan that does not depend on its pieces, R.
func newPlan[R any](s search, limits engine.Limits, found *findings) engine.Plan[findings, unit, R] {
	return engine.Plan[findings, unit, R]{
		State: found,
		Begin: func(w *engine.Worker) error {
			if found.Through > 0 {
				w.Report(s.report(*found))
			}
			return nil
		},
		Next:   s.next,
		Weight: s.weight,
		Total:  s.costOfFirst(float64(s.to-s.from) + 1),
		Lanes:  s.lanes(limits),
	}
}

func (s search) next(i int, previous unit) (unit, bool) {
	u := unit{From: s.from, Query: s.query}
	if i > 0 {
		if previous.To == s.to {
			return unit{}, false
		}
		u.From = previous.To + 1
	}
	// Equal parts, and an even number of them, leave no sliver that costs a whole set-up.
	left, total := s.to-u.From, s.to-s.from // each less one, so that it fits
	parts := total/sieve.Stretch(u.From) + 1
	if total >= minSharedWidth {
		parts += parts % 2
	}
	width := total/parts + 1
	if !s.streams() {
		// Units shrink as the end nears, so that all the cores finish together,
		// but in a long search stay worth sending to another machine.
		const tailUnits = 256
		wanted := max(left/tailUnits, min(total/tailUnits, 2*pieceWidth))
		width *= max(1, min(wanted, maxUnitWidth)/width)
		if u.Every = s.every; !s.crowded() && 0 < s.every && s.every <= width/maxMilestones {
			width = s.every * maxMilestones
		}
	}
	u.To = u.From + min(width-1, left)
	return u, true
}

func (s search) weight(u unit) float64 {
	return s.costOfFirst(float64(u.To-s.from)+1) - s.costOfFirst(float64(u.From-s.from))
}

// costOfFirst is proportional to the time that the search's first n numbers
// take. Weights are its differences, so they add up however the range is cut.
func (s search) costOfFirst(n float64) float64 {
	const samples = 8
	sum := 0.0
	for i := range samples {
		sum += sieve.Cost(float64(s.from) + n*(float64(i)+0.5)/samples)
		if s.list && s.Tuplet == 0 {
			sum += printCost
		}
	}
	return n * sum / samples
}

// lanes is how many sieves fit in half the memory.
func (s search) lanes(limits engine.Limits) int {
	return int(max(1, min(limits.Memory/2/s.laneMemory(), uint64(limits.Cores))))
}

func (s search) laneMemory() uint64 {
	memory := sieve.Memory(s.from, s.to)
	if s.streams() {
		memory += s.laneWindow()
	}
	return memory
}

func (s search) Needs(limits engine.Limits) engine.Needs {
	needs := engine.Needs{Memory: uint64(s.lanes(limits)) * s.laneMemory()}
	if s.list {
		needs.Output, needs.OutputBytes = engine.OutputStream, s.listBytes()
	}
	return needs
}
