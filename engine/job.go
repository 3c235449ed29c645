package engine

import (
	"time"

	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/remote"
)

// unfinished keeps the progress of a job that is not done below 1.
func unfinished(progress float64) float64 { return min(max(progress, 0), 0.999) }

// A job is the loop's own state of a job. Others see it as a [Status].
type job struct {
	// These do not change once the job is admitted.
	id, batch  ID
	order      int // among all the engine's jobs
	created    time.Time
	group      *Group
	limits     Limits
	cluster    remote.Cluster
	needs      Needs
	toStdout   bool
	outputFile string // the target's resolved path, if it is a file

	spec   *Spec
	target *output.Target

	state     State
	reason    string
	failure   *failure // set while it is failed, or waits to be retried
	blocked   bool     // it failed only because a prerequisite did
	priority  int
	retried   int
	notBefore time.Time

	progress    float64
	hasProgress bool
	elapsed     time.Duration
	report      *Report
	speeds      []float64

	after      []ID          // its prerequisites, from the first that is not done
	awaits     []*awaitedJob // what it knows of each of those
	blockedBy  *awaitedJob   // one that has been seen to fail
	request    *request      // while it waits only for the scheduler
	attempt    *attempt      // from the start of a run until a little after the task has returned
	outcome    *ending       // the state that it will take once the store has it
	resumeAt   *snapshot     // where its next run starts; nil for the beginning
	staysLocal bool          // it has a cluster, and cannot use it
	hasRun     bool          // so it may have written output
	restored   bool          // it came from a store
	removed    bool          // it is deleted once it has stopped
	forgotten  bool          // the engine no longer has it
	saveState

	publishedState  State // as last published, with publishedReason
	publishedReason string
	changed         bool      // it is to be published in this turn
	pending         bool      // the loop is to update it in this turn
	alarm           time.Time // of its earliest timer
	alarmPlace      int
}

// A failure is how a run ended badly.
type failure struct {
	err      error
	stack    string
	exitCode int
}

// noReport is shared by all jobs that have reported nothing.
var noReport = &Report{}

// restore gives a new job the state in which it was stored. One that was alive then is interrupted.
func (j *job) restore(r *Stored) {
	j.restored = true
	j.id, j.batch, j.created, j.priority = r.ID, r.Batch, r.Created, r.Priority
	j.spec.Name, j.spec.Line, j.spec.Dir = r.Name, r.Line, r.Dir
	j.state, j.reason, j.blocked, j.retried, j.notBefore, j.after = r.State, r.Reason, r.Blocked, r.Retried, r.NotBefore, r.After
	j.progress, j.hasProgress, j.elapsed, j.report = r.Progress, r.HasProgress, r.Elapsed, new(r.Report)
	j.folder, j.durable, j.everSaved, j.savedAt = r.Folder, true, true, r.Saved
	j.storedAsWaiting, j.toStdout = true, r.ToStdout
	j.hasRun = r.Elapsed > 0 || r.Checkpoint != nil
	if r.Stack != "" || r.ExitCode != 0 {
		j.failure = &failure{stack: r.Stack, exitCode: r.ExitCode}
	}
	if j.state.Alive() {
		j.state, j.reason = Interrupted, ""
	}
	if r.Checkpoint != nil {
		j.resumeAt = &snapshot{checkpoint: r.Checkpoint, progress: r.Progress, report: r.Report}
	}
}

// status is the job as it is now.
func (e *Engine) status(j *job) *Status {
	s := &Status{
		ID: j.id, Batch: j.batch, Name: j.spec.Name, Line: j.spec.Line, Dir: j.spec.Dir, Output: j.spec.Output,
		Fingerprint: j.needs.Fingerprint, Created: j.created, Priority: j.priority, External: j.needs.External,
		State: j.state, Reason: j.reason, Stopping: j.stopping(),
		After: j.after, Blocked: j.blocked, NotBefore: j.notBefore, Retried: j.retried,
		Progress: j.progress, HasProgress: j.hasProgress, Elapsed: j.elapsed, Speeds: j.speeds, Report: *j.report,
		Saved: j.savedAt, SaveError: j.saveError, Owner: e.options.Owner,
	}
	s.Owner.Command, s.ToStdout = j.group.Tag, j.toStdout
	if f := j.failure; f != nil {
		s.Err, s.Stack, s.ExitCode = f.err, f.stack, f.exitCode
	}
	if j.state == Done {
		s.Progress, s.HasProgress = 1, true
	}
	if j.state.Alive() && !j.hasProgress {
		s.EstimatedETA = j.spec.Estimate
	}
	if a := j.attempt; j.computing() {
		s.ETA, s.Pausing, s.EstimatedETA = a.meter.ETA(), a.pausing, max(s.EstimatedETA-a.active, 0)
		s.AwaitsJobs, s.Restarting = a.lent > 0, a.restart
		if left := a.timeLeft.Load(); left > 0 {
			s.ETA = time.Duration(left)
		}
		if j.state == Running {
			s.Rate, s.Stalled = a.meter.Rate(), a.meter.Stalled()
		}
	}
	if j.staysLocal {
		s.Report.Hint = "this job runs on this machine only: its work cannot be sent to others"
	}
	return s
}

// computing reports whether the job's task has been called and has not returned.
func (j *job) computing() bool { return j.attempt != nil && !j.attempt.ended }

// stopping reports whether the job's task has been told to stop and has not returned.
func (j *job) stopping() bool { return j.computing() && j.attempt.stop != nil }

// dropTask frees the memory of a job that will never run again.
func (j *job) dropTask() { j.spec.Task, j.resumeAt = nil, nil }

// setState changes a job's state and has it saved. Each change is published,
// even if another follows in the same turn.
func (e *Engine) setState(j *job, state State, reason string) {
	e.changeState(j, state, reason)
	e.saveSoon(j)
}

// changeState is setState for a change that the store need not be told of.
func (e *Engine) changeState(j *job, state State, reason string) {
	if j.computing() {
		j.clock(time.Now())
	}
	e.counts[j.state]--
	e.counts[state]++
	j.state, j.reason = state, reason
	e.noteWriter(j)
	e.markPending(j)
	e.tellDependants(j)
	if j.computing() {
		e.updateWorkers(j)
	}
	if state == Waiting && reason == "" {
		e.markChanged(j) // schedule is about to start it, or say why not
		return
	}
	j.changed = false
	e.queueStatus(j)
}
