package engine

import (
	"errors"
	"os"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/storage"
)

const (
	// firstSave is how long a job runs before its progress is first saved.
	firstSave = time.Second
	// savePeriod is the time between checkpoints, unless they are slow to write.
	savePeriod = 2 * time.Second
	// maxWrites bounds the threads that wait on the disk. Ends that are saved at the same time share one sync.
	maxWrites = 128
)

// saveInterval spaces out the writes that hold a worker up, so that they take under 2% of its time.
func saveInterval(cost time.Duration) time.Duration { return max(savePeriod, 55*cost) }

// saving is a job's dealings with its folder. One write is in flight at a time.
type saving struct {
	folder     Folder // nil once it is closed
	firstStart time.Time
	savedAt    time.Time
	due        time.Time     // of the next save; zero if none is needed
	awaited    chan struct{} // to be closed once the next save has been tried
	saveError  string
	runError   error // from a run, to be shown in place of the next save's success

	durable         bool // the folder outlives the process
	everSaved       bool // or tried to be
	storedAsWaiting bool // and nothing has changed since, so starting it needs no save
	routine         bool // the next save is due only because time has passed
	inFlight        bool
	backlogged      bool // it waits for fewer writes to be in flight
	released        bool // a shared folder has it as ended, so it must be claimed before it runs again
	unsavable       bool // no save can succeed
	taken           bool // by another process
}

// saveSoon has the job saved as soon as it is old enough, or has ended.
func (e *Engine) saveSoon(j *job) {
	e.markPending(j)
	j.routine, j.storedAsWaiting = false, false
	switch {
	case j.state == Ready || j.folder == nil || j.unsavable:
	case j.everSaved:
		j.due = time.Now()
	default:
		j.due = j.firstStart.Add(firstSave)
	}
}

// afterSave closes saved once the store has nothing older of the job than its present checkpoint.
func (e *Engine) afterSave(j *job, saved chan struct{}) {
	if !j.everSaved || j.unsavable {
		close(saved)
		return
	}
	j.awaited = saved
	e.saveSoon(j)
}

func (j *job) takeRunError() {
	if j.attempt != nil {
		if err := j.attempt.saveErr.Swap(nil); err != nil {
			j.runError = *err
		}
	}
}

// writable is false while a write is in flight or has to wait, or a run that has ended is still making its checkpoint.
func (j *job) writable() bool {
	return !j.inFlight && !j.backlogged && (j.attempt == nil || j.computing())
}

// startWrite begins whatever the job's folder is due: a save, closing or removal.
func (e *Engine) startWrite(j *job, now time.Time) {
	var write func(*job, time.Time)
	switch alive := j.state.Alive() && j.outcome == nil; {
	case !j.writable() || j.discarded:
	case j.removed && !j.state.Alive():
		write = e.discard
	case j.folder == nil:
	case j.outcome != nil || !j.due.IsZero() && !now.Before(j.due):
		write = e.save
	case alive:
	case !j.due.IsZero() && !j.everSaved && !j.spec.Transient:
		write = e.save
	case e.unsaved[j] && !e.closing: // its timer is set
	case j.state == Done || e.closing || e.releases(j):
		write = e.closeFolder
	case !j.everSaved:
		j.due = time.Time{} // a transient job that ended young
	}
	if write != nil && e.writes >= maxWrites && j.attempt == nil && j.outcome == nil {
		j.backlogged, e.backlog = true, append(e.backlog, j)
	} else if write != nil {
		write(j, now)
	}
}

// releases reports whether the engine is to forget a job that has ended.
func (e *Engine) releases(j *job) bool {
	return e.options.Release && j.spec.Line != "" && (j.released || j.taken)
}

// write runs work off the loop, then hands its error to done on the loop.
func (e *Engine) write(j *job, work func() error, done func(error)) {
	j.inFlight = true
	e.writes++
	e.goroutines.Go(func() {
		err := work()
		e.post(func() {
			j.inFlight = false
			e.writes--
			done(err)
			e.markPending(j)
			for room := maxWrites - e.writes; room > 0 && len(e.backlog) > 0; room-- {
				e.markPending(e.takeBacklogged())
			}
		})
	})
}

func (e *Engine) takeBacklogged() *job {
	j := e.backlog[0]
	j.backlogged, e.backlog[0], e.backlog = false, nil, e.backlog[1:]
	return j
}

// routinePeriod is the time until a running job is saved again. The record of a
// program has no checkpoint and only shows how it is doing, so with many it can wait.
func (e *Engine) routinePeriod(j *job) time.Duration {
	const perJob, longest = 400 * time.Millisecond, 30 * time.Second
	if !j.needs.External || j.saveError != "" || j.attempt == nil || j.attempt.latest.Load() != nil {
		return savePeriod
	}
	return min(max(time.Duration(len(e.started))*perJob, savePeriod), longest)
}

