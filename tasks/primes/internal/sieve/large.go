package sieve

import (
	"math"
	"slices"
	"sync"
)

// A large prime hits a stretch only a few times, or not at all, so nothing is
// kept of it. For each stretch the large primes are listed afresh, and go in
// batches through two loops that have no unpredictable branch. One lists the
// multiples that need crossing off, and the other sets their bits. Those are
// the multiples with a prime cofactor if the table reaches that far, and else
// all that pass a filter for tiny factors.
//
// A hit h is the odd number of that index in a bitmap: Span·start + 2h + 1.

const (
	oddsPerByte = Span / 2
	// maxTargetBytes keeps hits within 31 bits.
	maxTargetBytes = 128 << 20
	// minLarge keeps quotients exact in floating point.
	minLarge = 1 << 13
	// vectorLanes is the most primes or hits that a kernel takes in one step.
	vectorLanes = 16
	// batchHits bounds the hits of one batch.
	batchHits = 4096
	// batchPrimes is the most that a kernel takes at once.
	batchPrimes = 256
	// maxPending bounds the hits that gather before they are passed on.
	maxPending = 2 * batchHits
	// batchBytes of a bitmap are turned into primes at once.
	batchBytes = 1024
	// filterProduct is the product of the primes whose multiples are dropped.
	filterProduct = 3 * 5 * 7 * 11 * 13
	// refilterProduct is that of the primes whose multiples some kernels drop next, a fifth of the rest.
	refilterProduct = 17 * 19 * 23 * 29 * 31 * 37
	// hitsAhead is how many hits a kernel may look past the last.
	hitsAhead = 128
)

// A largePass holds the buffers for crossing off large primes.
type largePass struct {
	primes  [8*batchBytes + 4*vectorLanes]uint32
	targets []*target
}

// A target is a bitmap, or as much of one as a kernel can number hits in.
type target struct {
	kernel *kernel
	bitmap []byte
	start  uint64

	hits    [maxPending + hitsAhead]uint32
	pending int
	sorted  bool // hits go by way of the buckets
	buckets buckets
	window  tableWindow
}

// crossLarge crosses off the multiples of the primes from first to last, all
// below the bitmap. It tells reached how far it has come through them.
func (s *Sieve) crossLarge(bitmap []byte, start, first, last uint64, yield func() error, reached func(uint64)) error {
	if first > last {
		return nil
	}
	if s.large == nil {
		s.large = new(largePass)
	}
	targets, tableFrom := s.large.splitTargets(s.kernel, bitmap, start), s.tableFrom(start+uint64(len(bitmap)))
	for _, t := range targets {
		if t.sorted {
			if err := t.buckets.reset(uint64(len(t.bitmap)), yield); err != nil {
				return err
			}
		}
	}
	err := s.sievingPrimes(first, last, yield, func(g Segment) error {
		for part := range g.Chunks(batchBytes) {
			primes := part.Offsets(s.large.primes[:], 0)
			for len(primes)%vectorLanes != 0 {
				primes = append(primes, primes[len(primes)-1]) // crossing twice does no harm
			}
			for _, t := range targets {
				if err := t.cross(primes, s.table, tableFrom, yield); err != nil {
					return err
				}
			}
		}
		reached(g.Last)
		return nil
	})
	for _, t := range targets {
		if err == nil {
			err = t.flush(1, yield)
		}
	}
	return err
}

// splitTargets cuts a bitmap into equal parts.
func (w *largePass) splitTargets(k *kernel, bitmap []byte, start uint64) []*target {
	size := uint64(len(bitmap))
	n := 0
	for part := range slices.Chunk(bitmap, int(equalPart(size, k.targetBytes))) {
		if n == len(w.targets) {
			w.targets = append(w.targets, &target{kernel: k})
		}
		t := w.targets[n]
		t.bitmap, t.start, t.pending, t.sorted = part, start, 0, size > sectionBytes
		start, n = start+uint64(len(part)), n+1
	}
	return w.targets[:n]
}

// cross lists the multiples of the primes, batch by batch. Those above tableFrom may use the table.
func (t *target) cross(primes []uint32, table []byte, tableFrom uint64, yield func() error) error {
	for len(primes) > 0 {
		if err := yield(); err != nil {
			return err
		}
		var n int
		if uint64(primes[0]) > tableFrom && primes[0] < maxTabled {
			n = t.listFromTable(primes, table)
		} else {
			n = t.listFiltered(primes)
		}
		if t.pending >= batchHits {
			if err := t.flush(bucketHits, yield); err != nil {
				return err
			}
		}
		primes = primes[n:]
	}
	return nil
}

// batchOf is as many of the primes as a kernel can take, if none has more than so many hits.
func batchOf(primes []uint32, hits int) []uint32 {
	return primes[:min(len(primes), batchPrimes, batchHits/hits&^(vectorLanes-1))]
}

