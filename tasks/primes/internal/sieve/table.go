package sieve

import (
	"math"
	"slices"
	"sync/atomic"
)

const (
	maxTableBytes = 32 << 20
	maxRoughBytes = 8 << 20
	// tableShare keeps each bitmap a small part of the work that it is to speed up.
	tableShare = 16
	// longShare replaces it for the primes, once the work is long enough to
	// outlast their making. A byte of them is several times cheaper than one high up.
	longShare = 4
	// tableSlack covers the extra turn, and the word that is read from it.
	tableSlack = 16
)

// A Table holds cofactors, in two bitmaps from zero that grow with the work that
// it serves. Any number of Sieves may use one at once. The zero value is ready for use.
type Table struct {
	served atomic.Uint64 // bytes that its sieves have been asked for
	// primes serves the sieving primes whose cubes are beyond the range.
	primes growingBitmap
	// rough is the AND of the patterns. It spares smaller primes their strips.
	rough growingBitmap
}

// TableMemory estimates the bytes that a Table comes to hold for a range.
func TableMemory(from, to uint64) uint64 {
	primes, rough := tableBytes(to/Span+1, (to-from)/Span+1)
	return primes + rough
}

// SetUpCost is the time that the first n numbers of a range lose, to making
// the Table and to doing without it meanwhile. It is on the scale of [Cost].
func SetUpCost(from, to uint64, n float64) float64 {
	const perNumber = 4 // of the table
	primes, _ := tableBytes(to/Span+1, (to-from)/Span+1)
	return perNumber * min(n/longShare, float64(primes*Span))
}

// cubeRoot is just above that of every number before byte position end.
func cubeRoot(end uint64) uint64 { return uint64(math.Cbrt(float64(end)*Span)) + 1 }

// tableBytes is the best length of a Table's bitmaps for the multiples before
// byte position end, once it has served so many bytes.
func tableBytes(end, served uint64) (primes, rough uint64) {
	if served <= tableShare*lineBytes {
		return 0, 0
	}
	primeCofactors := end/cubeRoot(end) + tableSlack + 1
	share := uint64(tableShare)
	if served >= sectionBytes {
		share = longShare
	}
	primes = min(primeCofactors, served/share, maxTableBytes)
	if root := Sqrt((end - 1) * Span); primes*Span < 2*root {
		// It would hold few cofactors, but can still supply the sieving primes.
		primes = min(primes, root/Span+1)
	}
	rough = min(end/patternLimit+tableSlack+1, served/tableShare, maxRoughBytes)
	if rough < 2*primeCofactors { // it would serve few primes that the other does not
		rough = 0
	}
	return primes, rough
}

// servesFrom is the number above which a bitmap from zero reaches the cofactors
// of all multiples before byte position end.
func servesFrom(bitmap []byte, end uint64) uint64 {
	if len(bitmap) <= tableSlack {
		return math.MaxUint32
	}
	return end / uint64(len(bitmap)-tableSlack)
}

// tableFrom is the number above which primes can take their cofactors from
// s.table, for multiples before byte position end.
func (s *Sieve) tableFrom(end uint64) uint64 { return max(cubeRoot(end), servesFrom(s.table, end)) }

// updateTable sets s.table and s.rough for the multiples before byte position end.
// It extends the Table as far as pays.
func (s *Sieve) updateTable(end uint64, yield func() error) (err error) {
	const headroom = 4 // for the ranges that follow
	primes, rough := tableBytes(end, s.Table.served.Load())
	allPrimes, allRough := tableBytes(end, math.MaxUint64)
	s.table, err = s.Table.primes.extend(primes, min(headroom*allPrimes, maxTableBytes), func(part []byte, start uint64) error {
		return s.nested().Range(start*Span, (start+uint64(len(part)))*Span-1, yield, func(g Segment) error {
			copy(part[g.First/Span-start:], g.bitmap)
			return nil
		})
	})
	if err != nil || s.kernel.denseLimit > 0 { // the small primes need no cofactors then
		return err
	}
	s.rough, err = s.Table.rough.extend(rough, min(headroom*allRough, maxRoughBytes), func(part []byte, start uint64) error {
		for segment := range slices.Chunk(part, segmentBytes) {
			s.kernel.overlay(segment, start, patterns(), false)
			start += segmentBytes
			if err := yield(); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// sievingPrimes visits the primes from first to last, and sieves only those that the table lacks.
func (s *Sieve) sievingPrimes(first, last uint64, yield func() error, visit func(Segment) error) error {
	if end := uint64(len(s.table)) * Span; first < end {
		known := Segment{Last: end - 1, bitmap: s.table, kernel: s.kernel}.Slice(first, min(last, end-1))
		for g := range known.Chunks(segmentBytes) {
			if err := visit(g); err != nil {
				return err
			}
		}
		first = end
	}
	return s.nested().Range(first, last, yield, visit)
}