// onDisk runs work when the disk's queue has room.
func (e *Engine) onDisk(work func() error) error {
	e.diskQueue <- struct{}{}
	defer func() { <-e.diskQueue }()
	return work()
}

func (e *Engine) save(j *job, now time.Time) {
	var live *run
	if j.computing() {
		j.clock(now)
		live = j.attempt.run
		// With far more jobs than cores, most have had no turn since their last save.
		if !j.attempt.advanced() && j.routine {
			j.due = now.Add(savePeriod)
			return
		}
	}
	record, folder, from, outcome := e.status(j), j.folder, j.resumeAt, j.outcome
	if outcome != nil {
		record.State, record.Reason = outcome.state, outcome.reason
	}
	if record.State == Done {
		record.Progress, record.HasProgress, from = 1, true, nil
	}
	awaited := j.awaited
	j.due, j.everSaved, j.awaited = time.Time{}, true, nil
	j.released = j.released || j.durable && !record.State.Alive()

	e.write(j, func() (err error) {
		if awaited != nil {
			defer close(awaited)
		}
		if live != nil {
			// A run that has ended meanwhile has closed its output, and will be saved again.
			if from, err = live.snapshot(); errors.Is(err, os.ErrClosed) {
				return nil
			} else if err != nil {
				return err
			}
		}
		var at *checkpoint.Checkpoint
		if from != nil {
			at, record.Report = from.checkpoint, from.report
			record.Progress = min(max(from.progress, 0), almostDone)
		}
		return e.onDisk(func() error {
			record.Saved = time.Now()
			return folder.Save(record, at)
		})
	}, func(err error) { e.saved(j, record, outcome, err) })
}

// saved takes the result of saving the job as record, with the outcome that it had then.
func (e *Engine) saved(j *job, record *Status, outcome *stop, err error) {
	if errors.Is(err, storage.ErrLogLost) && outcome != nil {
		if j.needs.Output != OutputValues && !j.target.Exists() && !j.spec.OnTerminal { // its data is in the log
			j.outcome, j.failure, j.resumeAt = &stop{state: Failed, reason: err.Error()}, &failure{err: err}, nil
		}
		j.report = new(*j.report)
		j.report.annotate(logLostValue, err.Error(), "its log is incomplete")
		return // to be saved again
	}

	j.takeRunError()
	j.released = j.released && !record.State.Alive() && err == nil
	if err == nil && j.durable {
		j.savedAt = record.Saved
	}
	j.unsavable = j.unsavable || errors.Is(err, storage.ErrStoreGone)
	if errors.Is(err, storage.ErrTaken) {
		e.loseJob(j)
	}
	retry := err != nil && j.durable && !j.unsavable
	if delete(e.unsaved, j); retry && !record.State.Alive() {
		e.unsaved[j] = true
	}
	if j.saveError = ""; err != nil {
		j.saveError = err.Error()
	} else if j.runError != nil {
		j.saveError = j.runError.Error()
	}
	j.runError = nil

	if outcome != nil {
		j.outcome = nil
		e.changeState(j, outcome.state, outcome.reason)
		if outcome.state == Done {
			j.dropTask()
		}
	} else if !e.active(j) { // else the next tick shows it
		e.touch(j)
	}
	switch {
	case j.unsavable:
		if j.due = (time.Time{}); j.awaited != nil {
			close(j.awaited)
			j.awaited = nil
		}
	case j.due.IsZero() && (j.state == Running || retry || j.saveError != "" && j.state.Alive()):
		j.due, j.routine = time.Now().Add(e.routinePeriod(j)), j.saveError == ""
	}
}

func (e *Engine) closeFolder(j *job, _ time.Time) {
	folder, target := j.folder, j.target
	// Without a record nobody could continue its output; a program's may still be of use.
	abandoned := j.spec.Transient && j.hasRun && !j.everSaved && j.state != Done && !j.needs.External
	j.folder, j.due = nil, time.Time{}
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
	if j.shownState != j.state {
		e.show(j)
	}
	status := e.status(j)
	status.Owner.PID = 0
	e.events = append(e.events, Event{Type: last, Job: status})
	j.discarded, j.touched = true, false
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

// discard deletes a removed job that has stopped.
func (e *Engine) discard(j *job, _ time.Time) {
	e.forget(j, Removed)
	folder, id, stored := j.folder, j.id, j.durable && !j.taken && e.options.Store != nil
	j.folder, j.due = nil, time.Time{}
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
