package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine/dirsync"
	"github.com/quern-tui/quern/engine/internal/flock"
)

// A file is FILE.partial, locked against other processes.
type file struct {
	target Target
	path   string // its name once it is whole
	file   *os.File
	mark   Mark
	// size is past mark.Bytes while the file has a tail from an earlier run. With Repeatable
	// output, the tail is checked against what is computed again. Otherwise the first write drops it.
	size      int64
	torn      bool // a write has failed, so the next attempt's output must not be appended
	appends   bool // O_APPEND is set
	committed bool

	written atomic.Int64 // mark.Bytes, for Sync

	syncMu  sync.Mutex // Linux reports a failure to only one of two concurrent syncs
	synced  int64
	syncErr error
}

// Fsync is replaced by tests, as only a failing disk makes it fail.
var Fsync = (*os.File).Sync

func openFile(ctx context.Context, t Target, from *Mark) (*file, error) {
	if err := t.checkReplaceable(); err != nil {
		return nil, err
	}
	var mark Mark
	if from != nil {
		mark = *from
	}
	opened, err := t.acquire(from != nil, mark.Bytes > 0)
	if err != nil {
		return nil, err
	}
	f := &file{target: t, path: t.Resolved(), file: opened}
	if err := f.seek(ctx, mark); err != nil {
		flock.Close(opened)
		return nil, err
	}
	if t.Kind == Unrepeatable && f.mark.Bytes < f.size {
		defer flock.Close(opened)
		if err := f.setAside(); err != nil {
			return nil, fmt.Errorf("keeping the earlier output: %w", err)
		}
		return openFile(ctx, t, nil)
	}
	return f, nil
}

// seek checks the file up to from, and goes on from there, or with Append from its end.
func (f *file) seek(ctx context.Context, from Mark) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if f.size = info.Size(); f.size < from.Bytes || f.target.Kind == Unrepeatable && from.Bytes > 0 && f.size > from.Bytes {
		return f.changed()
	}
	joins := f.target.Append && from.Bytes == 0
	if joins {
		from.Bytes = f.size
	}
	if f.mark, err = readMark(ctx, f.file, from.Bytes); err != nil {
		return err
	}
	if f.mark != from && !joins {
		return f.changed()
	}
	f.synced = f.mark.Bytes
	f.written.Store(f.mark.Bytes)
	if _, err := os.Stat(f.path); err == nil && f.size > 0 {
		_ = f.file.Chmod(privateMode) // see createFile; the file to replace may be newer than this one
	}
	return nil
}

func (f *file) dropUnrepeatableTail() error {
	if f.target.Kind == Repeatable || f.size <= f.mark.Bytes {
		return nil
	}
	f.size = f.mark.Bytes
	return f.file.Truncate(f.size)
}

func (f *file) changed() error {
	return fmt.Errorf("%s has changed since the job wrote it, and was left as it is; restore it or run the job again", f.file.Name())
}

func (m *Mark) advance(written []byte) {
	m.Bytes += int64(len(written))
	m.Checksum = crc32.Update(m.Checksum, crc32.MakeTable(crc32.Castagnoli), written)
}

// readMark returns the mark after the first size bytes of from.
func readMark(ctx context.Context, from io.Reader, size int64) (mark Mark, err error) {
	for buffer := make([]byte, min(size, 1<<20)); mark.Bytes < size; {
		if err := ctx.Err(); err != nil {
			return mark, err
		}
		chunk := buffer[:min(int64(len(buffer)), size-mark.Bytes)]
		if _, err := io.ReadFull(from, chunk); err != nil {
			return mark, err
		}
		mark.advance(chunk)
	}
	return mark, nil
}

// IsCommitted reports whether the output up to end has been committed already.
func (t Target) IsCommitted(ctx context.Context, end Mark) bool {
	if !t.IsFile() {
		return false
	}
	partial, _ := t.partialPath(true)
	if claim, _ := t.claimOn(partial); claim == ours || claim == unknown {
		return false
	}
	whole, err := os.Open(t.Path)
	if err != nil {
		return false
	}
	defer whole.Close()
	mark, err := readMark(ctx, whole, end.Bytes)
	more, _ := whole.Read(make([]byte, 1))
	return err == nil && mark == end && more == 0
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.dropUnrepeatableTail(); err != nil {
		return 0, err
	}
	if err := f.checkTail(p); err != nil {
		return 0, err
	}
	n, err := f.write(p)
	f.mark.advance(p[:n])
	f.written.Store(f.mark.Bytes)
	f.torn = f.torn || err != nil
	return n, err
}

