package sieve

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// besidePlain runs a comparison many times for each vector kernel.
func besidePlain(t *testing.T, compare func(t *testing.T, k *kernel, random *rand.Rand)) {
	for _, k := range vectorKernels() {
		t.Run(k.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(7, 8))
			for range 300 {
				compare(t, k, random)
			}
		})
	}
}

// randomBitmap is anything from full to sparse.
func randomBitmap(random *rand.Rand, size int) []byte {
	bitmap := bytes.Repeat([]byte{0xff}, size)
	for range random.IntN(4) {
		for i := range bitmap {
			bitmap[i] &= byte(random.Uint32())
		}
	}
	return bitmap
}

// randomPosition is often near the last that a number can have.
func randomPosition(random *rand.Rand) uint64 {
	if random.IntN(3) == 0 {
		return math.MaxUint64/Span - logUniform(random, 56)
	}
	return logUniform(random, 59)
}

func randomCoprime(random *rand.Rand, from, to uint64) uint64 {
	return numberAt(BitOf(from) + 1 + random.Uint64N(BitOf(to)-BitOf(from)-1))
}

func TestOverlayMatchesPlain(t *testing.T) {
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		size, position := lineBytes*random.IntN(70), randomPosition(random)
		got, want := make([]byte, size+lineBytes), make([]byte, size+lineBytes)
		k.overlay(got[:size], position, patterns())
		if overlayPlain(want[:size], position, patterns()); !bytes.Equal(got, want) {
			t.Fatalf("%d bytes at %d differ", size, position)
		}
	})
}

func TestCrossMatchesPlain(t *testing.T) {
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		size := lineBytes * (1 + random.Uint64N(1000))
		w := pass{start: randomPosition(random), extra: random.Uint64N(2), lineStep: lineBytes}
		w.origin, w.from, w.to = w.start, w.start+random.Uint64N(size), w.start+size
		lines := 1
		for range random.IntN(20) {
			m := newMedium(randomCoprime(random, patternLimit, min(2*patternLimit+logUniform(random, 24), sectionLimit)))
			w.primes, lines = append(w.primes, m), lines+int(m.lines)
		}
		w.cofactors = randomBitmap(random, lines*lineBytes)
		crossed := func(cross func(*pass)) []byte {
			w.section = bytes.Repeat([]byte{0xff}, int(size)+lineBytes)[:size]
			cross(&w)
			return w.section
		}
		if !bytes.Equal(crossed(k.cross), crossed(crossPlain)) {
			t.Fatalf("%v differ from %d to %d", w.primes, w.from, w.to)
		}
	})
}

func TestMultiplesMatchPlain(t *testing.T) {
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		least := min(minLarge+logUniform(random, 34), math.MaxUint32-1000)
		primes := make([]uint32, 2*lanes)
		for i := range primes {
			primes[i] = uint32(randomCoprime(random, least, min(2*least, math.MaxUint32)))
		}
		before := randomPosition(random) * (Span / 2)
		odds := 1 + random.Uint64N(min(50*least, maxStretchBytes*Span/2))
		shift := random.Uint32N(screenProduct)
		listed := func(multiples func(_, _ []uint32, _ uint64, _, _ uint32, _ int) int) []uint32 {
			hits := make([]uint32, batchHits)
			return slices.Sorted(slices.Values(hits[:multiples(hits, primes, before, uint32(odds), shift, int(odds/least)+1)]))
		}
		if got, want := listed(k.multiples), listed(multiplesPlain); !slices.Equal(got, want) {
			t.Fatalf("%v in %d after %d: %v, want %v", primes, odds, before, got, want)
		}
	})
}

func TestStrikeMatchesPlain(t *testing.T) {
	const odds = maxStretchBytes * Span / 2
	got := make([]byte, maxStretchBytes)
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		// Rounding errs most at the far end of the longest stretch.
		const last = maxStretchBytes - lineBytes
		hits := make([]uint32, random.IntN(100), 100+strikeAhead)
		for i := range hits {
			hits[i] = odds - lineBytes*Span/2 + uint32(numberAt(random.Uint64N(8*lineBytes))/2)
		}
		struck := func(strike func([]byte, []uint32)) string {
			fill(got[last:])
			strike(got, hits)
			return string(got[last:])
		}
		if struck(k.strike) != struck(strikePlain) {
			t.Fatalf("striking %v differs", hits)
		}
	})
}

func TestReadingABitmapMatchesPlain(t *testing.T) {
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		g := Segment{First: logUniform(random, 63), bitmap: randomBitmap(random, 1+random.IntN(1500)), kernel: k}
		g.Last = g.First + uint64(len(g.bitmap)-1)*Span
		plain := g
		plain.kernel = kernels()[len(kernels())-1]
		if got, want := g.Tally(), plain.Tally(); got != want {
			t.Fatalf("tally %+v, want %+v", got, want)
		}
		for k := 3; k <= MaxTuplet; k++ {
			if got, want := g.CountTuplets(k), plain.CountTuplets(k); got != want {
				t.Fatalf("%d %d-tuplets, want %d", got, k, want)
			}
		}
		if got, want := new(Printer).Append(nil, g), new(Printer).Append(nil, plain); !bytes.Equal(got, want) {
			t.Fatalf("printed %.60q, want %.60q", got, want)
		}
	})
}

func TestKernelsSieveAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 30 {
		from := logUniform(random, 50)
		to := from + random.Uint64N(4e7)
		want, _ := new(Sieve).Count(from, to, carryOn)
		for _, k := range kernels()[1:] {
			if got, _ := (&Sieve{kernel: k}).Count(from, to, carryOn); got != want {
				t.Errorf("%s kernel, %d to %d: %+v, want %+v", k.name, from, to, got, want)
			}
		}
	}
}
