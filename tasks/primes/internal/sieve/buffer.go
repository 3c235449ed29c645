package sieve

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pageBytes     = 4 << 10
	hugePageBytes = 2 << 20
	// reuseTime lets a job's next range have the memory of its last. The system
	// would otherwise clear it again, for up to a tenth of the range's time.
	reuseTime = 100 * time.Millisecond
)

// A buffer is memory that is read at random. One longer than a section is mapped
// outside Go's heap. There it would be cleared without a yield, would let as much
// garbage gather beside it, and would outlast its job.
type buffer struct {
	bytes  []byte
	mapped bool
	spare  atomic.Pointer[[]byte] // mapped memory that has been released, until its time is up
}

// reserve returns n bytes with any content, which last until the next reserve or release.
func (b *buffer) reserve(n uint64, yield func() error) ([]byte, error) {
	if spare := b.spare.Swap(nil); spare != nil {
		b.bytes, b.mapped = *spare, true
	}
	if n <= uint64(len(b.bytes)) {
		return b.bytes[:n], nil
	}
	b.release()
	b.unmapSpare()
	switch room := n + min(n/8, hugePageBytes); {
	case n < hugePageBytes:
		b.bytes = make([]byte, room)
	case n <= sectionBytes+lineBytes:
		b.bytes = make([]byte, room+hugePageBytes)
		b.bytes = b.bytes[-uintptr(unsafe.Pointer(&b.bytes[0]))%hugePageBytes:][:room]
		askForHugePages(b.bytes[:n])
	default:
		if err := b.mapPages(room, yield); err != nil {
			return nil, err
		}
	}
	return b.bytes[:n], nil
}

// mapPages touches every page, so that no later step waits for many at once.
func (b *buffer) mapPages(n uint64, yield func() error) error {
	memory, err := unix.Mmap(-1, 0, int(n), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return fmt.Errorf("reserving %d MB for the sieve: %w", n>>20, err)
	}
	b.bytes, b.mapped = memory, true
	askForHugePages(memory)
	for part := range slices.Chunk(memory, hugePageBytes/4) {
		for i := 0; i < len(part); i += pageBytes {
			part[i] = 0
		}
		if err := yield(); err != nil {
			return err
		}
	}
	return nil
}

// release gives back mapped memory unless it is soon reserved again, so no
// pointer to it may remain. It keeps any other for reuse.
func (b *buffer) release() {
	if memory := b.bytes; b.mapped {
		b.bytes, b.mapped = nil, false
		b.spare.Store(&memory)
		time.AfterFunc(reuseTime, b.unmapSpare)
	}
}

func (b *buffer) unmapSpare() {
	if spare := b.spare.Swap(nil); spare != nil {
		_ = unix.Munmap(*spare) // fails only for memory that is not mapped
	}
}
