// Package joblog appends to a job's log, and marks the place where any lines were lost.
package joblog

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/storage"
)

// A Writer may be used from any goroutine.
type Writer struct {
	files storage.Files

	mu        sync.Mutex
	lostLines int    // since the last good write; some of them perhaps only in part
	loss      string // describes a loss that the log does not mark yet
}

// New returns a writer to the log in files. unmarkedLoss is what an earlier run's [Writer.UnmarkedLoss] returned.
func New(files storage.Files, unmarkedLoss string) *Writer {
	return &Writer{files: files, loss: unmarkedLoss}
}

// Append adds lines, which have no line ends.
func (w *Writer) Append(lines []string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.markLoss()
	if err == nil {
		err = w.files.AppendLog([]byte(strings.Join(lines, "\n") + "\n"))
	}
	if err != nil {
		cause := err
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			cause = pathError.Err
		}
		w.lostLines += len(lines)
		w.loss = fmt.Sprintf("up to %d lines of the log were lost: %s", w.lostLines, printable.Text(cause.Error()))
	}
	return err
}

// UnmarkedLoss tries once more to mark any loss in the log, and describes the loss if that fails.
func (w *Writer) UnmarkedLoss() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.markLoss() // a failure leaves loss set
	return w.loss
}

func (w *Writer) markLoss() error {
	if w.loss == "" {
		return nil
	}
	// The failed write may have left half a line.
	err := w.files.AppendLog([]byte("\nquern: " + w.loss + "\n"))
	if err == nil {
		w.lostLines, w.loss = 0, ""
	}
	return err
}
