// Package flock takes advisory locks on whole files. On a file system that has no
// such locks every file counts as free, since no other process could lock it either.
package flock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Try takes an exclusive lock, and returns false if another has one.
func Try(file *os.File) bool {
	return !errors.Is(flock(file, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Lock waits for an exclusive lock. Unlike Try, it fails on a file system without locks.
func Lock(file *os.File) error { return flock(file, unix.LOCK_EX) }

// IsHeld reports whether another has an exclusive lock. It takes a shared one for a moment to find out.
func IsHeld(file *os.File) bool {
	err := flock(file, unix.LOCK_SH|unix.LOCK_NB)
	if err == nil {
		_ = flock(file, unix.LOCK_UN)
	}
	return errors.Is(err, unix.EWOULDBLOCK)
}

// Close unlocks a file and closes it. Closing alone would keep the lock for as long
// as a child that is being started has a copy of the descriptor.
func Close(file *os.File) error {
	_ = flock(file, unix.LOCK_UN) // it fails only where there is no lock to give up
	return file.Close()
}

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
