package sieve

import (
	"bytes"
	"cmp"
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
		size, position, crossed := lineBytes*random.IntN(70), randomPosition(random), random.IntN(2) == 0
		got := randomBitmap(random, size+lineBytes)
		want := bytes.Clone(got)
		k.overlay(got[:size], position, patterns(), crossed)
		if overlayPlain(want[:size], position, patterns(), crossed); !bytes.Equal(got, want) {
			t.Fatalf("%d bytes at %d differ", size, position)
		}
	})
}

func TestCrossMatchesPlain(t *testing.T) {
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		size, least := lineBytes*(1+random.Uint64N(1000)), uint64(patternLimit)
		if random.IntN(8) == 0 { // the last band
			size, least = size+4*segmentBytes, segmentLimit+1
		}
		w := pass{start: randomPosition(random), extra: random.Uint64N(2), lineStep: lineBytes}
		w.origin, w.from, w.to = w.start, w.start+random.Uint64N(size), w.start+size
		lines := 1
		for range random.IntN(20) {
			m := newMedium(randomCoprime(random, least, min(2*least+logUniform(random, 24), sectionLimit)))
			w.primes, lines = append(w.primes, m), lines+int(m.lines)
		}
		slices.SortFunc(w.primes, func(a, b medium) int { return cmp.Compare(a.prime, b.prime) })
		w.cofactors = randomBitmap(random, lines*lineBytes)
		crossed := func(cross func(*pass)) []byte {
			w.section = make([]byte, size, size+lineBytes)
			cross(&w)
			return w.section
		}
		if !bytes.Equal(crossed(k.cross), crossed(crossPlain)) {
			t.Fatalf("%v differ from %d to %d", w.primes, w.from, w.to)
		}
	})
}

// filteredMultiples lists some primes' hits, in order, one odd number at a time.
func filteredMultiples(primes []uint32, before, odds uint64) (hits []uint32) {
	for _, prime := range primes {
		p := uint64(prime)
		for hit := (p + p/2 - before%p) % p; hit < odds; hit += p {
			if passesFilter(uint32((2*((before+hit)%filterProduct) + 1))) {
				hits = append(hits, uint32(hit))
			}
		}
	}
	slices.Sort(hits)
	return hits
}

func TestKernelsListEveryFilteredMultiple(t *testing.T) {
	for _, k := range kernels() {
		random, hits := rand.New(rand.NewPCG(7, 8)), make([]uint32, maxPending+vectorLanes)
		for range 1000 {
			least := min(minLarge+logUniform(random, 34), math.MaxUint32-1000)
			var primes []uint32
			for len(primes) < 2*vectorLanes {
				if p := uint32(randomCoprime(random, least, min(least+batchBytes*Span, math.MaxUint32))); passesFilter(p) {
					primes = append(primes, p)
				}
			}
			before := randomPosition(random) * oddsPerByte
			odds := min(1+random.Uint64N(least*maxRounds>>random.IntN(9)), k.targetBytes*oddsPerByte)
			want := filteredMultiples(primes, before, odds)
			n := k.multiples(hits, primes, before, uint32(odds), factorShift(before, filterProduct), int(odds/least)+1)
			if got := slices.Sorted(slices.Values(hits[:n])); !slices.Equal(got, want) {
				t.Fatalf("%s multiples of %v in %d after %d: %v, want %v", k.name, primes, odds, before, got, want)
			}
			if uint64(slices.Max(primes)) < odds {
				n = k.listMultiples(hits, primes, before, uint32(odds), filteredCofactors())
				if got := slices.Sorted(slices.Values(hits[:n])); !slices.Equal(got, want) {
					t.Fatalf("%s listMultiples of %v in %d after %d: %v, want %v", k.name, primes, odds, before, got, want)
				}
			}
		}
	}
}

