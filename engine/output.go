package engine

import (
	"os"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/output"
)

// foldBufferSize is how much a Fold may write before it costs a system call.
const foldBufferSize = 64 << 10

// HasOutput reports whether the job has anywhere to write.
func (w *Worker) HasOutput() bool { return w.run.out.Target.Exists() }

// HasOutputFile reports whether the job writes to a file of its own, which a later
// run can write again. Any other output is gone once it is written.
func (w *Worker) HasOutputFile() bool { return w.run.out.Target.IsFile() }

// OutputIsTerminal reports whether a person reads the output as it is written.
func (w *Worker) OutputIsTerminal() bool { return w.run.out.Target.OnTerminal }

// KeepEarlierOutput is for a task with [OutputUnrepeatable] that continues from
// state of its own. Without it, an earlier attempt's output is deleted if the
// finished output begins with the same bytes.
func (w *Worker) KeepEarlierOutput() { w.run.keepsParts.Store(true) }

// NameEarlierOutput has the job's result name files in which the task itself has
// kept the output of unfinished attempts. It must be called from the task's own goroutine.
func (w *Worker) NameEarlierOutput(paths []string) { w.run.taskParts = paths }

// ReadStdout opens for reading the regular file that the job's standard output
// is redirected to. It returns nil if there is none, or it cannot be read.
func (w *Worker) ReadStdout() *os.File { return w.run.out.Target.ReadStdout() }

// Write adds p to the job's output, or discards it if there is none. It blocks,
// without a core, while the reader is slow.
//
// Inside [Divide] only Begin and Fold may write, and Fold's small writes are buffered.
// Elsewhere each write is a system call. What a task writes before or after Divide
// reaches its file only once, however often the job is continued.
func (w *Worker) Write(p []byte) (int, error) {
	r := w.run
	if !w.HasOutput() || r.replaying {
		return len(p), nil
	}
	if w.folding {
		if len(r.foldBuffer)+len(p) <= foldBufferSize {
			r.foldBuffer = append(r.foldBuffer, p...)
			return len(p), nil
		}
		if err := w.flushOutput(); err != nil {
			return 0, err
		}
	}
	return w.writeOutput(p)
}

func (w *Worker) flushOutput() error {
	r := w.run
	if len(r.foldBuffer) == 0 {
		return nil
	}
	_, err := w.writeOutput(r.foldBuffer)
	r.foldBuffer = r.foldBuffer[:0]
	return err
}

func (w *Worker) writeOutput(p []byte) (int, error) {
	w.releaseCore()
	defer w.runWithoutCore()
	n, err := w.run.out.Write(p)
	return n, stoppedIfEnded(w.run.ctx, err)
}

// runOutput is the part of a run that deals with the job's output.
type runOutput struct {
	out        output.Writer
	outputFrom *output.Mark // where to continue; nil if the job has not run before
	keepsParts atomic.Bool  // see KeepEarlierOutput
	taskParts  []string     // see NameEarlierOutput
	foldBuffer []byte
	// replaying is set until a task that continues a Plan is back at Divide.
	// Whatever it writes on the way there is in the file already.
	replaying bool
}

// noTarget is shared by all jobs that have nowhere to write.
var noTarget = &output.Target{}

func newTarget(spec *Spec, needs Needs) output.Target {
	kinds := [...]output.Kind{
		OutputValues: output.Incremental, OutputStream: output.Repeatable,
		OutputWhole: output.Rewritten, OutputUnrepeatable: output.Unrepeatable,
	}
	return output.Target{
		Path: spec.Output, Stdout: spec.Stdout, Kind: kinds[needs.Output], Force: spec.Force, Append: spec.Append,
		Umask: spec.Umask, OnTerminal: spec.OnTerminal, Sent: new(atomic.Bool), Settings: spec.settings(),
	}
}

// connectOutput tells a new run where to write, and from which point. It runs on the loop.
func (r *run) connectOutput(j *job) {
	target := &r.out.Target
	if *target = *j.target; j.target == noTarget {
		*target = newTarget(j.spec, j.needs)
	}
	target.Owner = output.Owner{ID: int(j.id), Created: j.created.UnixNano()}
	if j.outputFile != "" {
		target.Owner.Marker = j.folder.Marker()
	}
	if j.target != noTarget {
		j.target.Owner = target.Owner // so that it can discard the partial file
	}
	if j.spec.Retries > 0 {
		target.PartsDir, target.LastAttempt = j.folder.ResultDir, j.retried >= j.spec.Retries
	}
	if j.hasRun {
		r.outputFrom = &output.Mark{}
	}
	if j.resumeAt == nil {
		return
	}
	if at := j.resumeAt.checkpoint; j.needs.Output == OutputValues || j.needs.Output == OutputStream || at.Computed {
		r.outputFrom = &at.Output
		r.replaying = j.outputFile != "" && at.Plan != nil && at.Offered == nil
	}
}
