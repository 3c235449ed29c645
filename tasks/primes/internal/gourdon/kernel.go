package gourdon

import "sync"

// A kernel is the inner loops, for one kind of processor. The contract of each
// stands at its plain version. The others check no bounds, and may use the spare
// room of a table or a batch. The sieve's go:generate line writes them.
type kernel struct {
	name       string
	accumulate func(counts []uint32, bitmap []byte)
	ranks      func(t *table, n uint64, divisors []uint32) uint64
	sift       func(dst, values []uint32, least []uint16, p uint32) int
	cross      func(log []uint16, bitmap []byte, from, to int, c *crosser) int
	countAbove func(log []uint16, offset uint16) uint64
	// recountCost is how many entries countAbove reads in the time that it takes to accumulate a segment.
	recountCost int
	// leafCost is the time of a leaf, on the scale of [SieveCost]. One that lies far from its neighbours takes scatterCost more.
	leafCost, scatterCost float64
	// yGrowth is how much the quickest y/∛x rises with each digit of x.
	yGrowth float64
}

// kernels lists the ones that this processor can run, fastest first and plain last.
var kernels = sync.OnceValue(func() []*kernel {
	return append(vectorKernels(), &kernel{
		name:        "plain",
		accumulate:  accumulatePlain,
		ranks:       ranksPlain,
		sift:        siftPlain,
		cross:       crossPlain,
		countAbove:  countAbovePlain,
		recountCost: 40_000,
		leafCost:    0.5,
		scatterCost: 0.1,
		yGrowth:     4.5,
	})
})
