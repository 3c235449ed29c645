package sieve

import (
	"sync"
	"sync/atomic"
)

// A growingBitmap is only ever appended to, so goroutines can read it while one extends it.
type growingBitmap struct {
	extending sync.Mutex
	bitmap    atomic.Pointer[[]byte]
}

func (g *growingBitmap) load() []byte {
	if bitmap := g.bitmap.Load(); bitmap != nil {
		return *bitmap
	}
	return nil
}

// extend returns the bitmap. First it makes that at least want bytes long, unless another
// goroutine is extending it. It leaves room to grow to likely bytes, and has fill set
// the new part, which is whole lines from position start on.
func (g *growingBitmap) extend(want, likely uint64, fill func(part []byte, start uint64) error) ([]byte, error) {
	if want <= uint64(len(g.load())) || !g.extending.TryLock() {
		return g.load(), nil
	}
	defer g.extending.Unlock()
	old := g.load()
	have := uint64(len(old))
	if want <= have {
		return old, nil
	}
	// With a little more than is wanted, the next calls need not extend it.
	likely = wholeLines(max(want, likely))
	want = min(wholeLines(want+want/8), likely)
	if want > uint64(cap(old)) {
		old = append(emptyBitmap(want, likely), old...)
	}
	longer := old[:want]
	if err := fill(longer[have:], have); err != nil {
		return nil, err
	}
	g.bitmap.Store(&longer)
	return longer, nil
}

// emptyBitmap has room for at least want bytes, and at most likely.
func emptyBitmap(want, likely uint64) []byte {
	if want < hugePageBytes/8 { // more would cost a short job a garbage collection
		return make([]byte, 0, min(8*want, likely))
	}
	room := make([]byte, likely)
	askForHugePages(room)
	return room[:0]
}
