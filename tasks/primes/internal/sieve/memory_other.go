//go:build !linux

package sieve

func allocate[T byte | uint32](n uint64) []T { return make([]T, n) }
