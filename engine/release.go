package engine

import (
	"time"

	"github.com/quern-tui/quern/engine/storage"
)

// releases reports whether the engine is to forget a job that has ended.
func (e *Engine) releases(j *job) bool {
	return e.options.Release && j.spec.Line != "" && (j.released || j.taken)
}

// closeFolder lets go of the folder of a job that has ended.
func (e *Engine) closeFolder(j *job, _ time.Time) {
	folder, target := j.folder, j.target
	// Nobody can continue the output of a job that was never stored. A program's may still be of use.
	abandoned := j.spec.Transient && j.hasRun && !j.everSaved && j.state != Done && !j.needs.External
	j.folder, j.saveDue = nil, time.Time{}
	if e.releases(j) {
		e.forget(j, Released)
	}
	e.write(j, func() error {
		if abandoned {
			target.Discard()
		}
		return e.onDisk(folder.Close)
	}, func(error) {}) // the job is whole either way, and the end of the process lets go of it
}

// forget takes a job that has stopped out of the engine, with a last event.
func (e *Engine) forget(j *job, last EventType) {
	if j.publishedState != j.state {
		e.queueStatus(j)
	}
	status := e.status(j)
	status.Owner.PID = 0
	e.events = append(e.events, Event{Type: last, Job: status})
	j.forgotten, j.changed = true, false
	delete(e.byID, j.id)
	delete(e.unsaved, j)
	if e.byName[j.spec.Name] == j {
		delete(e.byName, j.spec.Name)
	}
	e.counts[j.state]--
	e.noteWriter(j)
	e.unlinkPrerequisites(j)
	j.dropTask()
}

// deleteJob deletes a removed job that has stopped.
func (e *Engine) deleteJob(j *job, _ time.Time) {
	e.forget(j, Removed)
	folder, id, stored := j.folder, j.id, j.durable && !j.taken && e.options.Store != nil
	j.folder, j.saveDue = nil, time.Time{}
	e.write(j, func() error {
		return e.onDisk(func() error {
			if folder != nil {
				folder.Close()
			}
			if stored {
				return e.options.Store.Remove(id)
			}
			return nil
		})
	}, func(error) {}) // a job that could not be deleted shows up in the history again
}

// markTaken stops a job that another process has taken, and never writes to its folder again.
func (e *Engine) markTaken(j *job) {
	j.taken, j.unsavable = true, true
	e.stop(j, ending{state: Interrupted, reason: storage.ErrTaken.Error()})
}