// listFiltered adds a batch's multiples that pass the filter to the pending hits, and returns how many primes it took.
func (t *target) listFiltered(primes []uint32) int {
	oddsBefore, odds := t.start*oddsPerByte, uint32(len(t.bitmap)*oddsPerByte)
	rounds := int(odds/primes[0]) + 1
	primes = batchOf(primes, rounds)
	hits, n := t.hits[t.pending:], 0
	if rounds < t.kernel.listRounds {
		n = t.kernel.multiples(hits, primes, oddsBefore, odds, factorShift(oddsBefore, filterProduct), rounds)
	} else {
		n = t.kernel.listMultiples(hits, primes, oddsBefore, odds, filteredCofactors())
	}
	if t.kernel.refilter != nil {
		n = t.kernel.refilter(hits[:n], factorShift(oddsBefore, refilterProduct))
	}
	t.pending += n
	return len(primes)
}

// listFromTable is listFiltered for the multiples that have a prime cofactor.
func (t *target) listFromTable(primes []uint32, table []byte) int {
	size := uint32(len(t.bitmap))
	bits := 8*size/primes[0] + 2
	primes = batchOf(primes, int(bits))
	w := &t.window
	for *w = (tableWindow{table: table, start: t.start, odds: size * oddsPerByte}); w.skip < bits; w.skip += tableBits {
		w.bits = min(bits-w.skip, tableBits)
		t.pending += t.kernel.tableMultiples(t.hits[t.pending:], primes, w)
	}
	return len(primes)
}

// flush passes on the pending hits, and empties the buckets that have at least so many.
func (t *target) flush(least uint32, yield func() error) error {
	hits := t.hits[:t.pending]
	t.pending = 0
	if !t.sorted {
		t.kernel.setHits(t.bitmap, hits)
		return nil
	}
	t.kernel.scatter(&t.buckets, hits)
	return t.buckets.empty(t.kernel, t.bitmap, least, yield)
}

// multiplesPlain lists in hits, in any order, the multiples of the primes among
// the odds odd numbers that follow the first oddsBefore, and returns how many
// there are. No prime has more than rounds of them. It leaves out those whose
// sum with shift shares a factor with filterProduct.
func multiplesPlain(hits, primes []uint32, oddsBefore uint64, odds, shift uint32, rounds int) (kept int) {
	passes := filter()
	for _, prime := range primes {
		p := uint64(prime)
		first := p - 1 - (oddsBefore+p/2)%p
		kept = listHits(hits, kept, first, p, uint64(odds), (first+uint64(shift))*filterUnit, rounds, passes)
	}
	return kept
}

// listHits adds one prime's hits to those kept. The phase is that of the first in the filter.
// Inlined, it would run out of registers.
//
//go:noinline
func listHits(hits []uint32, kept int, hit, p, odds, phase uint64, rounds int, passes *[1 << filterBits]uint8) int {
	for step := p * filterUnit; rounds > 0; rounds-- {
		hits[kept] = uint32(hit)
		kept += int(uint64(passes[phase>>filterPoint]) & ((hit - odds) >> 63))
		hit, phase = hit+p, phase+step
	}
	return kept
}

// A number times filterUnit is its phase: the fraction of its quotient by
// filterProduct, whose top filterBits tell the remainders apart.
const (
	filterUnit  = math.MaxUint64/filterProduct + 1
	filterBits  = 14
	filterPoint = 64 - filterBits
)

// factorShift, added to a hit, gives it the same factors of an odd product as its number has.
func factorShift(oddsBefore, product uint64) uint32 {
	return uint32((oddsBefore + (product+1)/2) % product)
}

// passesFilter reports whether n is coprime to filterProduct.
func passesFilter(n uint32) bool {
	return oneIf(n%3 == 0)|oneIf(n%5 == 0)|oneIf(n%7 == 0)|oneIf(n%11 == 0)|oneIf(n%13 == 0) == 0
}

// filter holds 1 at the phases of the numbers coprime to filterProduct.
var filter = sync.OnceValue(func() *[1 << filterBits]uint8 {
	passes := new([1 << filterBits]uint8)
	for x := range uint64(filterProduct) {
		passes[x*filterUnit>>filterPoint] = uint8(oneIf(passesFilter(uint32(x))))
	}
	return passes
})

// Hit h is bit (h + 1/2)·8/15, which hitScale gives in fixed point.
const (
	hitPoint = 34
	hitScale = 8 << hitPoint / oddsPerByte
)

// setHitsPlain sets the hits' bits in a bitmap of whole lines.
func setHitsPlain(bitmap []byte, hits []uint32) {
	for batch := range slices.Chunk(hits, 2*hitsAhead) {
		prefetchHits(bitmap, batch)
		setCachedHitsPlain(bitmap, batch)
	}
}

// setCachedHitsPlain is setHitsPlain for bytes that are in the cache already.
func setCachedHitsPlain(bitmap []byte, hits []uint32) {
	for _, hit := range hits {
		setBit(bitmap, (uint64(hit)*hitScale+hitScale/2)>>hitPoint)
	}
}

// prefetchHits brings the hits' bytes into the cache. Far more misses overlap in a loop that only reads.
// Inlined, it would be dropped as useless.
//
//go:noinline
func prefetchHits(bitmap []byte, hits []uint32) (sum byte) {
	for _, hit := range hits {
		sum += bitmap[uint64(hit)*(1<<32/15)>>32]
	}
	return sum
}

// oneIf compiles to code without a branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
