package primes

import (
	"math"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// riemann is Riemann's estimate of π(x), to its first terms: li(x) − li(√x)/2 − li(∛x)/3.
// The others are far smaller than its error.
func riemann(x float64) float64 {
	ln := math.Log(max(x, 10))
	return ei(ln) - ei(ln/2)/2 - ei(ln/3)/3
}

// ei is the exponential integral of a positive t, so that li(x) is ei(ln x).
func ei(t float64) float64 {
	const eulerGamma = 0.5772156649015329
	sum := eulerGamma + math.Log(t)
	for n, term := 1.0, t; n < t || term > sum*1e-18 && term > 1e-18; n++ {
		sum += term / n
		term *= t / (n + 1)
	}
	return sum
}

// expectedPrimes estimates how many lie from from to to.
func expectedPrimes(from, to uint64) float64 {
	if width := to - from; width < from>>20 { // a difference would be lost in rounding
		return float64(width) / math.Log(float64(from+width/2))
	}
	return riemann(float64(to)) - riemann(float64(from))
}

// estimateNth is near the kth prime from from on, or else the highest uint64.
func estimateNth(from, k uint64) uint64 {
	const steps = 12 // of Newton's method, which approaches from below
	to := from
	for range steps {
		step := (float64(k) - expectedPrimes(from, to)) * math.Log(float64(to)+2)
		if step >= float64(math.MaxUint64-to) {
			return math.MaxUint64
		}
		to += uint64(max(step, 0))
	}
	return to
}

// listBytes estimates the size of the list, a little low, by the prime number
// theorem or by Hardy and Littlewood's conjecture on tuplets.
func (s search) listBytes() uint64 {
	k := max(s.Tuplet, 1)
	constant := [sieve.MaxTuplet + 1]float64{1: 1, 2: 1.32, 3: 5.71, 4: 4.15, 5: 20.26, 6: 17.29}[k]
	total, from := 0.0, s.from
	for digits, limit := 1, 10.0; ; digits, limit = digits+1, limit*10 {
		to := s.to
		if limit < math.MaxUint64 {
			to = min(to, uint64(limit)-1)
		}
		if from <= to {
			lines := constant * float64(to-from) / math.Pow(math.Log(float64(to)+2), float64(k))
			total += lines * float64(k*(digits+1))
			from = to + 1
		}
		if to == s.to {
			return uint64(total)
		}
	}
}
