package sieve

import "sync"

// A large prime that hits a bitmap several times need not filter its multiples
// one by one. It takes its cofactors from a list of those that pass the filter.
// Like a hit, a cofactor k stands for the odd number 2k+1.

const (
	// maxRounds is the most odd multiples that a large prime has in a target.
	// sectionTurns and nearLimit keep them to about half of it.
	maxRounds = batchHits / vectorLanes
	// cofactorReach is how far from a multiple of filterProduct a prime's cofactors can lie.
	cofactorReach = filterProduct/2 + 2*maxRounds
)

// A cofactorList holds those from −cofactorReach to cofactorReach that are coprime to filterProduct.
type cofactorList struct {
	// ranks[cofactorReach+k] is how many of the values are below k.
	ranks  [2*cofactorReach + 1]uint16
	values [2*cofactorReach*2/5 + vectorLanes]int32
}

var filteredCofactors = sync.OnceValue(func() *cofactorList {
	l, n := new(cofactorList), 0
	for i := range l.ranks {
		k := int32(i - cofactorReach)
		l.ranks[i], l.values[n] = uint16(n), k
		n += oneIf(passesFilter(uint32(2*(k+filterProduct) + 1)))
	}
	return l
})

// listMultiplesPlain does what multiplesPlain does, for primes that are below
// odds. It may write vectorLanes more hits than it returns.
func listMultiplesPlain(hits, primes []uint32, oddsBefore uint64, odds uint32, l *cofactorList) (kept int) {
	for _, p := range primes {
		cofactor := (oddsBefore + uint64(p/2)) / uint64(p)
		first := uint32(cofactor)*p + p/2 - uint32(oddsBefore)
		i := uint32((cofactor+filterProduct/2)%filterProduct) + cofactorReach - filterProduct/2
		values := l.values[l.ranks[i]:l.ranks[i+(odds-first+p-1)/p]]
		base, listed := first-(i-cofactorReach)*p, hits[kept:][:len(values)]
		for j, k := range values {
			listed[j] = base + uint32(k)*p
		}
		kept += len(values)
	}
	return kept
}
