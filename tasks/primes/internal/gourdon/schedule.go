package gourdon

import (
	"math"
	"sort"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// SieveCost is the time to sieve a number for primes where [sieve.Cost] is 1, in
// nanoseconds on one fast core.
const SieveCost = 0.04

// What the other steps take, in the same unit. The kernel has the cost of a leaf.
const (
	setUpCost = 1.5  // the tables and the ordinary leaves, for each number up to z
	largeCost = 0.9  // a large prime
	siftCost  = 0.09 // a composite
	crossCost = 0.4  // a multiple
	visitCost = 50   // a prime's visit to a segment
	countCost = 300  // counting a segment
)

const (
	// neighbourGap is the most between leaves that are not scattered.
	neighbourGap = 240
	// recountLeaves in a segment cost as much as counting it.
	recountLeaves = 32
)

// Slices take about this long, in the same unit. They shrink as the end nears,
// so that all the cores finish together.
const (
	minSliceCost = 2e6
	maxSliceCost = 3e8
	minSlices    = 64
	tailSlices   = 8
)

// knots is how many places of a track have their cost worked out.
const knots = 48

// A Schedule cuts a count into slices by its estimated cost.
type Schedule struct {
	formula Formula
	curves  [tracks]curve
}

// A curve is the cost of a track up to some places.
type curve struct{ places, costs [knots]float64 }

// NewSchedule takes a fraction of a millisecond.
func NewSchedule(f Formula) *Schedule {
	s := &Schedule{formula: f}
	samples := f.samples()
	for track, whole := range f.whole() {
		c := &s.curves[track]
		first := float64(max(whole.From, cubeRoot(f.X)))
		for i := range knots {
			v := first * math.Pow(float64(whole.To)/first, float64(i)/(knots-1))
			c.places[i], c.costs[i] = v, f.costUpTo(v, track, samples)
		}
	}
	return s
}

// Formula is the one that the schedule was made for.
func (s *Schedule) Formula() Formula { return s.formula }

// Cost is the count's time in nanoseconds, roughly, on one fast core.
func (s *Schedule) Cost() (total float64) {
	for _, c := range &s.curves {
		total += c.costs[knots-1] - c.costs[0]
	}
	return max(total, 1)
}

// Share is a slice's part of the count's time. That of the first includes the set-up.
func (s *Schedule) Share(slice Slice) float64 {
	share, setUp := slice.End-slice.Start, setUpCost*float64(s.formula.Z)/s.Cost()
	if slice.Start == 0 {
		share += setUp
	}
	return share / (1 + setUp)
}

// First returns the first slice.
func (s *Schedule) First() Slice {
	before := Slice{Formula: s.formula}
	for track, whole := range s.formula.whole() {
		before.Spans[track].To = whole.From
	}
	return s.Next(before)
}

// Next returns the slice after previous, which must not be the last. It may
// have come from any schedule of the same formula.
func (s *Schedule) Next(previous Slice) Slice {
	left := 1 - previous.End
	share := max(min(left/tailSlices, 1.0/minSlices, maxSliceCost/s.Cost()), minSliceCost/s.Cost())
	next := Slice{Formula: s.formula, Start: previous.End, End: min(previous.End+share, 1)}
	for track, whole := range s.formula.whole() {
		span := Span{previous.Spans[track].To, whole.To}
		if next.End < 1 {
			span.To = min(max(s.curves[track].placeAt(next.End)/sieve.Span*sieve.Span, span.From), whole.To)
		}
		next.Spans[track] = span
	}
	return next
}

// placeAt is where a share of the track's cost has been spent.
func (c *curve) placeAt(share float64) uint64 {
	cost := c.costs[0] + share*(c.costs[knots-1]-c.costs[0])
	i := sort.SearchFloat64s(c.costs[:knots-1], cost)
	if i == 0 || c.costs[i] <= c.costs[i-1] {
		return uint64(c.places[i])
	}
	return uint64(c.places[i-1] + (c.places[i]-c.places[i-1])*(cost-c.costs[i-1])/(c.costs[i]-c.costs[i-1]))
}

// A sample is a number p that stands for the primes near it.
type sample struct {
	primeLeaves
	kernel    *kernel
	p, primes float64
	// read holds the easy divisors, whether direct, mirrored or both.
	read interval
}

func (f Formula) samples() []sample {
	samples := make([]sample, 32)
	step := math.Pow(max(float64(cubeRoot(f.X))/firstPrime, 1), 1/float64(len(samples)))
	low := float64(firstPrime)
	for i := range samples {
		p := low * math.Sqrt(step)
		s := sample{primeLeaves: f.primeLeaves(uint64(p)), kernel: kernels()[0], p: p, primes: low * (step - 1) / math.Log(p)}
		direct, mirrored := s.reflect()
		if s.read = direct; !mirrored.empty() {
			s.read = interval{min(direct.above, mirrored.above), mirrored.upTo}
		}
		samples[i], low = s, low*step
	}
	return samples
}

// costUpTo estimates the cost of a track's places below v, give or take a constant.
func (f Formula) costUpTo(v float64, track int, samples []sample) (cost float64) {
	sieving := v * SieveCost * sieve.Cost(v/2)
	switch track {
	case largeTrack:
		return sieving - primesUpTo(float64(f.X)/v)*largeCost
	case easyTrack:
		for _, s := range samples {
			cost += s.primes * s.primesCost(v, s.read)
		}
		return sieving + cost
	}
	for _, s := range samples {
		if s.p*s.p*s.p*s.p <= float64(f.X) {
			cost += s.primes * s.hardCost(v, float64(f.Z))
		}
	}
	return cost
}

// primesCost is that of the leaves below v, for the primes of an interval.
func (s *sample) primesCost(v float64, qs interval) float64 {
	above, upTo := max(float64(qs.above), float64(s.n)/v), float64(qs.upTo)
	if above >= upTo {
		return 0
	}
	scattered := min(max(above, s.spreadAt(1/math.Log(upTo), neighbourGap)), upTo)
	return (primesUpTo(upTo)-primesUpTo(above))*s.kernel.leafCost + (primesUpTo(scattered)-primesUpTo(above))*s.kernel.scatterCost
}

// spreadAt is the m below which leaves lie more than gap apart, given the density of their m.
func (s *sample) spreadAt(density, gap float64) float64 {
	return math.Sqrt(float64(s.n) / density / gap)
}

// hardCost is that of the hard leaves below v, and of sieving for them.
func (s *sample) hardCost(v, z float64) float64 {
	const segment = segmentBytes * sieve.Span
	n, logZ := float64(s.n), math.Log(z)
	cost := s.primesCost(v, s.hard)
	if above := max(n/v, s.p*s.p, z/s.p); above < z {
		// The densities of the composites that are sifted, and of those that are kept.
		sifted, kept := 0.7/logZ, math.Log(logZ/math.Log(s.p)-1)/logZ
		if s.p*s.p*s.p <= z {
			sifted = 0.11
		}
		scattered := min(max(above, s.spreadAt(kept, neighbourGap)), z)
		cost += (z-above)*(sifted*siftCost+kept*s.kernel.leafCost) + (scattered-above)*kept*s.kernel.scatterCost
	}
	sieved := min(v, n/max(s.p, z/s.p))
	cost += sieved * (crossCost*8/sieve.Span/s.p + visitCost/float64(segment))
	// A segment is counted if it has many leaves. Fewer cost their share of that.
	first, dense := n/z, n/s.spreadAt(1/logZ, segment/recountLeaves)
	if s.p*s.p > z {
		first = n / float64(s.hard.upTo)
	}
	counted := min(sieved, dense) + dense*max(0, 1-dense/sieved)
	return cost + max(0, counted-first)*countCost/segment
}

func primesUpTo(n float64) float64 { return n / max(math.Log(n)-1, 1) }
