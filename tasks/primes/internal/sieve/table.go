package sieve

import (
	"math"
	"sync"
	"sync/atomic"
)

const (
	maxTableBytes = 32 << 20
	// tableShare keeps the table a small part of the work that it is to speed up.
	tableShare = 16
	// tableSlack covers the extra turn, and the word that is read from it.
	tableSlack = 16
)

// A Table is a bitmap of the primes from zero, which grows with the work that it
// serves. Any number of Sieves may use one at once. The zero value is ready for use.
type Table struct {
	served  atomic.Uint64 // bytes that its sieves have been asked for
	growing sync.Mutex
	bitmap  atomic.Pointer[[]byte] // only ever appended to
}

// TableMemory estimates the bytes that a Table comes to hold for a range.
func TableMemory(from, to uint64) uint64 {
	return tableBytes(to/Span+1, (to-from)/Span+1)
}

func (t *Table) load() []byte {
	if bitmap := t.bitmap.Load(); bitmap != nil {
		return *bitmap
	}
	return nil
}

// cubeRoot is just above that of every number before byte position end.
func cubeRoot(end uint64) uint64 { return uint64(math.Cbrt(float64(end)*Span)) + 1 }

// tableBytes is the best length of a table for the multiples before byte
// position end, once it has served so many bytes.
func tableBytes(end, served uint64) uint64 {
	cofactors := end/cubeRoot(end) + tableSlack + 1
	size := min(cofactors, served/tableShare, maxTableBytes)
	if root := Sqrt((end - 1) * Span); size*Span < 2*root {
		// It would hold few cofactors, but can still supply the sieving primes.
		return min(size, root/Span+1)
	}
	return size
}

// tableFrom is the number above which primes can take their cofactors from the
// table, for multiples before byte position end.
func (s *Sieve) tableFrom(end uint64) uint64 {
	if len(s.table) <= tableSlack {
		return math.MaxUint32
	}
	return max(cubeRoot(end), end/uint64(len(s.table)-tableSlack))
}

// updateTable sets s.table for the multiples before byte position end. It
// extends the Table as far as pays, unless another Sieve is doing so.
func (s *Sieve) updateTable(end uint64, yield func() error) error {
	t := s.Table
	want := tableBytes(end, t.served.Load())
	if s.table = t.load(); want <= uint64(max(len(s.table), tableSlack)) || !t.growing.TryLock() {
		return nil
	}
	defer t.growing.Unlock()
	// With a little more than is wanted, the next stretches need not extend it.
	want = min(want+want/8, maxTableBytes)
	if s.table = t.load(); want > uint64(cap(s.table)) {
		s.table = append(newTableRoom(want, end), s.table...)
	}
	return s.nested().Range(uint64(len(s.table))*Span, want*Span-1, yield, func(g Segment) error {
		s.table = append(s.table, g.bitmap...)
		t.bitmap.Store(new(s.table))
		return nil
	})
}

// newTableRoom returns an empty slice with room for a table to grow well past want bytes.
func newTableRoom(want, end uint64) []byte {
	most := min(4*tableBytes(end, math.MaxUint64), maxTableBytes)
	if want < hugePageBytes/8 { // more would cost a short job a garbage collection
		return make([]byte, 0, min(8*want, most))
	}
	room := make([]byte, most)
	askForHugePages(room)
	return room[:0]
}

// sievingPrimes visits the primes from first to last, and sieves only those that the table lacks.
func (s *Sieve) sievingPrimes(first, last uint64, yield func() error, visit func(Segment) error) error {
	if end := uint64(len(s.table)) * Span; first < end {
		known := Segment{Last: end - 1, bitmap: s.table, kernel: s.kernel}.Slice(first, min(last, end-1))
		for g := range known.Chunks(segmentBytes) {
			if err := visit(g); err != nil {
				return err
			}
		}
		first = end
	}
	return s.nested().Range(first, last, yield, visit)
}
