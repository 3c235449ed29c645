package gourdon

import "github.com/quern-tui/quern/tasks/primes/internal/sieve"

func vectorKernels() (usable []*kernel) {
	avx2, avx512 := sieve.Vectors()
	if avx512 {
		usable = append(usable, &kernel{
			name:        "avx512",
			accumulate:  accumulateAVX512,
			ranks:       ranksAVX512,
			sift:        siftAVX512,
			cross:       crossAVX2,
			countAbove:  countAboveAVX512,
			recountCost: 80_000,
			leafCost:    0.27,
			scatterCost: 0.4,
			yGrowth:     3.4,
		})
	}
	if avx2 {
		usable = append(usable, &kernel{
			name:        "avx2",
			accumulate:  accumulateAVX2,
			ranks:       ranksAVX2,
			sift:        siftAVX2,
			cross:       crossAVX2,
			countAbove:  countAboveAVX2,
			recountCost: 120_000,
			leafCost:    0.4,
			scatterCost: 0.1,
			yGrowth:     4.5,
		})
	}
	return usable
}

func accumulateAVX512(counts []uint32, bitmap []byte)
func ranksAVX512(t *table, n uint64, divisors []uint32) uint64
func siftAVX512(dst, values []uint32, least []uint16, p uint32) int
func countAboveAVX512(log []uint16, offset uint16) uint64

func accumulateAVX2(counts []uint32, bitmap []byte)
func ranksAVX2(t *table, n uint64, divisors []uint32) uint64
func siftAVX2(dst, values []uint32, least []uint16, p uint32) int
func crossAVX2(log []uint16, bitmap []byte, from, to int, c *crosser) int
func countAboveAVX2(log []uint16, offset uint16) uint64
