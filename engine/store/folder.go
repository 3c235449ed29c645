package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine"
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
	store    *Store
	draft    *Draft    // if this process submitted the job
	engineID engine.ID // see Draft.engineIDs

	wantsMarker atomic.Bool

	mu         sync.Mutex
	marked     bool      // its marker exists
	holder     *Holder   // unset if there is a draft, which has it
	batch      span      // unset if there is a draft, or if format 1 began the job
	claim      int       // the number of the claim that it is held under
	queued     time.Time // when a queue last took it; written into each claim
	released   bool      // its last record ended the claim
	hasDir     bool
	hasResults bool
	hasWork    bool
	blobs      map[string]*blobFile

	// Only Save uses these, and its calls do not overlap.
	dirSynced bool
	last      *record // the last that was written to the job's own directory

	logMu sync.Mutex
	log   *os.File
}

// location returns the job's ID, batch and holder in the store. The holder is nil until the job is stored.
func (f *folder) location() (engine.ID, span, *Holder) {
	d := f.draft
	if d == nil {
		return f.engineID, f.batch, f.holder
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.storedID(f.engineID), d.storeIDs, d.holder
}

func (f *folder) id() engine.ID {
	id, _, _ := f.location()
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
	return f.store.writerPath(f.engineID)
}

// mark makes the marker of a job that is stored and wants one. It needs f.mu held.
func (f *folder) mark() error {
	if id, _, holder := f.location(); holder == nil || f.marked || id != f.engineID || !f.wantsMarker.Load() || f.check() != nil {
		return nil
	}
	err := f.store.inDir(f.store.path(writersDir), func() error { return os.WriteFile(f.store.writerPath(f.engineID), nil, fileMode) })
	f.marked = err == nil
	return err
}

// check fails if the job is no longer this process's. It needs f.mu held.
func (f *folder) check() error {
	s := f.store
	id, batch, holder := f.location()
	switch {
	case holder == nil:
		return nil
	case exists(s.claimPath(id, f.claim+1)):
		return storage.ErrTaken
	case !exists(s.path(holdersDir, holder.Name)):
		return fmt.Errorf("%s: %w", s.root, storage.ErrStoreGone)
	case batch.first == 0 && !exists(s.claimPath(id, f.claim)), batch.first != 0 && !exists(s.path(unfinishedDir, batch.name())):
		return storage.ErrTaken // another process has deleted the job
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
			d.withDir = append(d.withDir, f.store.jobPath(d.storedID(f.engineID)), f.store.path(jobsDir))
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

// Close implements [engine.Folder]. Closing the last folder of a batch whose jobs are all done finishes the batch.
func (f *folder) Close() error {
	_ = f.closeLog(false)
	s := f.store
	id, batch, holder := f.location()
	f.mu.Lock()
	var err error
	switch {
	case holder == nil && f.hasDir:
		err = removeTree(f.path(""))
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
		counted = f.draft.engineIDs.first
		f.draft.closeFolder()
	}
	if s.countOpen(counted, -1) == 0 && holder != nil && batch.first != 0 {
		s.finishIfDone(batch)
	}
	return err
}
