package sieve

import "golang.org/x/sys/cpu"

// Vectors reports which sets of generated assembly this processor can run.
func Vectors() (avx2, avx512 bool) {
	x86 := &cpu.X86
	avx2 = x86.HasAVX2 && x86.HasBMI1 && x86.HasBMI2 && x86.HasFMA && x86.HasPOPCNT
	return avx2, avx2 && x86.HasAVX512F && x86.HasAVX512BW && x86.HasAVX512DQ && x86.HasAVX512VL &&
		x86.HasAVX512VBMI && x86.HasAVX512VBMI2 && x86.HasAVX512VPOPCNTDQ
}

func vectorKernels() (usable []*kernel) {
	avx2, avx512 := Vectors()
	if !avx2 {
		return nil
	}
	if avx512 {
		usable = append(usable, &kernel{
			name:           "avx512",
			overlay:        overlayAVX512,
			cross:          crossAVX512,
			multiples:      multiplesAVX512,
			listMultiples:  listMultiplesAVX2,
			tableMultiples: tableMultiplesAVX2,
			listRounds:     maxRounds + 1,
			setHits:        setHitsAVX2,
			setCachedHits:  setCachedHitsAVX2,
			scatter:        scatterAVX2,
			refilter:       refilterAVX2,
			targetBytes:    32 << 20,
			count:          countAVX512,
			countTuplets:   countTupletsAVX2,
			extract:        extractAVX512,
			print:          printAVX512,
		})
	}
	return append(usable, &kernel{
		name:           "avx2",
		overlay:        overlayAVX2,
		cross:          crossAVX2,
		multiples:      multiplesAVX2,
		listMultiples:  listMultiplesAVX2,
		tableMultiples: tableMultiplesAVX2,
		listRounds:     4,
		setHits:        setHitsAVX2,
		setCachedHits:  setCachedHitsAVX2,
		scatter:        scatterAVX2,
		refilter:       refilterAVX2,
		targetBytes:    maxTargetBytes,
		count:          countAVX2,
		countTuplets:   countTupletsAVX2,
		extract:        extractAVX2,
		print:          printPlain,
	})
}

func overlayAVX512(dst []byte, position uint64, patterns []pattern, crossed bool)
func crossAVX512(w *pass)
func multiplesAVX512(hits, primes []uint32, oddsBefore uint64, odds, shift uint32, rounds int) int
func countAVX512(bitmap []byte) (primes, twins uint64)
func extractAVX512(dst []uint32, bitmap []byte, base uint32) int
func printAVX512(dst []byte, lows []uint32, l *lineFormat)

func overlayAVX2(dst []byte, position uint64, patterns []pattern, crossed bool)
func crossInsideAVX2(w *pass)
func crossNearAVX2(w *pass)
func crossFarAVX2(w *pass)

func multiplesAVX2(hits, primes []uint32, oddsBefore uint64, odds, shift uint32, rounds int) int
func listMultiplesAVX2(hits, primes []uint32, oddsBefore uint64, odds uint32, l *cofactorList) int
func tableMultiplesAVX2(hits, primes []uint32, w *tableWindow) int
func refilterAVX2(hits []uint32, shift uint32) int
func setHitsAVX2(bitmap []byte, hits []uint32)
func setCachedHitsAVX2(bitmap []byte, hits []uint32)
func scatterAVX2(b *buckets, hits []uint32)
func countAVX2(bitmap []byte) (primes, twins uint64)
func extractAVX2(dst []uint32, bitmap []byte, base uint32) int
func countTupletsAVX2(bitmap []byte, k int, mask uint64) uint64

// crossAVX2 fetches ahead in a window too wide for the near caches, and checks
// for the ends of the section only in a window whose turns can pass them.
func crossAVX2(w *pass) {
	switch {
	case len(w.primes) == 0:
	case w.to-w.from > segmentBytes:
		crossFarAVX2(w)
	case w.extra == 0 && w.from-w.start >= uint64(w.primes[len(w.primes)-1].prime):
		crossInsideAVX2(w)
	default:
		crossNearAVX2(w)
	}
}
