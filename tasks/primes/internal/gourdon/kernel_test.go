package gourdon

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// eachKernel runs a comparison many times with each kernel.
func eachKernel(t *testing.T, compare func(t *testing.T, k *kernel, random *rand.Rand)) {
	for _, k := range kernels() {
		t.Run(k.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 4))
			for range 300 {
				compare(t, k, random)
			}
		})
	}
}

func randomBytes(random *rand.Rand, dst []byte) {
	_, _ = rand.NewChaCha8([32]byte{byte(random.Uint32())}).Read(dst) // never fails
}

func TestRanksAreExactOnBothSidesOfEveryQuotient(t *testing.T) {
	var table table
	eachKernel(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		first := logUniform(random, 23, 1<<32-1)
		size := min(maxTableBytes, 1<<52/sieve.Span/first)
		table.reset(logUniform(random, 1, min((1<<64-1)/first, 1<<52)/sieve.Span-size)*sieve.Span, int(size))
		randomBytes(random, table.bitmap[:size])
		k.accumulate(table.counts, table.bitmap)
		want := make([]uint32, len(table.counts))
		if accumulatePlain(want, table.bitmap); !slices.Equal(table.counts, want) {
			t.Fatal("the counts differ")
		}

		n := (table.start+size*sieve.Span-random.Uint64N(60)-1)*first - random.Uint64N(2)
		divisors, gap := make([]uint32, 0, batchSize+spareDivisors), logUniform(random, 1, 1000)
		for m, most := first, random.IntN(batchSize+1)>>random.IntN(8); m < 1<<32 && n/m >= table.start && len(divisors) < most; m += random.Uint64N(gap + 1) {
			divisors = append(divisors, uint32(m))
		}
		if got, want := k.ranks(&table, n, divisors), ranksPlain(&table, n, divisors); got != want {
			t.Fatalf("%d over %d divisors from %d: %d, want %d", n, len(divisors), first, got, want)
		}
	})
}

func TestSiftIgnoresWhatLiesPastTheEnd(t *testing.T) {
	eachKernel(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		n, p := random.IntN(100), random.Uint32N(1<<16)
		values, least := make([]uint32, n+spareDivisors), make([]uint16, n+spareDivisors)
		var want []uint32
		for i := range values {
			values[i], least[i] = random.Uint32(), uint16(p+random.Uint32N(5)-2)
			if i < n && uint32(least[i]) > p {
				want = append(want, values[i])
			}
		}
		got := make([]uint32, n+spareDivisors)
		if got = got[:k.sift(got, values[:n], least[:n], p)]; !slices.Equal(got, want) {
			t.Fatalf("kept %v, want %v", got, want)
		}
	})
}

func TestCrossAndItsLogMatchThePlainOnes(t *testing.T) {
	eachKernel(t, func(t *testing.T, k *kernel, random *rand.Rand) {
		p := logUniform(random, firstPrime, 65521)
		for !sieve.IsPrime(p) {
			p++
		}
		c, size := newCrosser(p), 1+random.IntN(segmentBytes)
		got := make([]byte, 2*marginBytes+size)
		randomBytes(random, got[marginBytes:][:size])
		want, from := slices.Clone(got), marginBytes-random.IntN(int(p))
		log, wantLog := make([]uint16, crossings(size, int(p))+logGroup), make([]uint16, crossings(size, int(p)))
		log = log[:k.cross(log, got, from, marginBytes+size, &c)]
		wantLog = wantLog[:crossPlain(wantLog, want, from, marginBytes+size, &c)]
		if !bytes.Equal(got, want) || !slices.Equal(slices.Sorted(slices.Values(log)), slices.Sorted(slices.Values(wantLog))) {
			t.Fatalf("crossing %d bytes by %d differs", size, p)
		}

		offset := uint16(random.IntN(size))
		later := slices.DeleteFunc(wantLog, func(entry uint16) bool { return entry <= offset })
		if got := k.countAbove(wholeGroups(log), offset); got != uint64(len(later)) {
			t.Fatalf("%d entries above %d, want %d", got, offset, len(later))
		}
	})
}
