package sieve

import "sync"

//go:generate go run ./gen

// A kernel is the inner loops, for one kind of processor. The contract of each
// stands at its plain version. The others check no bounds, and may read or
// write the spare room that those contracts name.
type kernel struct {
	name           string
	overlay        func(dst []byte, position uint64, patterns []pattern, crossed bool)
	cross          func(w *pass)
	multiples      func(hits, primes []uint32, oddsBefore uint64, odds, shift uint32, rounds int) int
	listMultiples  func(hits, primes []uint32, oddsBefore uint64, odds uint32, l *cofactorList) int
	tableMultiples func(hits, primes []uint32, w *tableWindow) int
	setHits        func(bitmap []byte, hits []uint32)
	setCachedHits  func(bitmap []byte, hits []uint32)
	scatter        func(b *buckets, hits []uint32)
	count          func(bitmap []byte) (primes, twins uint64)
	countTuplets   func(bitmap []byte, k int, mask uint64) uint64
	extract        func(dst []uint32, bitmap []byte, base uint32) int
	print          func(dst []byte, lows []uint32, l *lineFormat)
	// refilter, if set, keeps just the hits whose sum with shift is coprime to refilterProduct, and
	// returns how many there are. It may write vectorLanes hits past the last. Only with
	// vectors is that quicker than setting them all, which waits for a far cache or for memory.
	refilter func(hits []uint32, shift uint32) int
	// targetBytes is the longest bitmap that multiples can serve.
	targetBytes uint64
	// listRounds is the fewest rounds at which listMultiples is quicker than multiples.
	listRounds int
	// denseLimit is the largest prime that may cross off whole turns, in dense.go.
	denseLimit uint64
}

// kernels lists the ones that this processor can run, fastest first and plain last.
var kernels = sync.OnceValue(func() []*kernel {
	return append(vectorKernels(), &kernel{
		name:           "plain",
		overlay:        overlayPlain,
		cross:          crossPlain,
		multiples:      multiplesPlain,
		listMultiples:  listMultiplesPlain,
		tableMultiples: tableMultiplesPlain,
		listRounds:     12,
		setHits:        setHitsPlain,
		setCachedHits:  setCachedHitsPlain,
		scatter:        scatterPlain,
		targetBytes:    maxTargetBytes,
		count:          countPlain,
		countTuplets:   countTupletsPlain,
		extract:        extractPlain,
		print:          printPlain,
		denseLimit:     1<<16 - 1,
	})
})
