package primes

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// lastCount is how many of the highest primes a result shows.
const lastCount = 10

// findingsBytes is about what findings take, in memory or in a checkpoint.
const findingsBytes = 256

// findings are the facts about a range that ends at Through. They are both a
// unit's result and a job's state, so stored jobs depend on these names.
type findings struct {
	Through uint64   `json:"through"`
	Count   uint64   `json:"count"`
	Twins   uint64   `json:"twins"`
	Lowest  uint64   `json:"lowest,omitempty"`
	Last    []uint64 `json:"last,omitempty"` // ascending; never changed in place
}

func findingsIn(g sieve.Segment) findings {
	tally := g.Tally()
	last := make([]uint64, 0, min(tally.Count, lastCount))
	for p := range g.Backward() {
		if last = append(last, p); len(last) == lastCount {
			break
		}
	}
	slices.Reverse(last)
	return findings{Through: g.Last, Count: tally.Count, Twins: tally.Twins, Lowest: tally.Lowest, Last: last}
}

func (f findings) tally() sieve.Tally {
	tally := sieve.Tally{Count: f.Count, Twins: f.Twins, Lowest: f.Lowest}
	if len(f.Last) > 0 {
		tally.Highest = f.Last[len(f.Last)-1]
	}
	return tally
}

// extend adds the findings of the range that comes next.
func (f *findings) extend(next findings) {
	tally := f.tally()
	tally.Append(next.tally())
	last := slices.Concat(f.Last, next.Last)
	*f = findings{
		Through: next.Through, Count: tally.Count, Twins: tally.Twins, Lowest: tally.Lowest,
		Last: last[max(0, len(last)-lastCount):],
	}
}

func (f findings) milestone() engine.Values {
	return append(engine.Values{engine.Int("current", f.Through), engine.Int("count", f.Count)}, highestValues(f.Last)...)
}

// report describes the findings of a search from from to to, finished or not.
func (f findings) report(from, to uint64) engine.Report {
	report := engine.Report{Summary: countText(f.Count)}
	if f.Through < to {
		report.Summary += " through " + placeText(f.Through, to-from)
		report.Values = engine.Values{engine.Int("current", f.Through)}
	}
	report.Values = append(report.Values, engine.Int("count", f.Count), engine.Int("twins", f.Twins))
	report.Values = append(report.Values, highestValues(f.Last)...)
	return report
}

func highestValues(last []uint64) engine.Values {
	if len(last) == 0 {
		return nil
	}
	return engine.Values{engine.Int("highest", last[len(last)-1]), engine.Ints("last", last)}
}

func countText(count uint64) string {
	if count == 1 {
		return "1 prime"
	}
	return commas(count) + " primes"
}

func commas(n uint64) string { return humanize.BigComma(new(big.Int).SetUint64(n)) }

// placeText writes n briefly, as in 4.7e11, with enough digits to place it in a
// range of the given width. It rounds down, so "through" stays true.
func placeText(n, width uint64) string {
	digits := strconv.FormatUint(n, 10)
	keep := max(2, len(digits)-len(strconv.FormatUint(width, 10))+3)
	if len(digits) <= 6 || keep > 6 {
		return commas(n)
	}
	mantissa := strings.TrimSuffix(digits[:1]+"."+strings.TrimRight(digits[1:keep], "0"), ".")
	return mantissa + "e" + strconv.Itoa(len(digits)-1)
}
