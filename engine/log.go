package engine

import (
	"fmt"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/joblog"
)

// Log adds whole lines, without line ends, to the job's log. They may hold
// colours (SGR sequences) and no other control. It blocks as [Worker.Milestone] does.
//
// If lines cannot be stored, the log says so, or else the job's result does. A job
// whose log is the only place for its data fails instead. An External one fails only
// when it ends, since stopping its program would lose more.
func (w *Worker) Log(lines ...string) {
	if len(lines) == 0 {
		return
	}
	if err := w.run.log.Append(lines); err != nil {
		w.run.noteLogErr(err)
	}
	w.sendEvent(Event{Type: Logged, Lines: lines})
}

// runLog is the part of a run that deals with the job's log.
type runLog struct {
	log          *joblog.Writer
	logHoldsData bool                  // so losing lines fails the job
	logErr       atomic.Pointer[error] // fails the job if the task returns nil
}

// connectLog gives a new run its job's log. It runs on the loop.
func (r *run) connectLog(j *job) {
	r.log = joblog.New(j.folder, j.report.Values.Get(logLost.name).Text)
	// A job that has never had a store loses nothing while a reader takes every line.
	printedInstead := j.savedAt.IsZero() && j.saveError != "" && r.engine.subscribers.anyLossless()
	r.logHoldsData = j.logHoldsData() && !printedInstead
}

// logHoldsData reports whether the job writes data and has nowhere to put it but its log.
func (j *job) logHoldsData() bool {
	return j.needs.Output != OutputValues && !j.target.Exists() && !j.spec.OnTerminal
}

func (r *run) noteLogErr(err error) {
	r.noteSaveErr(err)
	switch failure := fmt.Errorf("writing its output to the log: %w", err); {
	case !r.logHoldsData:
	case r.needs.External:
		r.logErr.CompareAndSwap(nil, &failure)
	default:
		r.fail(failure)
	}
}
