package store

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/quern-tui/quern/engine"
)

// Names in a job's folder.
const (
	recordFile    = "record"
	previousFile  = "record.previous"
	draftFile     = "record.draft"
	lockFile      = "lock"
	logFile       = "log"
	workDir       = "work"
	blobPrefix    = "state-"
	damagedSuffix = ".damaged"
)

// A folder is an engine.Folder: a job whose lock this process holds.
type folder struct {
	store *Store
	id    engine.ID
	lock  jobLock

	// Save's own; its calls do not overlap.
	saved  bool
	marked bool          // listed among the unfinished jobs
	needed []engine.Blob // by the record on disk

	mu     sync.Mutex
	blobs  map[string]*blobFile
	hasDir bool

	logMu sync.Mutex
	log   *os.File // open only while the job is alive, as a process may hold thousands
}

func (f *folder) path(name string) string { return f.store.jobPath(f.id, name) }

// Marker implements [engine.MarkedFolder].
func (f *folder) Marker() string { return f.store.markerPath(f.id) }

// announce lets other processes find this one.
func (f *folder) announce() {
	f.lock.sign(holder{pid: os.Getpid(), socket: f.store.server.start(f.store.path(liveDir))})
}

// recover reads the newest record whose blobs are sound too, and takes charge
// of the blobs. If there is none, the units that lack theirs start again.
func (f *folder) recover() (engine.Record, error) {
	record, err := f.store.read(f.id, true)
	if err != nil {
		return record, err
	}
	f.hasDir = true
	f.adoptBlobs()
	f.needed = record.Checkpoint.Blobs()
	if !f.sound(record) {
		file, _ := os.ReadFile(f.path(previousFile))
		if previous, err := decodeRecord(file); err == nil && f.sound(previous) {
			record.Checkpoint, record.Report = previous.Checkpoint, previous.Report
			record.Progress, record.Elapsed = previous.Progress, previous.Elapsed
		}
	}
	return record, nil
}

func (f *folder) Save(record engine.Record) error {
	blobs := record.Checkpoint.Blobs()
	defer f.dropStrayBlobs(blobs)
	if !record.State.Alive() {
		f.closeLog()
	}
	file, err := encodeRecord(record)
	if err != nil {
		return err
	}
	done := record.State == engine.Done
	if !done {
		if err := errors.Join(f.mark(), f.syncBlobs(blobs)); err != nil {
			return err
		}
		if !f.saved {
			f.announce()
		}
	}
	if err := f.replaceRecord(file); err != nil {
		return err
	}
	if !f.saved {
		f.saved = true
		f.store.retire(f.id)
	}
	if done {
		f.finish(file)
	} else {
		f.keepOnlyBlobs(append(f.needed, blobs...))
	}
	f.needed = blobs
	return nil
}

// mark comes before the first record, so that no unfinished job is unlisted.
func (f *folder) mark() error {
	if f.marked {
		return nil
	}
	dir := f.store.path(unfinishedDir)
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	// A second name for a file costs far less than a new file, where it is allowed.
	marker := f.store.markerPath(f.id)
	if err := os.Link(f.path(lockFile), marker); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.WriteFile(marker, nil, fileMode); err != nil {
			return err
		}
	}
	syncDir(dir)
	f.marked = true
	return nil
}

// replaceRecord leaves a whole record at every moment: between the two
// renames, that is the previous one.
func (f *folder) replaceRecord(file []byte) error {
	draft, err := os.OpenFile(f.path(draftFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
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
	if f.saved {
		if err := os.Rename(f.path(recordFile), f.path(previousFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.Rename(draft.Name(), f.path(recordFile)); err != nil {
		return err
	}
	syncDir(f.path(""))
	return nil
}

// finish drops all that served only to continue the job. Its result is safe
// already, so errors can pass.
func (f *folder) finish(record []byte) {
	_ = os.WriteFile(f.path(previousFile), record, fileMode) // a spare copy of the result
	_ = os.Remove(f.store.markerPath(f.id))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.removeBlobs(func(string, *blobFile) bool { return true })
	if f.hasDir {
		_ = os.RemoveAll(f.path(workDir))
	}
}

func (f *folder) AppendLog(text []byte) (err error) {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	if f.log == nil {
		if f.log, err = os.OpenFile(f.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, fileMode); err != nil {
			return err
		}
	}
	_, err = f.log.Write(text)
	return err
}

func (f *folder) closeLog() {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	if f.log != nil {
		f.log.Close()
		f.log = nil
	}
}

func (f *folder) Dir() (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hasDir = true
	return f.path(workDir), os.MkdirAll(f.path(workDir), dirMode)
}

func (f *folder) Close() error {
	defer f.lock.release()
	f.closeLog()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.saved {
		return errors.Join(os.RemoveAll(f.store.markerPath(f.id)), os.RemoveAll(f.path("")))
	}
	f.removeBlobs(func(_ string, blob *blobFile) bool { return !blob.named })
	return nil
}

// syncDir makes new names durable where the file system can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
