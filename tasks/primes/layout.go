package primes

import (
	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// A layout is how a search is cut into units under some limits. Each unit follows
// from the one before, so a job may continue under other limits with the same result.
type layout struct {
	search
	limit sieve.Limit
	// lanes is how many sieves fit in half the memory.
	lanes int
}

func (s search) layOut(limits engine.Limits) layout {
	l := layout{search: s, limit: sieve.Compact}
	if !s.streams() { // whose bitmaps wait in memory for the fold
		l.limit = sieveLimit(s.every, limits)
	}
	l.lanes = int(max(1, min(limits.Memory/2/l.laneMemory(), uint64(limits.Cores))))
	if s.to-s.from < 2*minPartWidth && !sieve.Narrow(s.from, s.to) { // one unit
		l.lanes = 1
	}
	return l
}

// sieveLimit is the highest at which a sieve for every core fits in a quarter of the memory.
func sieveLimit(every uint64, limits engine.Limits) sieve.Limit {
	const highest = 1<<64 - 1
	// Reporting so many milestones takes longer than any sieve.
	if 0 < every && every <= sieve.Compact.Stretch(highest)/maxMilestones {
		return sieve.Compact
	}
	limit := sieve.Ample
	for limit > sieve.Compact && uint64(limits.Cores)*limit.Memory(0, highest) > limits.Memory/4 {
		limit /= 2
	}
	return limit
}

func (l layout) laneMemory() uint64 {
	memory := l.limit.Memory(l.from, l.to)
	if l.streams() {
		memory += l.laneWindow()
	}
	return memory
}

// laneWindow lets a lane that streams finish its unit before the fold has reached it.
func (l layout) laneWindow() uint64 { return min(l.limit.Stretch(l.to), l.to-l.from)/sieve.Span + 1 }

func (l layout) next(i int, previous unit) (unit, bool) {
	u := unit{From: l.from, Query: l.query}
	if i > 0 {
		if previous.To == l.to {
			return unit{}, false
		}
		u.From = previous.To + 1
	}
	left := l.to - u.From // less one, so that it fits
	width := l.partWidth(u.From)
	if !l.streams() {
		// Units shrink as the end nears, so that all the cores finish together,
		// but in a long search stay worth sending to another machine.
		const tailUnits = 256
		wanted := max(left/tailUnits, min((l.to-l.from)/tailUnits, 2*pieceWidth))
		width *= max(1, min(wanted, maxUnitWidth)/width)
		if u.Every = l.every; !l.tooManyMilestones() && 0 < l.every && l.every <= width/maxMilestones {
			width = l.every * maxMilestones
		}
	}
	u.To = u.From + min(width-1, left)
	if lanes := min(l.lanes, maxUnitLanes); lanes > 1 && u.From == l.from && u.To == l.to && sieve.Narrow(l.from, l.to) {
		u.Lanes = lanes
	}
	return u, true
}

// partWidth is that of the search's parts near n. Equal parts, and as many for
// each lane, leave no sliver that costs a whole set-up.
func (l layout) partWidth(n uint64) uint64 {
	total := l.to - l.from // less one, so that it fits
	if sieve.Narrow(l.from, l.to) {
		return total + 1
	}
	parts := total/l.limit.Stretch(n) + 1
	// Many narrow parts would spend most of their time on the set-up.
	lanes := min(uint64(l.lanes), max(2, total/max(minPartWidth, sieve.Compact.Stretch(n)/4)+1))
	return total/((parts+lanes-1)/lanes*lanes) + 1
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
	return n*sum/samples + sieve.SetUpCost(s.from, s.to, n)
}
