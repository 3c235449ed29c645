package work

import (
	"context"
	"errors"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/work/internal/display"
)

// Cancel implements [display.Job].
func (j *job) Cancel() { j.cancel(ErrCancelled) }

// SetPaused implements [display.Job].
func (j *job) SetPaused(paused bool) {
	switch state := j.engine.Jobs()[0].State; {
	case paused && state == engine.Running:
		j.engine.Do(engine.Pause, j.id)
	case !paused && state == engine.Paused: // Start would also run again a job that has just failed
		j.engine.Do(engine.Start, j.id)
	}
}

// Row implements [display.Job].
func (j *job) Row() display.Row {
	status := &j.engine.Jobs()[0]
	row := display.Row{Status: status, Pausable: j.describe != nil, Nested: j.nested}
	var progress stats.Items
	if status.Report.Items != nil {
		progress = *status.Report.Items
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	row.Values = j.values.String()
	if n := len(j.failures); n > 0 {
		last := j.failures[n-1]
		if row.Failure = last.Err.Error(); j.describe != nil {
			row.Failure = last.Item + ": " + row.Failure
		}
	}
	if j.describe == nil { // one function is not a list of one item
		status.Report = engine.Report{}
		status.HasProgress, status.Rate = len(progress.Running) > 0 && progress.Running[0].HasProgress, 0
		status.Stalled = status.Stalled && status.HasProgress
	}

	// The engine takes a stop through the context for a failure.
	switch stopped := j.ctx.Err() != nil && progress.Done+j.failedBeforeStop < j.total; {
	case status.State != engine.Failed:
		status.Stopping = stopped && status.State.Alive()
		return row
	case !stopped && j.describe == nil:
		status.Reason, row.Failure = row.Failure, ""
		return row
	case errors.Is(context.Cause(j.ctx), ErrInterrupted) && stopped:
		status.State = engine.Interrupted
	case stopped:
		status.State = engine.Cancelled
	}
	status.Reason, status.HasProgress = status.Report.Summary, false
	return row
}