// write appends once it is past any tail. If someone cuts the file meanwhile, its size then
// tells Commit so, whereas writing at an offset would leave zeros in the gap.
func (f *file) write(p []byte) (int, error) {
	if f.mark.Bytes < f.size {
		return f.file.WriteAt(p, f.mark.Bytes)
	}
	if !f.appends {
		if _, err := unix.FcntlInt(f.file.Fd(), unix.F_SETFL, unix.O_APPEND); err != nil {
			return 0, fmt.Errorf("appending to %s: %w", f.file.Name(), err)
		}
		f.appends = true
	}
	return f.file.Write(p)
}

// checkTail makes sure that writing p destroys nothing that someone else wrote.
func (f *file) checkTail(p []byte) error {
	if f.mark.Bytes >= f.size {
		return nil
	}
	old := make([]byte, min(int64(len(p)), f.size-f.mark.Bytes))
	if _, err := f.file.ReadAt(old, f.mark.Bytes); err != nil {
		return err
	}
	if bytes.HasPrefix(p, old) {
		return nil
	}
	for i, b := range old {
		if b != p[i] && b != 0 { // a power cut leaves zeros where data had not reached the disk
			return f.changed()
		}
	}
	return nil
}

func (f *file) Mark() Mark { return f.mark }

// Sync never succeeds after it has failed. Linux reports a failed write-back
// once and then takes the pages for clean, so trying again would prove nothing.
func (f *file) Sync() error {
	f.syncMu.Lock()
	defer f.syncMu.Unlock()
	if written := f.written.Load(); f.syncErr == nil && written != f.synced {
		f.sync(written)
	}
	return f.syncErr
}

func (f *file) sync(written int64) {
	switch err := Fsync(f.file); {
	case err == nil || unsupported(err):
		f.synced = written
	default:
		f.syncErr = fmt.Errorf("the output did not reach the disk: %w", err)
	}
}

func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL)
}

func (f *file) Release() error { return nil }

func (f *file) Parts(ctx context.Context, dropRepeats bool) []string {
	if f.target.Kind != Unrepeatable {
		return nil
	}
	parts, _ := f.target.parts(f.path)
	if dropRepeats && len(parts) > 0 && f.Sync() == nil {
		return dropRepeated(ctx, parts, f.file)
	}
	return parts
}

func (f *file) Commit() error {
	if err := f.dropUnrepeatableTail(); err != nil {
		return err
	}
	if !stillNamed(f.file) {
		return fmt.Errorf("%s was moved or deleted while the job wrote it", f.file.Name())
	}
	if info, err := f.file.Stat(); err != nil {
		return err
	} else if info.Size() != f.mark.Bytes {
		return f.changed()
	}
	if err := f.syncAll(); err != nil {
		return err
	}
	if err := f.target.checkReplaceable(); err != nil {
		return err
	}
	if err := copyAccess(f.file, f.path); err != nil {
		return err
	}
	// Once the name is free, the claim beside it may be another job's.
	_ = os.Remove(ownerPath(f.file.Name()))
	if err := os.Rename(f.file.Name(), f.path); err != nil {
		f.target.writeOwner(f.file.Name())
		return err
	}
	f.committed = true
	return dirsync.Sync(filepath.Dir(f.path)) // the job will be recorded as done, so the new name must survive a crash
}

// syncAll is Sync that also covers what an earlier run, which was killed, left unsynced.
func (f *file) syncAll() error {
	f.syncMu.Lock()
	defer f.syncMu.Unlock()
	if f.syncErr == nil {
		f.sync(f.mark.Bytes)
	}
	return f.syncErr
}

// Close leaves in the file only what is known to be on the disk, if a Sync has failed.
func (f *file) Close() (err error) {
	f.syncMu.Lock()
	defer f.syncMu.Unlock()
	size := max(f.mark.Bytes, f.size)
	if f.syncErr != nil {
		size, err = f.synced, f.file.Truncate(f.synced)
	}
	switch {
	case f.committed:
	case size == 0:
		removePartial(f.file)
	case f.target.Append && (f.torn || f.syncErr != nil):
		err = errors.Join(err, f.setAside())
	}
	f.synced = f.written.Load() // a later Sync has nothing to do
	return errors.Join(err, flock.Close(f.file))
}
