package sieve

import "golang.org/x/sys/unix"

// askForHugePages spares random reads most of their misses in the cache of address translations.
func askForHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a kernel without them is only slower
}
