// Package gourdon counts the primes up to x without finding them, by Xavier
// Gourdon's refinement of the method of Meissel and Lehmer.
//
// Let φ(v, p) count the numbers from 1 to v that have no prime factor below p.
// Choose y and z with ∛x ≤ y ≤ z ≤ √x. A number up to x with no factor up to y
// is 1, a prime, or the product of two primes, so
//
//	π(x) = φ(x, y+1) + π(y) − 1 − Σ (π(x/p) − π(p) + 1),  over the primes y < p ≤ √x.
//
// Inclusion and exclusion, cut short where a product passes z, give
//
//	φ(x, y+1) = Σ μ(m) φ(x/m, 23) − Σ Σ μ(m) φ(x/pm, p).
//
// There m ≤ z is a product of distinct primes from 23 to y. In the double sum,
// p is such a prime too, below every factor of m, and pm > z. Each term is a
// leaf, and v = x/pm is its place. The leaves come in four kinds:
//
//	ordinary  the single sum, read from a pattern that repeats     ordinary.go
//	trivial   m is prime and v < p, so φ is 1                      easy.go
//	easy      m is prime and p ≤ v < p², so φ is π(v) − π(p) + 2   easy.go
//	hard      the rest, read from a sieve just before p crosses    hard.go
//
// The sum over the large primes, those above y, is in large.go.
//
// So nearly all the work is to count the set bits of some sieve up to a place.
// A [Slice] does that for some spans of places, counting from each span's own
// start, and [Sums.Append] supplies what lay before. Sums wrap modulo 2^64,
// which does no harm, as the answer fits.
package gourdon

import (
	"fmt"
	"math"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

const (
	// firstPrime is the least that has leaves. Stored sums depend on it.
	firstPrime = 23
	// MinX is the least x that can be counted.
	MinX = firstPrime * firstPrime
	// maxZ bounds the tables.
	maxZ = 1 << 28
)

// A Formula is x with a choice of y and z, which affects only time and memory.
type Formula struct {
	X uint64 `json:"x"`
	Y uint64 `json:"y"`
	Z uint64 `json:"z"`
}

// Choose returns a formula that is quick on this processor for x, which must be at least MinX.
func Choose(x uint64) Formula {
	digits := math.Log10(float64(x))
	y := uint64(float64(cubeRoot(x)) * max(1, kernels()[0].yGrowth*(digits-9)))
	y = min(max(y, firstPrime), sieve.Sqrt(x))
	return Formula{X: x, Y: y, Z: min(2*y, sieve.Sqrt(x))}
}

// Below returns a formula for an x below f's, and at least MinX. It shares
// f's tables if it can. If not, its own are far smaller.
func (f Formula) Below(x uint64) Formula {
	if shared := (Formula{X: x, Y: f.Y, Z: f.Z}); shared.check() == nil {
		return shared
	}
	return Choose(x)
}

// TablesKey is equal for the formulas that have the same tables.
func (f Formula) TablesKey() Formula { return Formula{Y: f.Y, Z: f.Z} }

func (f Formula) check() error {
	// Up to firstPrime·y, no factor of a composite can be above y.
	if f.Y < max(cubeRoot(f.X), firstPrime) || f.Z < f.Y || f.Z > min(sieve.Sqrt(f.X), firstPrime*f.Y, maxZ) {
		return fmt.Errorf("y = %d and z = %d do not suit x = %d", f.Y, f.Z, f.X)
	}
	return nil
}

// cubeRoot rounds down.
func cubeRoot(n uint64) uint64 {
	root := uint64(math.Cbrt(float64(n))) + 1
	for root > 0 && root*root > n/root {
		root--
	}
	return root
}

// An interval is the numbers above its first bound, up to and including its second.
type interval struct{ above, upTo uint64 }

func (a interval) empty() bool { return a.above >= a.upTo }

func (a interval) within(b interval) interval {
	return interval{max(a.above, b.above), min(a.upTo, b.upTo)}
}

// A Span is the places from From up to, but not including, To.
type Span struct {
	From uint64 `json:"from"`
	To   uint64 `json:"to"`
}

// divisors are the m that put n/m in the span.
func (s Span) divisors(n uint64) interval {
	if s.From == 0 {
		return interval{n / s.To, n}
	}
	return interval{n / s.To, n / s.From}
}
