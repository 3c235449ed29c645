package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/storage"
)

// Names in a job's folder.
const (
	recordFile    = "record"
	previousFile  = "record.previous"
	draftSuffix   = ".draft"
	logFile       = "log"
	workDir       = "work"
	resultDir     = "results"
	blobPrefix    = "state-"
	damagedSuffix = ".damaged"
)

// A folder is an engine.Folder: a job that this process holds. It has no
// directory until it needs one, and no open file but the log of a running job.
type folder struct {
	store *Store
	draft *Draft    // if this process submitted the job
	given engine.ID // the engine's; see Draft

	wantsMarker atomic.Bool

	mu         sync.Mutex
	marked     bool
	holder     *Holder // unless there is a draft
	batch      span    // likewise; zero for a job that format 1 began
	claim      int
	queued     time.Time // for its claims
	released   bool      // its last record ended the claim
	hasDir     bool
	hasResults bool
	hasWork    bool
	blobs      map[string]*blobFile

	// Save's own; its calls do not overlap.
	dirSynced bool
	last      *record // as the folder has it

	logMu sync.Mutex
	log   *os.File
}

// place returns the job's ID, batch and holder in the store. The holder is nil until the job is stored.
func (f *folder) place() (engine.ID, span, *Holder) {
	d := f.draft
	if d == nil {
		return f.given, f.batch, f.holder
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.storedID(f.given), d.stored, d.holder
}

func (f *folder) id() engine.ID {
	id, _, _ := f.place()
	return id
}

func (f *folder) path(name string) string { return f.store.jobPath(f.id(), name) }

// Check implements [engine.Folder].
func (f *folder) Check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.check(), f.mark())
}

// Marker implements [engine.Folder].
func (f *folder) Marker() string {
	f.wantsMarker.Store(true)
	return f.store.writerPath(f.given)
}

// mark makes the marker of a job that is stored and wants one. It needs f.mu held.
func (f *folder) mark() error {
	if id, _, holder := f.place(); holder == nil || f.marked || id != f.given || !f.wantsMarker.Load() || f.check() != nil {
		return nil
	}
	err := f.store.inDir(f.store.path(writersDir), func() error { return os.WriteFile(f.store.writerPath(f.given), nil, fileMode) })
	f.marked = err == nil
	return err
}

func (f *folder) check() error {
	s := f.store
	id, batch, holder := f.place()
	switch {
	case holder == nil:
		return nil
	case exists(s.claimPath(id, f.claim+1)):
		return storage.ErrTaken
	case !exists(s.path(holdersDir, holder.Name)):
		return fmt.Errorf("%s: %w", s.root, storage.ErrStoreGone)
	case batch.first == 0 && !exists(s.claimPath(id, f.claim)), batch.first != 0 && !exists(s.path(unfinishedDir, batch.name())):
		return storage.ErrTaken // and deleted
	}
	return nil
}

// ensureDir needs f.mu held.
func (f *folder) ensureDir() error {
	if err := f.check(); err != nil || f.hasDir {
		return err
	}
	if d := f.draft; d != nil {
		d.mu.Lock()
		err := d.ensureIDs()
		if err == nil && d.holder == nil {
			d.withDir = append(d.withDir, f.store.jobPath(d.storedID(f.given)), f.store.path(jobsDir))
		}
		d.mu.Unlock()
		if err != nil {
			return err
		}
	}
	err := f.store.makeJobDir(f.id())
	f.hasDir = err == nil
	return err
}

