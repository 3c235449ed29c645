package gourdon

import (
	"slices"
	"sync"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// The numbers with no factor below firstPrime repeat with a period of roughBytes.
const (
	roughBytes  = 7 * 11 * 13 * 17 * 19
	roughPeriod = roughBytes * sieve.Span
)

// rough is one period of them.
var rough = sync.OnceValue(func() *table {
	t := new(table)
	t.reset(0, roughBytes)
	t.bitmap[0] = 0xff
	period, log := 1, make([]uint16, crossings(roughBytes, 19))
	for _, p := range [...]int{7, 11, 13, 17, 19} {
		for i := 1; i < p; i++ {
			copy(t.bitmap[i*period:], t.bitmap[:period])
		}
		period *= p
		c := newCrosser(uint64(p))
		kernels()[0].cross(log, t.bitmap, 0, period, &c)
	}
	kernels()[0].accumulate(t.counts, t.bitmap)
	return t
})

// ordinaryLeaves is Σ μ(m) φ(x/m, firstPrime).
func (s *summation) ordinaryLeaves() (sum uint64, err error) {
	t := rough()
	perPeriod := t.total()
	type term struct {
		sign int64
		ms   []uint32
	}
	terms := []term{{1, []uint32{1}}, {-1, s.small.in(interval{firstPrime - 1, s.Y})}}
	for class := range s.composites {
		terms = append(terms, term{mobius(class), s.composites[class].values})
	}
	for _, term := range terms {
		for batch := range slices.Chunk(term.ms, batchSize) {
			for _, m := range batch {
				v := s.X / uint64(m)
				sum += uint64(term.sign) * (v/roughPeriod*perPeriod + t.rank(v%roughPeriod))
			}
			if err := s.yield(); err != nil {
				return 0, err
			}
		}
	}
	return sum, nil
}
