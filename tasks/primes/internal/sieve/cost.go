package sieve

import "math"

const (
	// tinyBytes are tested sooner than the patterns are built.
	tinyBytes = 16
	// testCost is the time to test what sieving leaves of a byte, as a count of
	// the numbers that could be searched for large primes instead.
	testCost = 30_000
	// nearLimit is the largest prime that hits a section often enough to be divided into each.
	nearLimit = 2e7
)

// A Limit is the most bytes that a stretch may have: Compact, or that doubled
// up to Ample. Above 1e16 a higher one is quicker.
type Limit uint64

// The range of a [Limit].
const (
	Compact Limit = 32 << 20
	Ample   Limit = 256 << 20
)

// sievingDepth is the largest prime worth sieving a stretch by. It is root
// unless the stretch is narrow and high.
func sievingDepth(size, root uint64) uint64 {
	if size*testCost >= root {
		return root
	}
	return min(root, max(minLarge, size*testCost/64))
}

// idealBytes is the best size for a stretch whose sieving primes reach root. A
// longer one shares the cost of each prime more widely, but falls out of the caches.
func (l Limit) idealBytes(root uint64) uint64 {
	switch {
	case root <= 1.5e4:
		return segmentBytes / 4
	case root <= 6e4:
		return segmentBytes
	case root <= 1.2e5:
		return 2 * segmentBytes
	case root <= 2e5:
		return segmentStripSpan
	case root <= 1.5e6:
		return sectionBytes / 2
	case root <= 2*nearLimit:
		return sectionBytes
	}
	return min(ceilDiv(root/5, sectionBytes)*sectionBytes, uint64(max(l, Compact)))
}

// stretchBytes is the size of the first of the equal stretches from byte position start to end.
func (l Limit) stretchBytes(start, end uint64) uint64 {
	return min(equalPart(end-start, l.idealBytes(Sqrt((end-1)*Span))), end-start)
}

// Stretch is how many numbers, up to to, are sieved at once. Cutting a range
// into parts that are much narrower wastes time.
func (l Limit) Stretch(to uint64) uint64 { return (l.idealBytes(Sqrt(to)) - 1) * Span }

// Narrow reports whether a range takes longer to find its sieving primes than to
// cross them off. Cores should then share the primes, not the range.
func Narrow(from, to uint64) bool {
	size, root := (to-from)/Span+1, Sqrt(to)
	return root > 2*nearLimit && size <= min(root/64, uint64(Compact)) && sievingDepth(size, root) == root
}

// Quick reports whether a new Sieve takes a few milliseconds at most for a range.
func Quick(from, to uint64) bool {
	size := (to-from)/Span + 1
	return size <= segmentBytes && sievingDepth(size, Sqrt(to)) <= 2e6
}

// Memory estimates the bytes that a Sieve holds for a range, without its Table.
func (l Limit) Memory(from, to uint64) uint64 {
	const tables = 12 << 20 // primes, strips and the nested Sieves, at their largest
	size := (to-from)/Span + 1
	stretch := min(size, l.idealBytes(Sqrt(to)))
	if stretch > sectionBytes {
		stretch += bucketBytes(stretch)
	}
	return 1<<20 + stretch + min(size, tables)
}

// finishCost is the time to finish a stretch and tally it, on the scale of farCost.
const finishCost = 0.09

// farCost is the time that the primes from near to far take in a stretch,
// relative to that of all the smaller ones.
func farCost(near, far, size uint64) float64 {
	const perHit, perPrime = 3, 0.55
	lnNear, lnFar := math.Log(float64(near)), math.Log(float64(far))
	return perHit*math.Log(lnFar/lnNear) + perPrime*float64(far-near)/lnFar/float64(size)
}

// Cost is the time to sieve numbers near n, relative to that near 1e10.
func Cost(n float64) float64 {
	// At each power of ten from 1e8 on.
	measured := [...]float64{0.7, 0.85, 1, 1.2, 1.45, 1.9, 2.5, 3.2, 4.1, 4.9, 5.8, 7, 8.5}
	x := min(max(math.Log10(n+1)-8, 0), float64(len(measured))-1.5)
	i := int(x)
	return measured[i] + (x-float64(i))*(measured[i+1]-measured[i])
}
