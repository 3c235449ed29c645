package store

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
)

// MaxBatch is the most jobs that can be submitted together.
const MaxBatch = 1_000_000

// A Submitter is what a batch keeps of the command that submitted it.
type Submitter struct {
	// Env is nil if no job needs it. Secrets are not stored; see [Store.Submitter].
	Env   []string
	Umask *fs.FileMode
	// OnEnd is the batch's hook.
	OnEnd string
}

// A Draft is an [engine.Draft]: new jobs that will be one batch file.
type Draft struct {
	// ShowsIDs says that the user sees the IDs, so they are not used again even if no job is stored.
	ShowsIDs bool

	store     *Store
	submitter Submitter
	engineIDs span // the IDs that the engine knows the jobs by

	mu sync.Mutex
	// storeIDs is zero until the store has given IDs. It differs from engineIDs only if the store failed at first.
	storeIDs span

	holder    *Holder  // nil until the batch file is written
	unwritten []record // from a Commit that failed
	folders   int      // that are open
	withDir   []string // the folders that were made before the batch file
	ends      endLog
}

// NewDraft takes IDs for n new jobs. It works even if the store does not: each
// save then tries again.
func (s *Store) NewDraft(n int, submitter Submitter) *Draft {
	d := &Draft{store: s, submitter: submitter}
	c := &s.counter
	c.mu.Lock()
	defer c.mu.Unlock()
	s.mu.Lock()
	if len(s.open) == 0 && !exists(s.root) { // the store was deleted, and no job is left of it
		c.nextLocal = 0
	}
	s.mu.Unlock()
	first, err := s.reserve(n, c.nextLocal)
	if err != nil {
		first = max(s.firstUnusedID(), c.nextLocal)
	}
	d.engineIDs = span{first, first + engine.ID(n-1)}
	if c.nextLocal = d.engineIDs.last + 1; err == nil {
		d.storeIDs = d.engineIDs
	}
	return d
}

// Create implements [engine.Store]. The job is stored by its first save.
func (s *Store) Create() (engine.ID, engine.Folder, error) {
	d := s.NewDraft(1, Submitter{})
	d.ShowsIDs = true
	id, folder := d.Folder(0)
	return id, folder, nil
}

// Folder implements [engine.Draft].
func (d *Draft) Folder(i int) (engine.ID, engine.Folder) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.folders++
	d.store.countOpen(d.engineIDs.first, 1)
	id := d.engineIDs.first + engine.ID(i)
	return id, &folder{store: d.store, draft: d, engineID: id}
}

// StoredID is the ID that the store knows a job of the draft by.
func (d *Draft) StoredID(id engine.ID) engine.ID {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.storedID(id)
}

func (d *Draft) storedID(id engine.ID) engine.ID {
	if d.storeIDs.first == 0 || !d.engineIDs.contains(id) {
		return id
	}
	return id - d.engineIDs.first + d.storeIDs.first
}

// renumber gives a record the IDs that the store knows.
func (d *Draft) renumber(r *record) {
	if d.storeIDs != d.engineIDs {
		r.ID, r.Batch, r.After = d.storedID(r.ID), d.storedID(r.Batch), slices.Clone(r.After)
		for i, id := range r.After {
			r.After[i] = d.storedID(id)
		}
	}
}

// ensureIDs needs d.mu held.
func (d *Draft) ensureIDs() error {
	if d.storeIDs.first != 0 {
		return nil
	}
	s := d.store
	s.counter.mu.Lock()
	defer s.counter.mu.Unlock()
	first, err := s.reserve(d.engineIDs.size(), d.engineIDs.first)
	if err != nil {
		return err
	}
	d.storeIDs = span{first, first + d.engineIDs.last - d.engineIDs.first}
	if first != d.engineIDs.first {
		s.notice(fmt.Sprintf("the store works again, and has job %d as job %d", d.engineIDs.first, first))
	}
	return nil
}

