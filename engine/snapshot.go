package engine

import (
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/guard"
)

// A snapshot is a checkpoint, with what the job showed at that point.
type snapshot struct {
	checkpoint *checkpoint.Checkpoint
	progress   float64
	report     Report
}

// runSnapshots is the part of a run that keeps the points from which it could be continued.
type runSnapshots struct {
	snapshotMu sync.Mutex               // keeps latest from going backwards
	latest     atomic.Pointer[snapshot] // nil if the task would start from its beginning

	syncMu     sync.Mutex // taken before snapshotMu
	synced     *snapshot  // the newest whose output is known to be on the disk
	syncFailed bool
}

// computed reports whether the task has returned in this run or an earlier one, so that only its output is left to rename.
func (r *run) computed() bool {
	from := r.latest.Load()
	return from != nil && from.checkpoint.Computed
}

// planCheckpoint is the plan's part of the latest checkpoint, or nil.
func (r *run) planCheckpoint() *checkpoint.Plan {
	if from := r.latest.Load(); from != nil {
		return from.checkpoint.Plan
	}
	return nil
}

// snapshot returns the newest point that the task could continue from, or nil. With
// an error that is an older point. With sync, the output up to it is made durable.
// If that fails, so does the job, and it goes back to the last point that was synced.
func (r *run) snapshot(sync bool) (*snapshot, error) {
	r.syncMu.Lock()
	defer r.syncMu.Unlock()
	if r.syncFailed {
		r.latest.Store(r.synced)
		return r.synced, nil
	}
	err := r.snapshotPlan()
	latest := r.latest.Load()
	if !sync || latest == nil && r.needs.Output != OutputUnrepeatable {
		return latest, err
	}
	if syncErr := r.out.Sync(); syncErr != nil {
		r.fail(syncErr)
		r.syncFailed = true
		r.latest.Store(r.synced)
		return r.synced, err
	}
	r.synced = latest
	return latest, err
}

// snapshotPlan brings latest up to date with the run's plan, if it has one. It may wait for a Fold.
func (r *run) snapshotPlan() (err error) {
	r.snapshotMu.Lock()
	defer r.snapshotMu.Unlock()
	p := r.plan.Load()
	if p == nil {
		return nil
	}
	guard.Run(func() error { // the state's MarshalJSON is the task's code
		return p.Checkpoint(func(saved *checkpoint.Plan, progress float64) {
			r.latest.Store(&snapshot{
				checkpoint: &checkpoint.Checkpoint{Offered: r.root.Offered(), Plan: saved, Output: p.output},
				progress:   progress,
				report:     *r.report.Load(),
			})
		})
	}, func(ended error) { err = ended })
	return err
}

// snapshotUnfinished makes the last checkpoint of a run whose task has returned an error.
func (r *run) snapshotUnfinished() {
	r.writeDeferred(r.root)
	if p := r.plan.Load(); p != nil {
		for _, s := range p.Scopes() {
			r.writeDeferred(s)
		}
	}
	_, err := r.snapshot(true)
	r.noteSaveErr(err)
}

// saveComputed stores that the task has returned, and waits for that. It must come
// before the output is renamed, as no earlier checkpoint can be continued afterwards.
func (r *run) saveComputed() {
	r.snapshotMu.Lock()
	r.plan.Store(nil)
	r.latest.Store(&snapshot{checkpoint: &checkpoint.Checkpoint{Output: r.out.Mark(), Computed: true}, progress: 1, report: *r.report.Load()})
	r.snapshotMu.Unlock()
	saved := make(chan struct{})
	r.engine.post(func() { r.engine.saveAndTell(r.job, saved) })
	<-saved
}

// forgetCheckpoint is for a task that must start from its beginning after all.
func (r *run) forgetCheckpoint() {
	r.syncMu.Lock()
	defer r.syncMu.Unlock()
	r.latest.Store(nil)
	r.synced = nil
}
