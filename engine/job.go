package engine

import (
	"slices"
	"time"

	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/internal/pace"
)

const (
	// maxClockStep is the most active time that can pass between two looks at
	// the clock. A longer gap means that the process was stopped or asleep.
	maxClockStep = time.Second
	// almostDone is the most progress that an unfinished job shows.
	almostDone = 0.999
)

// A job is the loop's own record of a job.
type job struct {
	Status
	shown   *Status // as last published
	touched bool    // Status may differ from shown

	pending    bool // it is to be attended to in this turn
	place      place
	alarm      time.Time // zero unless it is among the alarms
	alarmIndex int

	spec       Spec
	needs      Needs
	target     output.Target
	outputFile string // target's resolved path, if it is a file

	prerequisites []*job // those not done yet
	dependants    []*job

	folder    Folder // nil once it is closed
	durable   bool
	resumeAt  *snapshot
	hasRun    bool // and may have written output
	removed   bool
	discarded bool // removed, and no longer among the jobs
	saving

	// attempt is set from the start of a run until it has settled, which is a
	// little after the job's state says that it has ended.
	attempt *attempt
}

// An attempt is the loop's side of a run.
type attempt struct {
	*run
	active   time.Duration
	slotTime time.Duration
	clocked  time.Time     // when active was last brought up to date
	spent    time.Duration // the pool's figure at that time
	meter    pace.Meter
	saved    effort // at the last save

	stop  *stop // why it was told to stop
	ended bool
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
	return !a.computed() && (a.needs.External || a.begun())
}

// A stop is the state that a job takes once its task has obeyed.
type stop struct {
	state   State
	reason  string
	timeout bool
}

func (j *job) restore(stored *Stored) {
	record := stored.Record
	j.Status, j.folder, j.durable = record.Status, stored.Folder, true
	j.Elsewhere, j.hasRun = 0, record.Elapsed > 0
	j.due, j.everSaved = time.Time{}, true
	if j.State.Alive() {
		j.State, j.Reason = Interrupted, ""
	}
	if record.Checkpoint != nil {
		j.hasRun = true
		j.resumeAt = &snapshot{checkpoint: record.Checkpoint, progress: record.Progress, report: record.Report}
	}
}

// computing reports whether the job's task has been called and has not returned.
func (j *job) computing() bool { return j.attempt != nil && !j.attempt.ended }

// release lets go of all that served only to run the job, which never will again.
func (j *job) release() { j.spec.Task, j.resumeAt, j.dependants = nil, nil, nil }

func (j *job) forgetDonePrerequisites() {
	j.prerequisites = slices.DeleteFunc(j.prerequisites, func(p *job) bool { return p.State == Done })
	j.After = nil
	for _, prerequisite := range j.prerequisites {
		j.After = append(j.After, prerequisite.ID)
	}
}

// clock adds the time since the last call to the job's active time. It must be
// called before every change to whether the job is active.
func (j *job) clock(now time.Time) {
	a := j.attempt
	step, spent := now.Sub(a.clocked), a.group.Spent()
	if !a.paused.Load() && step > 0 {
		counted := min(step, maxClockStep)
		a.active += counted
		j.Elapsed += counted
		a.slotTime += time.Duration(float64(spent-a.spent) * float64(counted) / float64(step))
	}
	a.clocked, a.spent = now, spent
}

// sample brings the job's status up to date with its workers.
func (j *job) sample(now time.Time) {
	j.clock(now)
	a := j.attempt
	fraction, known := a.progress()
	if known {
		j.Progress, j.HasProgress = min(max(fraction, 0), almostDone), true
	} else if a.needs.External {
		j.Progress, j.HasProgress = 0, false
	}
	j.Report = *a.report.Load()
	if a.engine.cluster != nil && a.staysLocal() {
		j.Report.Hint = "this job runs on this machine only: its work cannot be sent to others"
	}
	a.meter.Add(pace.Sample{Active: a.active, SlotTime: a.slotTime, Count: a.count.Load(), Progress: fraction, HasProgress: known, Busy: j.Report.Usage.CPU >= busyCPU})
	j.ETA, j.Rate, j.Speeds, j.Stalled = a.meter.ETA(), a.meter.Rate(), a.meter.Speeds(), a.meter.Stalled()
	if left := a.timeLeft.Load(); left > 0 {
		j.ETA = time.Duration(left)
	}
}
