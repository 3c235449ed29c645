package jobs

import (
	"cmp"
	"time"

	"github.com/quern-tui/quern/engine"
)

// minProgress is the least progress from which a job's length is extrapolated.
const minProgress = 0.001

// progressTotals give the progress of many jobs, each weighed by how long it
// takes. Times are whole microseconds, so adding and taking away leaves no error.
type progressTotals struct {
	withProgress int64

	// Of the jobs whose length is known:
	known, length, done int64
	// Of the others, which count as not begun:
	unknown, elapsed int64
}

func (p *progressTotals) count(j *Job, sign int64) {
	var fraction float64
	var length time.Duration
	left := cmp.Or(j.ETA, j.EstimatedETA)
	switch ended := j.State == engine.Done || j.State == engine.Failed; {
	case ended:
		fraction, length = 1, max(j.Elapsed, time.Microsecond)
		p.withProgress += sign
	case !j.State.Alive():
		return
	case j.HasProgress:
		fraction = j.Progress
		p.withProgress += sign
	}
	switch {
	case length > 0:
	case left > 0:
		length = j.Elapsed + left
	case fraction >= minProgress:
		length = max(time.Duration(float64(j.Elapsed)/fraction), time.Millisecond)
	default:
		p.unknown, p.elapsed = p.unknown+sign, p.elapsed+sign*j.Elapsed.Microseconds()
		return
	}
	p.known, p.length = p.known+sign, p.length+sign*length.Microseconds()
	p.done += sign * int64(fraction*float64(length.Microseconds()))
}

// fraction assumes that jobs of unknown length take as long as the others' mean. Once they have run
// for twice that, the progress is unknown.
func (p *progressTotals) fraction() (fraction float64, known bool) {
	if p.length == 0 {
		return 0, p.withProgress > 0
	}
	assumed := float64(p.unknown) * float64(p.length) / float64(p.known)
	if float64(p.elapsed) > 2*assumed && p.elapsed > p.length/10 {
		return 0, false
	}
	return float64(p.done) / (float64(p.length) + assumed), p.withProgress > 0
}
