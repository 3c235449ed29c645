package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/storage"
)

// Save implements [engine.Folder]. Saving a job as ended lets go of it, and a
// later Save claims it again.
func (f *folder) Save(job *engine.Status, from *checkpoint.Checkpoint) error {
	r := newRecord(job)
	r.Checkpoint, r.Host = from, Host()
	if f.draft != nil {
		if err := f.draft.ensureWritten(&r); err != nil {
			return err
		}
	}
	if err := f.renewClaim(); err != nil {
		return err
	}
	r.Claim = f.claim
	if !r.State.Alive() {
		if err := f.closeLog(r.State == engine.Done); err != nil {
			return fmt.Errorf("%w: %w", storage.ErrLogLost, err)
		}
	}

	blobs := r.Checkpoint.Blobs()
	defer f.dropSupersededBlobs(blobs)
	if lost, err := f.syncBlobs(blobs); err != nil {
		return err
	} else if lost && f.last != nil {
		r.goBackTo(f.last)
	} else if lost {
		r.goBackTo(&record{})
	}
	if !f.appendEnd(&r) && !f.releaseUnchanged(&r) {
		if err := f.writeRecord(&r); err != nil {
			return err
		}
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.released = r.ended()
	if r.State == engine.Done {
		f.dropWork()
		return nil
	}
	_ = f.mark() // without it, its partial output is safe only while it runs
	return nil
}

// renewClaim makes sure that the job is this process's.
func (f *folder) renewClaim() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check(); err != nil || !f.released {
		return err
	}
	id, _, holder := f.location()
	if holder.Queue {
		f.queued = time.Now()
	}
	err := f.store.writeClaim(id, f.claim+1, holder.Name, f.queued)
	if errors.Is(err, fs.ErrExist) {
		return storage.ErrTaken
	}
	if err == nil {
		f.claim, f.released, f.hasDir = f.claim+1, false, true
	}
	return err
}

// appendEnd puts the record in the batch file, if it can go there. A short job then
// needs no file of its own, and many such jobs share one sync.
func (f *folder) appendEnd(r *record) (saved bool) {
	if f.draft == nil || f.claim > 0 || f.last != nil || !r.ended() || r.Checkpoint != nil {
		return false
	}
	kind := byte(lineEnded)
	if r.State == engine.Done {
		kind = lineDone
	}
	line, err := appendLine(nil, kind, r.ID, r)
	return err == nil && f.draft.ends.append(line) == nil
}

// releaseUnchanged skips the save of a job that was blocked when it was claimed, and is
// blocked again for the same reason. It only gives up the claim, which takes no sync.
func (f *folder) releaseUnchanged(r *record) (released bool) {
	if was := f.last; was == nil || !was.Blocked || !r.Blocked || was.Reason != r.Reason || was.Priority != r.Priority || was.format == 1 {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.store.writeClaim(r.ID, f.claim+1, claimReleased, f.queued) != nil {
		return false
	}
	f.claim++
	return true
}

// writeRecord replaces the record. There is a whole one at every moment: between the two
// renames it is the previous one. Each call writes a new file, so a failed write is never read.
func (f *folder) writeRecord(r *record) error {
	file, err := encodeRecord(r)
	if err != nil {
		return err
	}
	dir, err := f.makeDir("")
	if err != nil {
		return err
	}
	temp, err := os.OpenFile(f.path(recordFile+draftSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	if _, err = temp.Write(file); err == nil {
		err = temp.Sync()
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		os.Remove(temp.Name())
		return err
	}
	if err := syscall.Rename(f.path(recordFile), f.path(previousFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &fs.PathError{Op: "rename", Path: f.path(recordFile), Err: err}
	}
	if err := os.Rename(temp.Name(), f.path(recordFile)); err != nil {
		return err
	}
	earlier := f.last
	f.last = &record{Checkpoint: r.Checkpoint, Report: r.Report, Progress: r.Progress, Elapsed: r.Elapsed}

	dirs := []string{dir}
	if !f.dirSynced {
		dirs = append(dirs, f.store.path(jobsDir))
	}
	if err := f.store.syncDirs(dirs...); err != nil {
		return err
	}
	f.dirSynced = true
	if r.State == engine.Done {
		_ = os.WriteFile(f.path(previousFile), file, fileMode) // a spare copy of the result
	} else if earlier != nil {
		f.keepOnlyBlobs(append(earlier.Checkpoint.Blobs(), r.Checkpoint.Blobs()...))
	}
	return nil
}

// dropWork deletes the files that a done job needed only to be continued. It ignores
// errors, as the result is stored already. It needs f.mu held.
func (f *folder) dropWork() {
	id, batch, _ := f.location()
	if batch.first == 0 {
		_ = os.Remove(f.store.formatOneMarker(id))
	}
	if f.marked || f.draft == nil {
		_ = os.Remove(f.store.writerPath(id))
	}
	f.removeBlobs(func(string, *blobFile) bool { return true })
	if f.hasWork && syscall.Rmdir(f.path(workDir)) != nil {
		_ = removeTree(f.path(workDir))
	}
	if f.hasResults {
		_ = syscall.Rmdir(f.path(resultDir)) // if it is empty
	}
	if f.hasDir && f.last == nil {
		_ = syscall.Rmdir(f.path("")) // unless it has a log or results
	}
}
