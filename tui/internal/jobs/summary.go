package jobs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
)

// minDoneForMean is how many jobs of a batch must be done before their mean time is used for jobs with
// no estimate.
const minDoneForMean = 3

// states are in the order of how much they matter.
var states = [...]engine.State{
	engine.Running, engine.Failed, engine.Paused, engine.Waiting,
	engine.Done, engine.Interrupted, engine.Cancelled, engine.Ready,
}

// Counts are how many jobs are in each state.
type Counts [len(states)]int

func (c *Counts) at(state engine.State) *int { return &c[max(slices.Index(states[:], state), 0)] }

// Of is the number of jobs in a state.
func (c Counts) Of(state engine.State) int { return *c.at(state) }

// Alive is the number of jobs that are started and have not ended.
func (c Counts) Alive() int { return c.Of(engine.Running) + c.Of(engine.Paused) + c.Of(engine.Waiting) }

// All yields the states that have jobs, the most pressing first.
func (c Counts) All(yield func(engine.State, int) bool) {
	for i, n := range c {
		if n > 0 && !yield(states[i], n) {
			return
		}
	}
}

// Describe is "2 running, 1 done", for at most so many states.
func (c Counts) Describe(most int) string {
	var words []string
	for state, n := range c.All {
		words = append(words, format.Count(n)+" "+string(state))
	}
	return strings.Join(words[:min(len(words), most)], ", ")
}

type totals struct {
	counts Counts
	batch  batchTotals
}

// batchTotals cover the current batch. A job joins the batch when it is alive, and a new batch begins
// when no job is.
type batchTotals struct {
	number   int
	counts   Counts
	progress progressTotals
	doneTime time.Duration

	// Of the waiting jobs:
	knownTime time.Duration
	unknown   int // have no estimate
	delayed   int // have a time to start at
	lastStart time.Time
}

func (t *totals) count(j *Job, sign int) {
	*t.counts.at(j.State) += sign
	b := &t.batch
	if j.batch != b.number {
		return
	}
	*b.counts.at(j.State) += sign
	b.progress.count(j, int64(sign))
	if j.State == engine.Done {
		b.doneTime += time.Duration(sign) * j.Elapsed
	}
	if j.State != engine.Waiting {
		return
	}
	if left := cmp.Or(j.ETA, j.EstimatedETA); left > 0 {
		b.knownTime += time.Duration(sign) * left
	} else {
		b.unknown += sign
	}
	if !j.NotBefore.IsZero() {
		if b.delayed += sign; b.delayed == 0 || j.NotBefore.After(b.lastStart) {
			b.lastStart = j.NotBefore
		}
	}
}

// EndBatch begins a new batch if no job is alive, and returns how the jobs of the last one ended.
func (s *Set) EndBatch() (ended Counts) {
	if b := s.totals.batch; b.counts.Alive() == 0 && b.counts != ended {
		ended, s.totals.batch = b.counts, batchTotals{number: b.number + 1}
	}
	return ended
}

// A Summary sums up all the jobs.
type Summary struct {
	// Counts cover every job. The other fields cover the jobs that have been alive since all were last
	// idle.
	Counts, Batch Counts
	// Progress weighs each job by how long it takes, and leaves out those that were stopped.
	Progress    float64
	HasProgress bool
	// Left is the time until the running and waiting jobs have ended, or zero if
	// that is unknown. Estimated says that it rests on how long other runs took.
	Left      time.Duration
	Estimated bool
}

// Summary takes time in proportion to the running jobs.
func (s *Set) Summary() Summary {
	b := &s.totals.batch
	summary := Summary{Counts: s.totals.counts, Batch: b.counts}
	summary.Progress, summary.HasProgress = b.progress.fraction()
	summary.Left, summary.Estimated = s.timeLeft()
	return summary
}

// timeLeft divides the remaining work by the number of running jobs. The result is at least the
// longest program's time left. It is also at least the built-in jobs' mean, since those share cores
// and speed up as others end.
func (s *Set) timeLeft() (left time.Duration, estimated bool) {
	b := &s.totals.batch
	var typical time.Duration
	if done := b.counts.Of(engine.Done); done >= minDoneForMean {
		typical = b.doneTime / time.Duration(done)
	}
	running := b.counts.Of(engine.Running)
	if running == 0 || b.unknown > 0 && typical == 0 || b.delayed > 0 && time.Until(b.lastStart) > 0 {
		return 0, false
	}
	work, estimated := b.knownTime+time.Duration(b.unknown)*typical, b.counts.Of(engine.Waiting) > 0
	var builtIn int
	var builtInWork time.Duration
	for j := range s.Running() {
		own := cmp.Or(j.ETA, j.EstimatedETA, typical-j.Elapsed)
		if own <= 0 && (typical == 0 || j.Elapsed > 2*typical) {
			return 0, false
		}
		work, estimated = work+max(own, 0), estimated || j.ETA == 0
		if j.External || j.Owner.Remote {
			left = max(left, own)
		} else {
			builtIn, builtInWork = builtIn+1, builtInWork+own
		}
	}
	return max(left, work/time.Duration(running), builtInWork/time.Duration(max(builtIn, 1))), estimated
}

// Counts cover every job.
func (s *Set) Counts() Counts { return s.totals.counts }

// Percent is the progress of a batch that has not ended, so it is below 100.
func (s Summary) Percent() int { return min(int(s.Progress*100), 99) }

// IsRunning reports whether any job is running.
func (s Summary) IsRunning() bool { return s.Batch.Of(engine.Running) > 0 }
