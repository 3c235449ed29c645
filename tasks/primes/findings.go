package primes

import (
	"cmp"
	"iter"
	"slices"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// lastCount is how many of the highest primes a result shows.
const lastCount = 10

// findingsBytes is about what findings take, in memory or in a checkpoint.
const findingsBytes = 256

// A query says what to find beside the count, the twins and the last primes.
type query struct {
	Tuplet int  `json:"tuplet,omitempty"` // the size of those to count; zero for none
	Gaps   bool `json:"gaps,omitempty"`
}

// findings are the facts about a range that ends at Through. They are both a
// unit's result and a job's state, so stored jobs depend on these names.
// Their slices are ascending, and never changed in place.
type findings struct {
	Through uint64   `json:"through"`
	Count   uint64   `json:"count"`
	Twins   uint64   `json:"twins"`
	Lowest  uint64   `json:"lowest,omitempty"`
	Last    []uint64 `json:"last,omitempty"`

	Tuplets uint64 `json:"tuplets,omitempty"`
	// First holds the lowest primes, as many as could end a tuplet that began before the range.
	First []uint64 `json:"first,omitempty"`

	// Records are the gaps that are longer than all before them. Those that an
	// earlier part of the search is known to match may be left out.
	Records []gap `json:"records,omitempty"`
}

// A gap lies between the consecutive primes Start and Start+Length.
type gap struct {
	Start  uint64 `json:"start"`
	Length uint64 `json:"length"`
}

// find examines a segment, given the longest gap known to come before it.
func (q query) find(g sieve.Segment, longest uint64) findings {
	tally := g.Tally()
	found := findings{Through: g.Last, Count: tally.Count, Twins: tally.Twins, Lowest: tally.Lowest, Last: take(g.Backward(), lastCount)}
	slices.Reverse(found.Last)
	if q.Tuplet > 0 {
		found.Tuplets, found.First = tally.Twins, take(g.All(), q.Tuplet-1)
		if q.Tuplet > 2 {
			found.Tuplets = g.CountTuplets(q.Tuplet)
		}
	}
	if q.Gaps {
		for p, next := range g.RecordGaps(longest) {
			found.Records = append(found.Records, gap{p, next - p})
		}
	}
	return found
}

// take collects the first n primes, or all if there are fewer.
func take(primes iter.Seq[uint64], n int) []uint64 {
	taken := make([]uint64, 0, n)
	for p := range primes {
		if taken = append(taken, p); len(taken) == n {
			break
		}
	}
	return taken
}

// join returns the findings of two ranges, of which b comes straight after a.
func (q query) join(a, b findings) findings {
	tally := a.tally()
	tally.Append(b.tally())
	both := findings{
		Through: b.Through, Count: tally.Count, Twins: tally.Twins, Lowest: tally.Lowest,
		Last: lastOf(slices.Concat(a.Last, b.Last), lastCount), Records: a.Records,
	}
	if q.Tuplet > 0 {
		first := slices.Concat(a.First, b.First)
		both.First = first[:min(len(first), q.Tuplet-1)]
		both.Tuplets = a.Tuplets + b.Tuplets + uint64(len(q.straddling(a.Last, b.First)))
	}
	if q.Gaps && a.Count > 0 && b.Count > 0 {
		both.noteGap(gap{a.highest(), b.Lowest - a.highest()})
	}
	for _, record := range b.Records {
		both.noteGap(record)
	}
	return both
}

// straddling lists the tuplets that begin among one range's Last primes and end among the next one's First.
func (q query) straddling(last, first []uint64) (tuplets [][]uint64) {
	for near := slices.Concat(lastOf(last, q.Tuplet-1), first); len(near) >= q.Tuplet; near = near[1:] {
		if sieve.IsTuplet(near[:q.Tuplet]) {
			tuplets = append(tuplets, near[:q.Tuplet])
		}
	}
	return tuplets
}

func lastOf(primes []uint64, n int) []uint64 { return primes[max(0, len(primes)-n):] }

func (f *findings) noteGap(next gap) {
	if next.Length > f.longestGap().Length {
		f.Records = append(slices.Clip(f.Records), next)
	}
}

// longestGap is the zero gap if there is none.
func (f *findings) longestGap() gap {
	if len(f.Records) == 0 {
		return gap{}
	}
	return f.Records[len(f.Records)-1]
}

// highest is zero if there is no prime.
func (f *findings) highest() uint64 { return cmp.Or(lastOf(f.Last, 1)...) }

func (f *findings) tally() sieve.Tally {
	return sieve.Tally{Count: f.Count, Twins: f.Twins, Lowest: f.Lowest, Highest: f.highest()}
}
