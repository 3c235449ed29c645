package sieve

import "unsafe"

// In a bitmap too long for the caches, every hit would wait for memory. So the
// hits are sorted into buckets by region, and a region is fetched once for a whole bucket.

const (
	// A hit's region is its bits from regionBits up: about half a megabyte of bitmap.
	regionBits = 23
	// bucketHits fill a bucket. Its room also takes one more batch, and an odd
	// number of lines keeps the buckets' ends out of each other's way in the cache.
	bucketHits = 80 << 10
	bucketRoom = bucketHits + maxPending + lineBytes/4
)

// buckets hold hits that are still to be set in the bitmap.
type buckets struct {
	memory buffer
	hits   []uint32 // bucketRoom for each region
	ends   []uint32 // where in hits each region's next goes
}

// regions is how many a bitmap of size bytes has.
func regions(size uint64) uint64 { return ceilDiv(size*oddsPerByte, 1<<regionBits) }

// bucketBytes is the memory of the buckets for a bitmap of size bytes.
func bucketBytes(size uint64) uint64 { return 4 * bucketRoom * regions(size) }

// reset makes empty buckets for a bitmap of size bytes.
func (b *buckets) reset(size uint64, yield func() error) error {
	memory, err := b.memory.reserve(bucketBytes(size), yield)
	if err != nil {
		return err
	}
	b.hits, b.ends = unsafe.Slice((*uint32)(unsafe.Pointer(&memory[0])), len(memory)/4), resize(b.ends, regions(size))
	for region := range b.ends {
		b.ends[region] = uint32(region * bucketRoom)
	}
	return nil
}

// empty sets the hits of each bucket that has at least so many.
func (b *buckets) empty(k *kernel, bitmap []byte, least uint32, yield func() error) error {
	for region, end := range b.ends {
		first := uint32(region * bucketRoom)
		if end-first < least {
			continue
		}
		from, to := region<<regionBits/oddsPerByte, (region+1)<<regionBits/oddsPerByte
		prefetchLines(bitmap[from:min(to, len(bitmap))])
		k.setCachedHits(bitmap, b.hits[first:end])
		b.ends[region] = first
		if err := yield(); err != nil {
			return err
		}
	}
	return nil
}

// prefetchLines brings a bitmap into the cache. Inlined, it would be dropped as useless.
//
//go:noinline
func prefetchLines(bitmap []byte) (sum byte) {
	for i := 0; i < len(bitmap); i += lineBytes {
		sum += bitmap[i]
	}
	return sum
}

// scatterPlain adds each hit to the bucket of its region, which must have room.
func scatterPlain(b *buckets, hits []uint32) {
	all, ends := b.hits, b.ends
	for _, hit := range hits {
		end := &ends[hit>>regionBits]
		all[*end] = hit
		*end++
	}
}
