package engine

import (
	"time"

	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/internal/pace"
	"github.com/quern-tui/quern/engine/remote"
)

const (
	// maxClockStep is the most active time that can pass between two looks at
	// the clock. A longer gap means that the process was stopped or asleep.
	maxClockStep = time.Second
	// almostDone is the most progress that an unfinished job shows.
	almostDone = 0.999
)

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

	after      []ID            // its prerequisites, from the first that is not done
	awaits     []*prerequisite // the same
	blockedBy  *prerequisite   // one that has been seen to fail
	request    *request        // while it waits for nothing but its turn
	attempt    *attempt        // from the start of a run until a little after the task has returned
	outcome    *stop           // the state that it takes once that is saved
	resumeAt   *snapshot
	staysLocal bool // although it has a cluster
	hasRun     bool // and may have written output
	restored   bool // from a store
	removed    bool
	discarded  bool // it is no longer among the jobs
	saving

	shownState  State // as last published, with shownReason
	shownReason string
	touched     bool // it is to be published in this turn
	pending     bool // the loop is to update it in this turn
	alarm       time.Time
	alarmIndex  int
}

// A failure is how a run ended badly.
type failure struct {
	err      error
	stack    string
	exitCode int
}

// noTarget is that of a job that has nowhere to write.
var noTarget = &output.Target{}

// noReport is that of a job that has reported nothing.
var noReport = &Report{}

// An attempt is the loop's side of a run.
type attempt struct {
	*run
	active   time.Duration
	slotTime time.Duration
	clocked  time.Time     // when active was last brought up to date
	spent    time.Duration // the pool's figure at that time
	meter    pace.Meter
	saved    effort // at the last save

	held     allotment  // for the job itself and its reservations
	requests []*request // of reservations that are not granted yet
	receive  func(text string)

	stop    *stop // why it was told to stop
	restart bool  // it was told to start again since
	pausing bool
	lent    int // how many calls of LendCores stand
	ended   bool
}

type effort struct {
	spent    time.Duration
	progress float64
	report   *Report
}

// advanced reports whether the task may have done anything since the last call.
func (a *attempt) advanced() bool {
	before := a.saved
	a.saved = effort{spent: a.spent, report: a.report.Load()}
	a.saved.progress, _ = a.progress()
	return a.saved != before || a.needs.External
}

// staysLocal reports whether the task is known by now to send no units away.
func (a *attempt) staysLocal() bool {
	if d := a.divided.Load(); d != nil {
		return !(*d).usesCluster()
	}
	return !a.needs.SendsItems && !a.computed() && (a.needs.External || a.begun())
}

// A stop is a state that ends a job.
type stop struct {
	state   State
	reason  string
	timeout bool
}

func (j *job) restore(stored *Stored) {
	j.restored = true
	r := stored
	j.id, j.batch, j.created, j.priority = r.ID, r.Batch, r.Created, r.Priority
	j.spec.Name, j.spec.Line, j.spec.Dir = r.Name, r.Line, r.Dir
	j.state, j.reason, j.blocked, j.retried, j.notBefore, j.after = r.State, r.Reason, r.Blocked, r.Retried, r.NotBefore, r.After
	j.progress, j.hasProgress, j.elapsed, j.report = r.Progress, r.HasProgress, r.Elapsed, new(r.Report)
	j.folder, j.durable, j.everSaved, j.savedAt = stored.Folder, true, true, r.Saved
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

// dropTask lets go of all that served only to run the job, which never will again.
func (j *job) dropTask() { j.spec.Task, j.resumeAt = nil, nil }

// clock adds the time since the last call to the job's active time. It must be
// called before every change to whether the job is active.
func (j *job) clock(now time.Time) {
	a := j.attempt
	step, spent := now.Sub(a.clocked), a.group.Spent()
	if !a.paused.Load() && step > 0 {
		counted := min(step, maxClockStep)
		a.active += counted
		j.elapsed += counted
		a.slotTime += time.Duration(float64(spent-a.spent) * float64(counted) / float64(step))
	}
	a.clocked, a.spent = now, spent
}

// sample brings the job up to date with its workers.
func (j *job) sample(now time.Time) {
	j.clock(now)
	a := j.attempt
	fraction, known := a.progress()
	if known {
		j.progress, j.hasProgress = min(max(fraction, 0), almostDone), true
	} else if a.needs.External {
		j.progress, j.hasProgress = 0, false
	}
	j.report, j.staysLocal = a.report.Load(), j.cluster != nil && a.staysLocal()
	a.meter.Add(pace.Sample{Active: a.active, SlotTime: a.slotTime, Count: a.count.Load(), Progress: fraction, HasProgress: known, Busy: j.report.Usage.Busy()})
	j.speeds = a.meter.Speeds()
}
