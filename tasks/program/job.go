package program

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
)

// Names in the job's directory.
const (
	checkpointDir   = "checkpoint" // the program's own
	sessionRecord   = "session"
	attemptCount    = "attempts"    // missing until the second
	interactiveMark = "interactive" // present if it began in a terminal's foreground
)

// An execJob is the task of an exec line: a command with a checkpoint directory
// and standard input.
type execJob struct {
	command     Command
	interactive bool
	input       standardInput
}

// A jobWithInput is an execJob that was given a standard input.
type jobWithInput struct{ *execJob }

// Prepare keeps a job that is continued elsewhere from running on empty input.
func (j jobWithInput) Prepare(dir string) error { return j.input.note(dir) }

// CheckRepeat keeps a repeat of a job from running on empty input.
func (*execJob) CheckRepeat(resultDir string) error {
	if _, err := os.Stat(filepath.Join(resultDir, inputNote)); err == nil {
		return errors.New("it read standard input, which a new job would lack; run it again from the shell")
	}
	return nil
}

func (j *execJob) Needs(limits engine.Limits) engine.Needs {
	needs := j.command.needs(limits)
	needs.Fingerprint = Fingerprint(j.command.Origin)
	return needs
}

func (j *execJob) Run(w *engine.Worker) error {
	dir, err := w.Dir()
	if err != nil {
		// The store is full or read-only, which stops no other job either.
		if dir, err = os.MkdirTemp("", "quern-"); err == nil {
			defer os.RemoveAll(dir)
		}
	}
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	r := &run{command: j.command, w: w, record: filepath.Join(dir, sessionRecord)}
	r.command.CheckpointDir = filepath.Join(dir, checkpointDir)
	if err == nil {
		err = os.Mkdir(r.command.CheckpointDir, 0o700)
	}
	if errors.Is(err, fs.ErrExist) {
		w.Log(attemptMark(dir))
		r.command.WasKilled = w.Restored()
		if saved, _ := os.ReadDir(r.command.CheckpointDir); len(saved) > 0 {
			w.KeepEarlierOutput()
		}
	} else if err != nil {
		return fmt.Errorf("making its checkpoint directory: %w", err)
	}

	if r.interactive = j.interactive; j.input.file != nil && isForeground(j.input.file) {
		r.interactive, r.userTerminal = true, j.input.file
		_ = os.WriteFile(filepath.Join(dir, interactiveMark), nil, 0o600) // at worst it is continued on empty input
	} else if w.Restored() && !r.interactive {
		_, err := os.Stat(filepath.Join(dir, interactiveMark))
		r.interactive = err == nil
	}
	if j.input.file != nil || w.Restored() {
		lasting, err := w.ResultDir()
		if err != nil {
			lasting = dir
		}
		r.openInput = func(ctx context.Context) (*os.File, error) { return j.input.open(ctx, lasting, dir) }
		defer j.input.close()
	}
	if err = w.Wait(r.execute); err == nil {
		// If nothing else is there, this costs far less than deleting a tree.
		_, _ = syscall.Rmdir(r.command.CheckpointDir), syscall.Unlink(r.record)
	}
	return err
}

// attemptMark counts one more attempt after the first, and returns the line that sets it apart in the log.
func attemptMark(dir string) string {
	path := filepath.Join(dir, attemptCount)
	text, _ := os.ReadFile(path)
	earlier, _ := strconv.Atoi(string(text))
	number := strconv.Itoa(max(earlier, 1) + 1)
	_ = os.WriteFile(path, []byte(number), 0o600) // at worst the next mark has the same number
	return "quern: attempt " + number + ", at " + time.Now().Format(time.DateTime)
}