// Commit implements [engine.Draft].
func (d *Draft) Commit(jobs iter.Seq[*engine.Status]) error {
	records := func(yield func(record) bool) {
		for job := range jobs {
			if !yield(newRecord(job)) {
				return
			}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.write(records)
	if err != nil {
		d.unwritten = slices.Collect(records)
	}
	return err
}

// ensureWritten writes the batch file if that has not been done, and renumbers the record
// that is being saved. If Commit was never called, the batch has only that job.
func (d *Draft) ensureWritten(saving *record) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holder == nil {
		records := d.unwritten
		if records == nil {
			records = []record{*saving}
		}
		if err := d.write(slices.Values(records)); err != nil {
			return err
		}
		d.unwritten = nil
	}
	d.renumber(saving)
	return nil
}

// write stores the batch file. A rename makes it appear whole; syncing after
// that lets one commit of the file system's journal cover the file and its name.
func (d *Draft) write(records iter.Seq[record]) error {
	s := d.store
	if err := d.ensureIDs(); err != nil {
		return err
	}
	holder, err := s.register()
	if err != nil {
		return err
	}
	path := s.path(unfinishedDir, d.storeIDs.name())
	var file *os.File
	if err := s.inDir(s.path(unfinishedDir), func() (err error) {
		file, err = os.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
		return err
	}); err != nil {
		return err
	}
	if err = d.writeLines(bufio.NewWriter(file), holder, records); err == nil {
		err = syscall.Rename(file.Name(), path)
	}
	if err == nil {
		s.writeNextID(d.storeIDs.last + 1)
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = s.syncDirs(append(d.withDir, s.path(unfinishedDir), s.path(counterDir))...)
	}
	if err != nil {
		os.Remove(file.Name())
		os.Remove(path)
		return err
	}
	d.holder, d.withDir, d.ends.path = holder, nil, path
	return nil
}

func (d *Draft) writeLines(to *bufio.Writer, holder *Holder, records iter.Seq[record]) (err error) {
	var h header
	line := fmt.Appendf(nil, "%s %d\n", batchMagic, format)
	for r := range records {
		d.renumber(&r)
		if h.Holder == "" {
			h = header{
				Batch: r.Batch, Created: time.Now(), Dir: r.Dir, Umask: d.submitter.Umask, OnEnd: d.submitter.OnEnd,
				Host: holder.Host, Holder: holder.Name, Queued: holder.Queue,
			}
			line, err = appendLine(line, lineHeader, d.storeIDs.first, &h)
			if err == nil && d.submitter.Env != nil {
				line, err = appendLine(line, lineEnvironment, d.storeIDs.first, newEnvironment(d.submitter.Env))
			}
		}
		submitted := record{
			Name: r.Name, Line: r.Line, Output: r.Output, ToStdout: r.ToStdout, Fingerprint: r.Fingerprint, Priority: r.Priority,
			External: r.External, State: engine.Waiting, After: r.After, NotBefore: r.NotBefore,
		}
		if r.Output != "" {
			submitted.Created = r.Created // its partial file names its owner by this exact time
		}
		if r.Dir != h.Dir {
			submitted.Dir = r.Dir
		}
		if path := d.store.path(numericDir, r.Name); err == nil && isNumeric(r.Name) {
			err = d.store.inDir(d.store.path(numericDir), func() error { return os.WriteFile(path, nil, fileMode) })
		}
		if err == nil {
			line, err = appendLine(line, lineJob, r.ID, &submitted)
		}
		if err != nil {
			return err
		}
		_, _ = to.Write(line) // Flush has any error
		line = line[:0]
	}
	return to.Flush()
}

// closeFolder returns the IDs once the last folder is closed, if none was stored or shown.
func (d *Draft) closeFolder() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folders--; d.folders == 0 && d.holder == nil && !d.ShowsIDs && d.storeIDs == d.engineIDs {
		d.store.returnIDs(d.engineIDs.first, d.engineIDs.size())
	}
}