func TestRefilterDropsJustTheHitsWithAFactor(t *testing.T) {
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		before, hits := randomPosition(random)*oddsPerByte, make([]uint32, random.IntN(100), 100+vectorLanes)
		for i := range hits {
			hits[i] = random.Uint32N(maxTargetBytes * oddsPerByte)
		}
		want := slices.DeleteFunc(slices.Clone(hits), func(hit uint32) bool {
			return slices.ContainsFunc([]uint64{17, 19, 23, 29, 31, 37}, func(p uint64) bool { return (2*((before+uint64(hit))%p)+1)%p == 0 })
		})
		if got := hits[:k.refilter(hits, factorShift(before, refilterProduct))]; !slices.Equal(got, want) {
			t.Fatalf("after %d odd numbers it kept %v, want %v", before, got, want)
		}
	})
}

func TestKernelsListEveryMultipleWithATabledCofactor(t *testing.T) {
	var table []byte
	for random := rand.New(rand.NewPCG(1, 2)); len(table) < 1<<16; {
		table = append(table, randomBitmap(random, 1<<10)...)
	}
	table = bytes.Repeat(table, maxTableBytes/len(table))
	for _, k := range kernels() {
		random, target := rand.New(rand.NewPCG(7, 8)), &target{kernel: k, bitmap: make([]byte, maxTargetBytes)}
		for range 1000 {
			least := min(minLarge+logUniform(random, 30), maxTabled)
			primes := []uint32{uint32(randomCoprime(random, least, least+1000))}
			for len(primes)%vectorLanes != 0 || random.IntN(2) == 0 {
				primes = append(primes, uint32(randomCoprime(random, least+1000, least+batchBytes*Span)))
			}
			size := min(1+random.Uint64N(8*least>>random.IntN(9)), maxTargetBytes)
			start := least * (maxTableBytes - 2*tableSlack) >> random.IntN(20)
			target.bitmap, target.start, target.pending = target.bitmap[:size], start, 0
			var want []uint32
			for _, prime := range primes[:target.listFromTable(primes, table)] {
				p := uint64(prime)
				for bit := start / p * 8; p*numberAt(bit) < (start+size)*Span; bit++ {
					if n := p * numberAt(bit); n > start*Span && table[bit/8]>>(bit%8)&1 != 0 {
						want = append(want, uint32((n-start*Span)/2))
					}
				}
			}
			got := target.hits[:target.pending]
			slices.Sort(want)
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("%s multiples of %v in %d bytes at %d: %v, want %v", k.name, primes, size, start, got, want)
			}
		}
	}
}

func TestKernelsSetTheBitOfEachHit(t *testing.T) {
	// Rounding errs most at the far end of the longest target.
	const last = maxTargetBytes - lineBytes
	bitmap, random := make([]byte, maxTargetBytes), rand.New(rand.NewPCG(7, 8))
	for _, k := range kernels() {
		for _, setHits := range slices.Repeat([]func([]byte, []uint32){k.setHits, k.setCachedHits}, 100) {
			hits, want := make([]uint32, random.IntN(100), 100+hitsAhead), make([]byte, lineBytes)
			for i := range hits {
				bit := random.Uint64N(8 * lineBytes)
				hits[i] = uint32(numberAt(8*last+bit) / 2)
				setBit(want, bit)
			}
			clear(bitmap[last:])
			if setHits(bitmap, hits); !bytes.Equal(bitmap[last:], want) {
				t.Fatalf("the %s kernel misses some of %v", k.name, hits)
			}
		}
	}
}

func TestScatterMatchesPlain(t *testing.T) {
	const size = 4 << 20
	var got, want buckets
	besidePlain(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		hits := make([]uint32, random.IntN(100))
		for i := range hits {
			hits[i] = random.Uint32N(size * oddsPerByte)
		}
		if err := cmp.Or(got.reset(size, neverStop), want.reset(size, neverStop)); err != nil {
			t.Fatal(err)
		}
		k.scatter(&got, hits)
		scatterPlain(&want, hits)
		for region, end := range want.ends {
			if first := region * bucketRoom; !slices.Equal(got.hits[first:got.ends[region]], want.hits[first:end]) {
				t.Fatalf("scattering %v differs in region %d", hits, region)
			}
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
		want, _ := new(Sieve).Count(from, to, neverStop)
		for _, k := range kernels()[1:] {
			if got, _ := (&Sieve{kernel: k}).Count(from, to, neverStop); got != want {
				t.Errorf("%s kernel, %d to %d: %+v, want %+v", k.name, from, to, got, want)
			}
		}
	}
}
