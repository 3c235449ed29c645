package store

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/internal/flock"
)

// A job that format 1 began has no batch file. While it is not done it has a
// marker among the unfinished batches, and a process of that format holds it
// by flock on its lockFile, which names the process.
const lockFile = "lock"

// formatOneSockets is a directory that shows that format 1 has used the store.
const formatOneSockets = "live"

func (s *Store) formatOneMarker(id engine.ID) string {
	return s.path(unfinishedDir, strconv.Itoa(int(id)))
}

// formatOneHolder returns the process of format 1 that holds a job, or nil.
func (s *Store) formatOneHolder(id engine.ID) *Holder {
	file, err := os.Open(s.jobPath(id, lockFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	if !flock.IsHeld(file) {
		return nil
	}
	return readFormatOneHolder(file)
}

func readFormatOneHolder(lock *os.File) *Holder {
	h := &Holder{Host: Host(), PID: -1}
	_, _ = fmt.Fscan(lock, &h.PID) // it may not be written yet
	return h
}

// lockFormatOne keeps processes of format 1 from a job. The error is a [*HeldError] if one has it.
func (s *Store) lockFormatOne(id engine.ID) (unlock func(), err error) {
	const timeout = 200 * time.Millisecond // far longer than another process's IsHeld has the lock
	file, err := os.OpenFile(s.jobPath(id, lockFile), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(timeout)
	for !flock.Try(file) {
		if time.Now().After(deadline) {
			defer file.Close()
			return nil, &HeldError{ID: id, Holder: readFormatOneHolder(file)}
		}
		time.Sleep(2 * time.Millisecond)
	}
	return func() { flock.Close(file) }, nil
}
