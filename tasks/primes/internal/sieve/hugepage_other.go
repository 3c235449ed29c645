//go:build !linux

package sieve

func askForHugePages([]byte) {}