// makeDir makes the folder, and a directory of that name in it unless name is empty.
func (f *folder) makeDir(name string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.ensureDir()
	if err == nil && name != "" {
		f.hasWork, f.hasResults = f.hasWork || name == workDir, f.hasResults || name == resultDir
		if err = os.Mkdir(f.path(name), dirMode); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return f.path(name), err
}

func (f *folder) Dir() (string, error)       { return f.makeDir(workDir) }
func (f *folder) ResultDir() (string, error) { return f.makeDir(resultDir) }

// recover reads the newest record whose blobs are sound too, and takes charge
// of the blobs. If there is none, the units that lack theirs start again.
func (f *folder) recover(b *batch) (record, error) {
	names, err := readNames(f.path(""))
	if err != nil {
		return record{}, err
	}
	r, err := f.store.readRecord(f.given, b, names, true)
	if err != nil {
		return r, err
	}
	if r.ID = f.given; r.State == engine.Done { // since it was looked at, by a machine that seemed silent
		return r, fmt.Errorf("job %d: %w", r.ID, ErrDone)
	}
	f.adoptBlobs(names)
	f.last = new(r)
	if !f.sound(&r) {
		file, _ := os.ReadFile(f.path(previousFile))
		if previous, err := decodeRecord(file); err == nil && f.sound(&previous) {
			r.goBackTo(&previous)
		}
	}
	return r, nil
}

// goBackTo takes an earlier record's checkpoint, with all that goes with it.
func (r *record) goBackTo(earlier *record) {
	r.Checkpoint, r.Report, r.Progress, r.Elapsed = earlier.Checkpoint, earlier.Report, earlier.Progress, earlier.Elapsed
}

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
	defer f.dropStrayBlobs(blobs)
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
	id, _, holder := f.place()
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

// appendEnd puts the record in the batch file if it can go there, which spares
// a short job a file and lets many share one sync.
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

// releaseUnchanged gives up the claim, which takes no sync, if the job was
// blocked when it was claimed and has only been blocked again in the same way.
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

// writeRecord leaves a whole record at every moment: between the two renames,
// that is the previous one. A write that fails is never trusted: the next begins a new file.
func (f *folder) writeRecord(r *record) error {
	file, err := encodeRecord(r)
	if err != nil {
		return err
	}
	dir, err := f.makeDir("")
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(f.path(recordFile+draftSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	if _, err = draft.Write(file); err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		os.Remove(draft.Name())
		return err
	}
	if err := syscall.Rename(f.path(recordFile), f.path(previousFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &fs.PathError{Op: "rename", Path: f.path(recordFile), Err: err}
	}
	if err := os.Rename(draft.Name(), f.path(recordFile)); err != nil {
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

// dropWork deletes all that served only to continue a job that is done. Its
// result is safe already, so errors can pass. It needs f.mu held.
func (f *folder) dropWork() {
	id, batch, _ := f.place()
	if batch.first == 0 {
		_ = os.Remove(f.store.markerPath(id))
	}
	if f.marked || f.draft == nil {
		_ = os.Remove(f.store.writerPath(id))
	}
	f.removeBlobs(func(string, *blobFile) bool { return true })
	if f.hasWork && syscall.Rmdir(f.path(workDir)) != nil {
		_ = os.RemoveAll(f.path(workDir))
	}
	if f.hasResults {
		_ = syscall.Rmdir(f.path(resultDir)) // if it is empty
	}
	if f.hasDir && f.last == nil {
		_ = syscall.Rmdir(f.path("")) // unless it has a log or results
	}
}

func (f *folder) Close() error {
	_ = f.closeLog(false)
	s := f.store
	id, batch, holder := f.place()
	f.mu.Lock()
	var err error
	switch {
	case holder == nil && f.hasDir:
		err = os.RemoveAll(f.path(""))
	case holder == nil || f.released && len(f.blobs) == 0 || f.check() != nil:
	case !f.released:
		err = s.writeClaim(id, f.claim+1, claimReleased, f.queued)
		fallthrough
	default:
		f.removeBlobs(func(_ string, blob *blobFile) bool { return !blob.named })
	}
	f.mu.Unlock()

	counted := batch.first
	if f.draft != nil {
		counted = f.draft.given.first
		f.draft.closeFolder()
	}
	if s.opened(counted, -1) == 0 && holder != nil && batch.first != 0 {
		s.finishIfDone(batch)
	}
	return err
}
