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
	// savePeriod is the usual time between two saves of a running job.
	savePeriod = 2 * time.Second
	// maxWrites bounds the threads that wait on the disk. It is high because the ends of jobs that are saved together share one sync.
	maxWrites = 128
)

// saveState is the part of a job that tracks its writes to its folder. One is in flight at a time.
type saveState struct {
	folder     Folder // nil once it is closed
	firstStart time.Time
	savedAt    time.Time
	saveDue    time.Time     // zero if no save is needed
	awaited    chan struct{} // to be closed once the next save has been tried
	saveError  string
	runError   error // see takeRunError

	durable         bool // the folder outlives the process
	everSaved       bool // a save has been tried
	storedAsWaiting bool // it is stored as it now is, so starting it needs no save
	routine         bool // the next save is due only because time has passed
	writing         bool
	backlogged      bool // it waits for fewer writes to be in flight
	released        bool // the store has it as ended, so it must be claimed before it runs again
	unsavable       bool // no save can succeed
	taken           bool // another process has claimed it
}

// saveSoon has the job saved in this turn. Its first save waits until it has run for a second, or has ended.
func (e *Engine) saveSoon(j *job) {
	e.markPending(j)
	j.routine, j.storedAsWaiting = false, false
	switch {
	case j.state == Ready || j.folder == nil || j.unsavable:
	case j.everSaved:
		j.saveDue = time.Now()
	default:
		j.saveDue = j.firstStart.Add(firstSave)
	}
}

// saveAndTell saves the job and then closes saved. It closes it at once if the store has never had the job.
func (e *Engine) saveAndTell(j *job, saved chan struct{}) {
	if !j.everSaved || j.unsavable {
		close(saved)
		return
	}
	j.awaited = saved
	e.saveSoon(j)
}

// takeRunError moves a run's failure to store something to the job, to be shown after its next save.
func (j *job) takeRunError() {
	if j.attempt != nil {
		if err := j.attempt.saveErr.Swap(nil); err != nil {
			j.runError = *err
		}
	}
}

// writable reports whether a write could begin: none is in flight or in the backlog, and no ended run is still making its checkpoint.
func (j *job) writable() bool {
	return !j.writing && !j.backlogged && (j.attempt == nil || j.computing())
}

// startWrite begins any write that is due: saving the job, closing its folder or deleting it.
func (e *Engine) startWrite(j *job, now time.Time) {
	var write func(*job, time.Time)
	switch alive := j.state.Alive() && j.outcome == nil; {
	case !j.writable() || j.forgotten:
	case j.removed && !j.state.Alive():
		write = e.deleteJob
	case j.folder == nil:
	case j.outcome != nil || !j.saveDue.IsZero() && !now.Before(j.saveDue):
		write = e.save
	case alive:
	case !j.saveDue.IsZero() && !j.everSaved && !j.spec.Transient:
		write = e.save
	case e.unsaved[j] && !e.closing: // its save will be tried again
	case j.state == Done || e.closing || e.releases(j):
		write = e.closeFolder
	case !j.everSaved:
		j.saveDue = time.Time{} // a transient job that ended within its first second
	}
	if write != nil && e.writes >= maxWrites && j.attempt == nil && j.outcome == nil {
		j.backlogged, e.backlog = true, append(e.backlog, j)
	} else if write != nil {
		write(j, now)
	}
}

// write runs work off the loop, then hands its error to done on the loop.
func (e *Engine) write(j *job, work func() error, done func(error)) {
	j.writing = true
	e.writes++
	e.goroutines.Go(func() {
		err := work()
		e.post(func() {
			j.writing = false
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

// routinePeriod is the time until a running job is saved again. A program has
// no checkpoint, so its saves only keep its status fresh, and are spaced out when many jobs run.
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

// save stores the job with its latest checkpoint, and with its outcome if one is waiting.
func (e *Engine) save(j *job, now time.Time) {
	var live *run
	if j.computing() {
		j.clock(now)
		live = j.attempt.run
		// With far more jobs than cores, most have had no turn since their last save.
		if !j.attempt.advanced() && j.routine {
			j.saveDue = now.Add(savePeriod)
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
	j.saveDue, j.everSaved, j.awaited = time.Time{}, true, nil
	j.released = j.released || j.durable && !record.State.Alive()

	e.write(j, func() (err error) {
		if awaited != nil {
			defer close(awaited)
		}
		if live != nil {
			// A run that has ended meanwhile has closed its output, and will be saved again.
			if from, err = live.snapshot(live.durable); errors.Is(err, os.ErrClosed) {
				return nil
			} else if err != nil {
				return err
			}
		}
		var at *checkpoint.Checkpoint
		if from != nil {
			at, record.Report = from.checkpoint, from.report
			record.Progress = unfinished(from.progress)
		}
		return e.onDisk(func() error {
			record.Saved = time.Now()
			return folder.Save(record, at)
		})
	}, func(err error) { e.saved(j, record, outcome, err) })
}

// saved handles the end of a save that stored record, and outcome if that is not nil.
func (e *Engine) saved(j *job, record *Status, outcome *ending, err error) {
	if errors.Is(err, storage.ErrLogLost) && outcome != nil {
		if j.logHoldsData() {
			j.outcome, j.failure, j.resumeAt = &ending{state: Failed, reason: err.Error()}, &failure{err: err}, nil
		}
		j.report = new(*j.report)
		j.report.annotate(logLost, err.Error())
		return // to be saved again
	}

	j.takeRunError()
	j.released = j.released && !record.State.Alive() && err == nil
	if err == nil && j.durable {
		j.savedAt = record.Saved
	}
	j.unsavable = j.unsavable || errors.Is(err, storage.ErrStoreGone)
	if errors.Is(err, storage.ErrTaken) {
		e.markTaken(j)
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
		e.markChanged(j)
	}
	switch {
	case j.unsavable:
		if j.awaited != nil {
			close(j.awaited)
		}
		j.saveDue, j.awaited = time.Time{}, nil
	case j.saveDue.IsZero() && (j.state == Running || retry || j.saveError != "" && j.state.Alive()):
		j.saveDue, j.routine = time.Now().Add(e.routinePeriod(j)), j.saveError == ""
	}
}
