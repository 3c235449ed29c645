package sieve

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// allocate makes a buffer that will be read at random. A long one asks for huge
// pages, without which most reads would miss the cache of address translations.
func allocate[T byte | uint32](n uint64) []T {
	const hugePage = 2 << 20
	size := uint64(unsafe.Sizeof(T(0)))
	if n*size < hugePage {
		return make([]T, n)
	}
	buffer := make([]T, n+hugePage/size)
	skip := uint64(-uintptr(unsafe.Pointer(&buffer[0])) % hugePage)
	buffer = buffer[skip/size:][:n:n]
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&buffer[0])), n*size), unix.MADV_HUGEPAGE) // only advice
	return buffer
}
