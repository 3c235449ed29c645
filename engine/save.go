package engine

import (
	"errors"
	"os"
	"time"
)

const (
	// firstSave is how long a job lives before it is first saved.
	firstSave = time.Second
	// savePeriod is the time between checkpoints, unless they are slow to write.
	savePeriod = 2 * time.Second
	// maxWrites bounds the threads that wait on the disk.
	maxWrites = 16
)

// saveInterval spaces out the writes that hold a worker up, so that they take under 2% of its time.
func saveInterval(cost time.Duration) time.Duration { return max(savePeriod, 55*cost) }

// saving is a job's dealings with its folder. One write is in flight at a time.
type saving struct {
	firstStart time.Time
	due        time.Time // of the next save; zero if none is needed
	inFlight   bool
	everSaved  bool
	routine    bool          // the next save is due only because time has passed
	awaited    chan struct{} // to be closed once the next save has been tried
	trouble    error         // from a run, to be shown in place of the next save's success
}

// saveSoon has the job saved as soon as it is old enough, or has ended.
func (e *Engine) saveSoon(j *job) {
	e.attend(j)
	j.routine = false
	switch {
	case j.State == Ready || j.folder == nil:
	case j.everSaved:
		j.due = time.Now()
	default:
		j.due = j.firstStart.Add(firstSave)
	}
}

// afterSave closes saved once the store has nothing older of the job than its present checkpoint.
func (e *Engine) afterSave(j *job, saved chan struct{}) {
	if !j.everSaved {
		close(saved)
		return
	}
	j.awaited = saved
	e.saveSoon(j)
}

func (j *job) takeTrouble() {
	if j.attempt != nil {
		if err := j.attempt.saveErr.Swap(nil); err != nil {
			j.trouble = *err
		}
	}
}

// writable is false while a write is in flight, or a run that has ended is still making its checkpoint.
func (j *job) writable() bool { return !j.inFlight && (j.attempt == nil || j.computing()) }

// startWrite begins whatever the job's folder is due: a save, closing or removal.
func (e *Engine) startWrite(j *job, now time.Time) {
	switch alive := j.State.Alive(); {
	case !j.writable() || j.discarded:
	case j.removed && !alive:
		e.discard(j)
	case j.folder == nil:
	case !j.due.IsZero() && !now.Before(j.due):
		e.save(j, now)
	case alive:
	case !j.due.IsZero() && !j.spec.Transient:
		e.save(j, now)
	case j.State == Done || e.closing:
		e.closeFolder(j)
	default:
		j.due = time.Time{} // a transient job that ended young
	}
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
			e.attend(j)
		})
	})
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
	record, folder, from := Record{Status: j.Status}, j.folder, j.resumeAt
	awaited := j.awaited
	j.due, j.everSaved, j.awaited = time.Time{}, true, nil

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
		if from != nil {
			record.Checkpoint, record.Report = from.checkpoint, from.report
			record.Progress = min(max(from.progress, 0), almostDone)
		}
		return e.onDisk(func() error {
			record.Saved = time.Now()
			return folder.Save(record)
		})
	}, func(err error) {
		j.takeTrouble()
		if err == nil && j.durable {
			j.Saved = record.Saved
		}
		if err == nil {
			err = j.trouble
		}
		j.SaveError, j.trouble = "", nil
		if err != nil {
			j.SaveError = err.Error()
		}
		if j.due.IsZero() && (j.State == Running || err != nil && j.State.Alive()) {
			j.due, j.routine = time.Now().Add(savePeriod), err == nil
		}
		if !e.active(j) { // else the next tick shows it
			e.touch(j)
		}
	})
}

func (e *Engine) closeFolder(j *job) {
	folder, target := j.folder, j.target
	// Without a record nobody could continue its output; a program's may still be of use.
	abandoned := j.spec.Transient && j.hasRun && !j.everSaved && j.State != Done && !j.External
	j.folder, j.due = nil, time.Time{}
	e.write(j, func() error {
		if abandoned {
			target.Discard()
		}
		return e.onDisk(folder.Close)
	}, func(error) {}) // the job is whole either way, and exit frees its lock
}

// discard deletes a removed job that has stopped.
func (e *Engine) discard(j *job) {
	e.publish()
	delete(e.byID, j.ID)
	e.events = append(e.events, Event{Type: Removed, Job: j.shown})
	folder, id, durable := j.folder, j.ID, j.durable
	j.discarded, j.folder, j.due = true, nil, time.Time{}
	j.release()
	e.write(j, func() error {
		return e.onDisk(func() error {
			if folder != nil {
				folder.Close()
			}
			if durable {
				return e.store.Remove(id)
			}
			return nil
		})
	}, func(error) {}) // a job that could not be deleted shows up in the history again
}
