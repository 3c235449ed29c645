package primes

import (
	"cmp"
	"slices"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/gourdon"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// Costs are in nanoseconds on one fast core.
const (
	// formulaSetUp is what the formula takes however small x is.
	formulaSetUp = 1e6
	// hintCost is how long a search must be for --count-only to be worth a mention.
	hintCost = 10e9
)

// A count is the task that finds how many primes lie from from to to, inclusive.
// It takes π(to) − π(from−1) by formula, or sieves the range if that is quicker.
type count struct {
	from, to uint64
	// planned is worked out once, as that takes as long as a small count.
	planned func() *countPlan
}

func newCount(from, to uint64) count {
	return count{from, to, sync.OnceValue(search{from: from, to: to}.countPlan)}
}

// plan returns one of the caller's own.
func (c count) plan(limits engine.Limits) *countPlan {
	p := *c.planned()
	p.search = p.search.layOut(limits)
	return &p
}

// countState is what a count has folded. Stored jobs depend on these names.
type countState struct {
	// To is the upper bound. That of --nth is an estimate, which another processor may round differently.
	To uint64 `json:"to,omitempty"`
	// Count is what the finished parts come to.
	Count uint64 `json:"count"`
	// Sums are those of the π under way.
	Sums gourdon.Sums `json:"sums"`
}

// A countPlan cuts a count into units. Each follows from the one before, so a
// stored job keeps the method and the formula that it began with.
type countPlan struct {
	search layout
	// upper and lower are for π(to) and π(from−1), and nil where that is too small for the formula.
	upper, lower *gourdon.Schedule
	current      *gourdon.Schedule
}

func (s search) countPlan() *countPlan {
	p := &countPlan{search: layout{search: s}}
	if s.to >= gourdon.MinX {
		p.upper = gourdon.NewSchedule(gourdon.Choose(s.to))
	}
	if s.from > gourdon.MinX {
		p.lower = gourdon.NewSchedule(p.upper.Formula().Below(s.from - 1))
	}
	p.current = p.upper
	return p
}

func (p *countPlan) formulaCost() float64 {
	if p.lower == nil {
		return p.upper.Cost()
	}
	return p.upper.Cost() + p.lower.Cost()
}

func (s search) cost() float64 { return s.costOfFirst(float64(s.to-s.from)+1) * gourdon.SieveCost }

func (p *countPlan) sieves() bool {
	return p.upper == nil || p.search.cost() < formulaSetUp+p.formulaCost()
}

func (p *countPlan) next(i int, previous countUnit) (countUnit, bool) {
	var slice gourdon.Slice
	switch {
	case i == 0 && p.sieves():
		u, more := p.search.next(0, unit{})
		return countUnit{Range: &u}, more
	case previous.Range != nil:
		u, more := p.search.next(i, *previous.Range)
		return countUnit{Range: &u}, more
	case i == 0:
		slice = p.upper.First()
	case previous.Slice.End < 1:
		if p.current == nil || p.current.Formula() != previous.Slice.Formula {
			p.current = gourdon.NewSchedule(previous.Slice.Formula)
		}
		slice = p.current.Next(*previous.Slice)
	case previous.Slice.X == p.search.to && p.lower != nil:
		slice = p.lower.First()
	default:
		return countUnit{}, false
	}
	return countUnit{Slice: &slice}, true
}

// weight is the unit's share of the whole.
func (p *countPlan) weight(u countUnit) float64 {
	if u.Range != nil {
		return p.search.weight(*u.Range) * gourdon.SieveCost / p.search.cost()
	}
	share := p.upper.Cost() / p.formulaCost()
	if u.Slice.X != p.search.to {
		share = 1 - share
	}
	return share * p.upper.Share(*u.Slice)
}

func (c count) Needs(limits engine.Limits) engine.Needs {
	p := c.plan(limits)
	if p.sieves() {
		return p.search.Needs(limits)
	}
	memory := p.upper.Formula().Memory(limits.Cores)
	if p.lower != nil && p.lower.Formula().TablesKey() != p.upper.Formula().TablesKey() {
		memory += p.lower.Formula().Memory(0)
	}
	return engine.Needs{Memory: memory}
}

func (c count) Run(w *engine.Worker) error {
	w.Report(engine.Report{Summary: "no count until the end"})
	state, err := c.compute(w)
	if err != nil {
		return err
	}
	values := append(engine.Values{engine.Int("count", state.Count)}, highestValues(lastPrimes(c.from, c.to))...)
	w.Report(engine.Report{Summary: quantity(state.Count, "prime"), Values: values})
	return nil
}

// compute carries out the count, or the one that the job began with if that has another upper bound.
func (c count) compute(w *engine.Worker) (countState, error) {
	p, state := c.plan(w.Limits()), countState{To: c.to}
	plan := engine.Plan[countState, countUnit, countPiece]{
		State: &state,
		Begin: func(*engine.Worker) error {
			if state.To = cmp.Or(state.To, c.to); state.To != c.to {
				c = newCount(c.from, state.To)
				*p = *c.plan(w.Limits())
			}
			return nil
		},
		Next:   p.next,
		Kernel: countKernel(),
		Fold:   func(_ *engine.Worker, piece countPiece) error { c.fold(&state, piece); return nil },
		Weight: p.weight,
		Total:  1,
		Size:   func(piece countPiece) int { return piece.Sums.Bytes() },
	}
	if p.sieves() {
		plan.Lanes = p.search.lanes
	}
	err := engine.Divide(w, plan)
	return state, err
}

func (c count) fold(state *countState, piece countPiece) {
	state.Count += piece.Sieved
	state.Sums.Append(piece.Sums)
	switch piece.Completes {
	case 0:
		return
	case c.to:
		state.Count += state.Sums.Count()
		if c.from <= gourdon.MinX {
			state.Count -= primesBelow(c.from)
		}
	default:
		state.Count -= state.Sums.Count()
	}
	state.Sums = gourdon.Sums{}
}

// primesBelow counts them one by one.
func primesBelow(limit uint64) (primes uint64) {
	for n := range limit {
		if sieve.IsPrime(n) {
			primes++
		}
	}
	return primes
}

// lastPrimes finds the highest primes of a range, in ascending order.
func lastPrimes(from, to uint64) (last []uint64) {
	for n := to; n >= max(from, 2) && len(last) < lastCount; n-- {
		if sieve.IsPrime(n) {
			last = append(last, n)
		}
	}
	slices.Reverse(last)
	return last
}

// countHint recommends --count-only, if the search is long and that would be much quicker.
func (s search) countHint() string {
	if s.every > 0 || s.query != (query{}) || s.cost() < hintCost || s.cost() < 2*s.countPlan().formulaCost() {
		return ""
	}
	return "if you do not need twins, --count-only is much quicker"
}
