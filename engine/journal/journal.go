// Package journal is a file of records that only grows. A record outlives its
// process as soon as it is appended, and reaches the disk within [SyncPeriod].
//
// Each record is its length and its CRC-32C, as 32-bit little-endian numbers,
// and then its bytes. A reader stops at the first one that does not check out,
// so it may read beside the writer, and a crash costs at most the last records.
package journal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine/dirsync"
)

// SyncPeriod is the longest that a record waits for a sync to begin.
const SyncPeriod = 80 * time.Millisecond

// windowSize is how much of the file is mapped: a multiple of any page size.
const windowSize = 64 << 10

// A Journal appends records. Its methods may be called from any goroutine.
//
// It writes through a shared mapping. That survives a kill as a write would, at a
// twentieth of the cost.
type Journal struct {
	// BeforeSync, if set before the first Append, is called before each sync.
	// It makes durable whatever the records refer to.
	BeforeSync func() error

	file    *os.File
	dirty   chan struct{} // wakes the syncer
	closing chan struct{}
	syncer  sync.WaitGroup

	mu       sync.Mutex
	size     int64
	window   []byte // the mapping that holds offset size; nil if there is none yet
	unsynced bool
	frame    []byte
	err      error // final: after a failed write-back, nothing says what the disk holds
}

// Open opens or creates the journal at path, which no other process may be
// writing. It calls replay with each record, valid only during the call, and
// drops whatever follows the last whole one.
func Open(path string, replay func(record []byte) error) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := Scan(file, 0, func(_ int64, record []byte) error { return replay(record) })
	if err == nil {
		err = file.Truncate(size)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	j := &Journal{file: file, size: size, dirty: make(chan struct{}, 1), closing: make(chan struct{})}
	j.syncer.Go(j.syncWhenDirty)
	return j, nil
}

// Append adds a record, which must not be empty. After an error every later call fails.
func (j *Journal) Append(record []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.err
	}
	j.frame = AppendFrame(j.frame[:0], record)
	if err := j.write(j.frame); err != nil {
		j.err = fmt.Errorf("writing %s: %w", j.file.Name(), err)
		return j.err
	}
	if !j.unsynced {
		j.unsynced = true
		j.dirty <- struct{}{}
	}
	return nil
}

func (j *Journal) write(p []byte) (err error) {
	// A file system that copies on write may run out of room only now.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("the disk is full or failing")
		}
	}()
	for len(p) > 0 {
		if j.window == nil {
			if err := j.mapWindow(); err != nil {
				return err
			}
		}
		n := copy(j.window[j.size%windowSize:], p)
		if p, j.size = p[n:], j.size+int64(n); j.size%windowSize == 0 {
			if err := j.unmapWindow(); err != nil {
				return err
			}
		}
	}
	return nil
}

// mapWindow writes zeros first, so that a full disk is an error and not a fault.
func (j *Journal) mapWindow() (err error) {
	used := j.size % windowSize
	if _, err := j.file.WriteAt(make([]byte, windowSize-used), j.size); err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	j.window, err = unix.Mmap(int(j.file.Fd()), j.size-used, windowSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return err
}

func (j *Journal) unmapWindow() error {
	if j.window == nil {
		return nil
	}
	err := errors.Join(j.flushWindow(), unix.Munmap(j.window))
	j.window = nil
	return err
}

// flushWindow hands the mapped pages to the file, which macOS needs before a sync.
func (j *Journal) flushWindow() error {
	if j.window == nil {
		return nil
	}
	return unix.Msync(j.window, unix.MS_ASYNC)
}

func (j *Journal) syncWhenDirty() {
	for first := true; ; first = false {
		select {
		case <-j.dirty:
		case <-j.closing:
			return
		}
		select {
		case <-time.After(SyncPeriod):
		case <-j.closing:
		}
		j.sync(first)
	}
}

// sync makes the records durable, and with withName the file's name too.
func (j *Journal) sync(withName bool) {
	j.mu.Lock()
	j.unsynced = false
	err := j.flushWindow()
	j.mu.Unlock()
	if err == nil && j.BeforeSync != nil {
		err = j.BeforeSync()
	}
	if err == nil {
		err = j.file.Sync()
	}
	if err == nil && withName {
		err = dirsync.Sync(filepath.Dir(j.file.Name()))
	}
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.err = cmp.Or(j.err, err)
	}
}

// Close syncs and closes the journal, once the last Append has returned.
// It returns the first error that the journal met.
func (j *Journal) Close() error {
	close(j.closing)
	j.syncer.Wait()
	if j.unsynced {
		j.sync(true)
	}
	err := cmp.Or(j.err, j.unmapWindow(), j.file.Truncate(j.size), j.file.Close())
	j.err = os.ErrClosed
	return err
}
