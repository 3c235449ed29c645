package engine

import (
	"context"
	"io"
	"io/fs"

	"github.com/quern-tui/quern/engine/internal/guard"
	"github.com/quern-tui/quern/engine/internal/joblog"
	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/internal/scope"
	"github.com/quern-tui/quern/engine/resource"
	"github.com/quern-tui/quern/engine/storage"
)

// A SubtaskSpec describes a [Subtask].
type SubtaskSpec struct {
	Task Task

	// Output, Force, Umask and Stdout are as in a [Spec]. A write to Stdout may
	// outlast a Run that was stopped.
	Output string
	Force  bool
	Umask  *fs.FileMode
	Stdout io.Writer
	// Continued says that an unfinished Output is this task's own, from an earlier run.
	Continued bool

	// Log takes what the task logs, in whole lines.
	Log io.Writer
	// Slots is what [Worker.Slots] tells the task.
	Slots []resource.Slot
}

// A Subtask is a task that runs as part of an External job, with a Worker of
// its own: its own progress, report, log, output and signals. It computes in
// the job's share of the cores. It keeps no checkpoint, and sends no event.
// Its methods may be called from any goroutine.
type Subtask struct {
	run   run
	files subtaskFiles
}

// NewSubtask prepares a subtask of w's job. If it is run, that must end before the job's task returns.
func (w *Worker) NewSubtask(spec SubtaskSpec) *Subtask {
	parent := w.run
	s := &Subtask{files: subtaskFiles{log: spec.Log}}
	r := &s.run
	if spec.Continued {
		r.outputFrom = &output.Mark{}
	}
	r.engine, r.job, r.cores, r.isSubtask = parent.engine, parent.job, parent.cores, true
	r.task, r.files, r.log, r.slots = spec.Task, &s.files, joblog.New(&s.files, ""), spec.Slots
	if demanding, ok := spec.Task.(Demanding); ok {
		r.needs = demanding.Needs(w.Limits())
	}
	r.out.Target = output.Target{
		Path: spec.Output, Stdout: spec.Stdout, Force: spec.Force, Umask: spec.Umask,
		Owner: parent.out.Target.Owner, Settings: parent.out.Target.Settings,
	}
	r.root = scope.New(nil)
	r.report.Store(&Report{})
	r.published.Store(parent.published.Load())
	return s
}

// Needs are the task's. It is for the caller to set them aside.
func (s *Subtask) Needs() Needs { return s.run.needs }

// Run runs the task, once, and stops it when ctx ends. A panic is an error.
func (s *Subtask) Run(ctx context.Context) (err error) {
	r := &s.run
	r.ctx, r.cancel = context.WithCancel(ctx)
	defer r.cancel()
	if !r.needs.External {
		defer context.AfterFunc(r.ctx, r.notifyWorkers)()
	}
	r.notifyWorkers() // so that the first Yield looks at ctx
	w := r.newWorker()
	guard.Run(func() error {
		if err := r.out.Open(r.ctx, r.outputFrom); err != nil {
			return err
		}
		if err := r.finalErr(r.compute(w)); err != nil {
			return err
		}
		return r.out.Commit()
	}, func(ended error) {
		w.releaseCore()
		r.signals.setHandler(nil)
		_, _ = r.out.Close(), s.files.Close() // the output is committed or given up
		if err = stoppedIfEnded(r.ctx, ended); err != nil && r.out.Mark().Bytes > 0 {
			r.out.Target.Discard() // nothing can continue it
		}
	})
	return err
}

// SetPaused tells the task that the job is paused or continued. It waits for an External task's handler.
func (s *Subtask) SetPaused(paused bool) {
	if r := &s.run; r.paused.Swap(paused) != paused {
		r.notifyWorkers()
		s.signal(func() { r.signals.wanted.paused = paused })
	}
}

// Kill hurries an External task that is stopping, as a second cancel does.
func (s *Subtask) Kill() { s.signal(func() { s.run.signals.wanted.killed = true }) }

func (s *Subtask) signal(change func()) {
	s.run.signals.update(change)
	s.run.deliverSignals()
}

// Progress is the task's, from 0 to 1.
func (s *Subtask) Progress() (fraction float64, known bool) { return s.run.progress() }

// Report is the task's latest.
func (s *Subtask) Report() Report { return *s.run.report.Load() }

// subtaskFiles are temporary, and pass the log on to the parent task.
type subtaskFiles struct {
	storage.Temporary
	log io.Writer
}

func (f *subtaskFiles) AppendLog(text []byte) error {
	_, err := f.log.Write(text)
	return err
}
