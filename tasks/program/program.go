package program

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
	"github.com/quern-tui/quern/tasks/program/internal/session"
)

// Names in the job's directory.
const (
	checkpointDir = "checkpoint" // the program's own
	sessionRecord = "session"
	inputMarker   = "had-input"
)

// A program is the task.
type program struct {
	command command
	input   standardInput
	pattern *progress.Pattern
	weight  uint64
	grace   time.Duration
}

func (p *program) Needs(limits engine.Limits) engine.Needs {
	return engine.Needs{
		External: true, Cores: int(min(p.weight, uint64(limits.Cores))),
		Output: engine.OutputUnrepeatable, OutputOptional: true,
		Fingerprint: fingerprint(),
	}
}

func (p *program) Run(w *engine.Worker) error {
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
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, checkpointDir), 0o700)
	}
	if err != nil {
		return fmt.Errorf("making its checkpoint directory: %w", err)
	}
	if saved, _ := os.ReadDir(filepath.Join(dir, checkpointDir)); len(saved) > 0 {
		w.KeepEarlierOutput()
	}
	r := &run{program: p, w: w, dir: dir, hurry: make(chan struct{})}
	r.kill = sync.OnceFunc(func() { close(r.hurry) })
	w.OnSignal(r.obey)
	defer w.OnSignal(nil)
	return w.Wait(r.execute)
}

// A run is one execution of a program.
type run struct {
	*program
	w   *engine.Worker
	dir string

	session atomic.Pointer[session.Session] // nil until it has started
	kill    func()                          // closes hurry
	hurry   chan struct{}
}

func (r *run) obey(order engine.Signal) {
	switch s := r.session.Load(); {
	case order == engine.SignalKill:
		r.kill()
	case s == nil:
	case order == engine.SignalPause:
		s.Freeze()
	case order == engine.SignalResume:
		s.Thaw()
	}
}

func (r *run) execute(ctx context.Context) error {
	record := filepath.Join(r.dir, sessionRecord)
	variable := "QUERN_CHECKPOINT_DIR=" + filepath.Join(r.dir, checkpointDir)
	if earlier, found := session.Survivor(record, variable); found {
		r.w.Log("quern: ending what is left of an earlier run")
		if err := earlier.End(r.grace, r.hurry); err != nil {
			return fmt.Errorf("it is still running from before: %w", err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	stdin, err := r.input.open(filepath.Join(r.dir, inputMarker))
	if err != nil {
		return err
	}
	out, err := openOutput(r.w, r.pattern)
	if err != nil {
		return err
	}
	s, err := r.command.start(streams{stdin, out.stdout(), out.stderr()}, variable, record)
	if err != nil {
		out.discard()
		return err
	}
	defer s.Close()
	r.session.Store(s)
	r.w.OnSignal(r.obey) // for a pause that came meanwhile

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	out.follow(fail)
	stopped := r.supervise(ctx, s)
	lastLine, unwritten := out.finish()
	if err := cmp.Or(unwritten, stopped); err != nil {
		return err
	}
	return explainExit(s.Status(), lastLine)
}

// supervise returns when the program is over: nil if it exited of its own accord.
func (r *run) supervise(ctx context.Context, s *session.Session) error {
	select {
	case <-ctx.Done():
		if err := s.End(r.grace, r.hurry); err != nil {
			r.w.Log("quern: " + err.Error())
		}
		return context.Cause(ctx)
	case <-s.Exited():
	}
	if s.HangUp(); s.Status() != nil { // nothing may be left to run beside the next attempt
		return s.End(r.grace, r.hurry)
	}
	return nil
}
