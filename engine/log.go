package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/storage"
)

// logLostValue names the value of a job whose log lacks lines and has no mark to say so.
const logLostValue = "log_lost"

// A logWriter appends to a job's log, and marks the place where any lines were lost.
type logWriter struct {
	mu     sync.Mutex
	folder storage.Files
	lines  int    // lost since the last good write, some of them perhaps only in part
	loss   string // describes them; empty if the log owes no mark
}

func (l *logWriter) append(lines []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.markLoss()
	if err == nil {
		err = l.folder.AppendLog([]byte(strings.Join(lines, "\n") + "\n"))
	}
	if err != nil {
		cause := err
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			cause = pathError.Err
		}
		l.lines += len(lines)
		l.loss = fmt.Sprintf("up to %d lines of the log were lost: %s", l.lines, printable.Text(cause.Error()))
	}
	return err
}

func (l *logWriter) markLoss() error {
	if l.loss == "" {
		return nil
	}
	// The failed write may have left half a line.
	err := l.folder.AppendLog([]byte("\nquern: " + l.loss + "\n"))
	if err == nil {
		l.lines, l.loss = 0, ""
	}
	return err
}

// unmarkedLoss tries once more to mark any loss, and describes it if that fails.
func (l *logWriter) unmarkedLoss() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.markLoss() // which leaves loss set
	return l.loss
}

// Log adds whole lines, without line ends, to the job's log. They may hold
// colours (SGR sequences) and no other control. It blocks like Milestone.
//
// If they cannot be stored, the log or else the job's result says so. A job that
// writes data and has no output to take it keeps that in its log, and so fails:
// at once, or if it is External when it ends, as stopping it would lose more.
func (w *Worker) Log(lines ...string) {
	if len(lines) == 0 {
		return
	}
	r := w.run
	if err := r.log.append(lines); err != nil {
		r.noteLogErr(err)
	}
	w.announce(Event{Type: Logged, Lines: lines})
}

func (r *run) noteLogErr(err error) {
	r.noteSaveErr(err)
	switch failure := fmt.Errorf("writing its output to the log: %w", err); {
	case !r.logHoldsData:
	case r.needs.External:
		r.logFailure.CompareAndSwap(nil, &failure)
	default:
		r.fail(failure)
	}
}
