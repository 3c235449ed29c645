package store

import (
	"errors"
	"os"
	"sync"
	"time"
)

// gatherTime is how long a sync waits for more lines while jobs end faster than the disk syncs.
const gatherTime = 10 * time.Millisecond

// An endLog appends the ends of jobs to their batch file. A line is written at
// once, so that it outlives a kill, and lines share a sync where they can.
type endLog struct {
	path string

	mu        sync.Mutex
	unsynced  *endGroup // nil if every line is in a sync that has begun
	syncing   bool
	contended bool  // a line has come while another waited
	broken    error // what follows a failed write could not be trusted

	syncMu sync.Mutex
}

// An endGroup is the lines that one sync covers.
type endGroup struct {
	file   *os.File
	synced chan struct{}
	err    error
}

// append returns once the line is durable.
func (l *endLog) append(line []byte) error {
	group, first, err := l.write(line)
	if first {
		l.sync(group)
	}
	if err != nil {
		return err
	}
	<-group.synced
	return group.err
}

// write adds the line to a group. The writer of a group's first line must sync it, even after an error.
func (l *endLog) write(line []byte) (group *endGroup, first bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken != nil {
		return nil, false, l.broken
	}
	l.contended = l.contended || l.syncing || l.unsynced != nil
	if first = l.unsynced == nil; first {
		file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return nil, false, err
		}
		l.unsynced = &endGroup{file: file, synced: make(chan struct{})}
	}
	_, l.broken = l.unsynced.file.Write(line)
	return l.unsynced, first, l.broken
}

func (l *endLog) sync(group *endGroup) {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	l.mu.Lock()
	gather := l.contended
	l.contended = false
	l.mu.Unlock()
	if gather {
		time.Sleep(gatherTime)
	}

	l.mu.Lock()
	l.unsynced, l.syncing = nil, true
	l.mu.Unlock()
	err := errors.Join(group.file.Sync(), group.file.Close())

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.syncing = false; l.broken == nil {
		l.broken = err
	}
	group.err = l.broken
	close(group.synced)
}
