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

// tooManyMilestones reports whether one stretch of the sieve has more than can be
// sent between machines. Narrower units would repeat the sieve's set-up, so the search stays here.
func (s search) tooManyMilestones() bool {
	return s.every > 0 && s.every <= sieve.Compact.Stretch(s.to)/maxMilestones
}

func (s search) Run(w *engine.Worker) error {
	if s.streams() {
		return s.stream(w)
	}
	return engine.Divide(w, s.tallyPlan(w.Limits()))
}

// Instantly serves a search that has no milestones and no list, and takes a few milliseconds at most.
func (s search) Instantly() engine.Values {
	if s.streams() || s.every > 0 || s.Gaps || !sieve.Quick(s.from, s.to) {
		return nil
	}
	var found findings
	err := new(sieve.Sieve).Range(s.from, s.to, func() error { return nil }, func(g sieve.Segment) error {
		found = s.join(found, s.find(g, 0))
		return nil
	})
	if err != nil {
		return nil // Run reports it
	}
	return s.report(found).Values
}

// tallyPlan is the plan of a search that does not stream.
func (s search) tallyPlan(limits engine.Limits) engine.Plan[findings, unit, findings] {
	found := new(findings)
	plan := newPlan[findings](s.layOut(limits), found)
	plan.Kernel = tallyKernel()
	if s.every > 0 && s.every < pieceWidth {
		// Milestones are computed faster than they are reported, so lanes must wait for the fold.
		plan.Size = func(findings) int { return findingsBytes }
		plan.Window = max(plan.Lanes, 8) * maxMilestones * findingsBytes
	}
	if s.tooManyMilestones() {
		plan.Kernel.Name, plan.Kernel.Check = "", unit.checkLocal
		plan.Window = maxMilestones * findingsBytes
	}
	hint := s.countHint()
	plan.Fold = func(w *engine.Worker, piece findings) error {
		err := s.appendPiece(w, found, piece)
		report := s.report(*found)
		if found.Through < s.to {
			report.Hint = hint
		}
		w.Report(report)
		return err
	}
	return plan
}

// appendPiece extends found by a piece that has no milestone before its end, except for gaps.
func (s search) appendPiece(w *engine.Worker, found *findings, piece findings) error {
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
func newPlan[R any](l layout, found *findings) engine.Plan[findings, unit, R] {
	return engine.Plan[findings, unit, R]{
		State: found,
		Begin: func(w *engine.Worker) error {
			if found.Through > 0 {
				w.Report(l.report(*found))
			}
			return nil
		},
		Next:   l.next,
		Weight: l.weight,
		Total:  l.costOfFirst(float64(l.to-l.from) + 1),
		Lanes:  l.lanes,
	}
}

func (s search) Needs(limits engine.Limits) engine.Needs {
	l := s.layOut(limits)
	needs := engine.Needs{Memory: uint64(l.lanes)*l.laneMemory() + sieve.TableMemory(s.from, s.to)}
	if s.list {
		needs.Output, needs.OutputBytes = engine.OutputStream, s.listBytes()
	}
	return needs
}
