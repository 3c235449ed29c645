package program

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/quern-tui/quern/engine"
)

// Names in the job's directory.
const (
	checkpointDir = "checkpoint" // the program's own
	sessionRecord = "session"
)

// An execJob is the task of an exec line: a command with a checkpoint directory
// and standard input.
type execJob struct {
	command Command
	input   standardInput
}

// A jobWithInput is an execJob that was given a standard input.
type jobWithInput struct{ *execJob }

// Prepare keeps a job that is continued elsewhere from running on empty input.
func (j jobWithInput) Prepare(dir string) error { return j.input.note(dir) }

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
		if saved, _ := os.ReadDir(r.command.CheckpointDir); len(saved) > 0 {
			w.KeepEarlierOutput()
		}
	} else if err != nil {
		return fmt.Errorf("making its checkpoint directory: %w", err)
	}

	lasting, err := w.ResultDir()
	if err != nil {
		lasting = dir
	}
	r.openInput = func(ctx context.Context) (*os.File, error) { return j.input.open(ctx, lasting, dir) }
	defer j.input.close()
	return w.Wait(r.execute)
}
