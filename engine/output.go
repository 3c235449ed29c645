package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/output"
)

// gatherLimit is how much a Fold may write before it costs a system call.
const gatherLimit = 64 << 10

// earlierOutputValue names the value that lists the files of unfinished attempts.
const earlierOutputValue = "earlier_output"

func newTarget(spec Spec, needs Needs) output.Target {
	kinds := [...]output.Kind{
		OutputValues: output.Incremental, OutputStream: output.Repeatable,
		OutputWhole: output.Rewritten, OutputUnrepeatable: output.Unrepeatable,
	}
	return output.Target{
		Path: spec.Output, Stdout: spec.Stdout, Kind: kinds[needs.Output], Force: spec.Force, Append: spec.Append,
		Umask: spec.Umask, OnTerminal: spec.OnTerminal, Sent: new(atomic.Bool), Settings: spec.settings(),
	}
}

// settings names the fields that an error about the output may tell the user to set.
func (s *Spec) settings() output.Settings {
	return output.Settings{
		Output: cmp.Or(s.SettingNames["Output"], "Spec.Output"),
		Force:  cmp.Or(s.SettingNames["Force"], "Spec.Force"),
		Append: cmp.Or(s.SettingNames["Append"], "Spec.Append"),
	}
}

// connect gives a new run its job's log and output. It runs on the loop.
func (r *run) connect(j *job) {
	r.log.folder, r.log.loss = j.folder, j.report.Values.Get(logLostValue).Text
	r.logHoldsData = j.needs.Output != OutputValues && !j.target.Exists() && !j.spec.OnTerminal
	if j.savedAt.IsZero() && j.saveError != "" && r.engine.subscribers.anyLossless() {
		r.logHoldsData = false // it has never had a store, and a reader takes every line
	}

	o := &r.out
	if o.target = *j.target; j.target == noTarget {
		o.target = newTarget(*j.spec, j.needs)
	}
	o.target.Owner = output.Owner{ID: int(j.id), Created: j.created.UnixNano()}
	if j.outputFile != "" {
		o.target.Owner.Marker = j.folder.Marker()
	}
	if j.target != noTarget {
		j.target.Owner = o.target.Owner
	}
	if j.spec.Retries > 0 {
		o.target.PartsDir, o.target.LastAttempt = j.folder.ResultDir, j.retried >= j.spec.Retries
	}
	if j.hasRun {
		o.from = &output.Mark{}
	}
	if r.durableAt = j.resumeAt; j.resumeAt == nil {
		return
	}
	if at := j.resumeAt.checkpoint; j.needs.Output == OutputValues || j.needs.Output == OutputStream || at.Computed {
		o.from = &at.Output
		o.replaying = j.outputFile != "" && at.Plan != nil && at.Offered == nil
	}
}

// KeepEarlierOutput is for a task with [OutputUnrepeatable] that goes on from
// state of its own. Without it, an earlier attempt's output is deleted if the
// finished output begins with the same bytes.
func (w *Worker) KeepEarlierOutput() { w.run.out.keepsParts.Store(true) }

// An outputWriter is one run's access to the job's output.
type outputWriter struct {
	target     output.Target
	from       *output.Mark // where to go on; nil if the job has not run before
	keepsParts atomic.Bool

	// replaying is set until a task that continues a Plan is back at Divide.
	// Whatever it writes on the way there is in the file already.
	replaying bool
	gathered  []byte // by the Fold under way

	mu sync.Mutex // held through each write, which may block for long

	sinkMu   sync.Mutex  // lets a saver read these at any time
	sink     output.Sink // nil if there is nowhere to write
	lastSink output.Sink // outlasts close, so that a failed sync is not forgotten
	written  output.Mark
}

func (o *outputWriter) open(ctx context.Context, from *output.Mark) error {
	if !o.target.Exists() {
		return nil
	}
	sink, err := o.target.Open(ctx, from)
	if err != nil {
		return stoppedIfEnded(ctx, err)
	}
	o.sinkMu.Lock()
	defer o.sinkMu.Unlock()
	o.sink, o.lastSink, o.written = sink, sink, sink.Mark()
	return nil
}

// restart rewinds the output of a task that finds it must begin again.
func (o *outputWriter) restart(w *Worker) error {
	if o.mark().Bytes == 0 {
		return nil
	}
	if err := o.close(); err != nil {
		return err
	}
	return o.open(w.run.ctx, &output.Mark{})
}

func (o *outputWriter) write(w *Worker, p []byte) (int, error) {
	if !o.target.Exists() || o.replaying {
		return len(p), nil
	}
	if w.folding {
		if len(o.gathered)+len(p) <= gatherLimit {
			o.gathered = append(o.gathered, p...)
			return len(p), nil
		}
		if err := o.flush(w); err != nil {
			return 0, err
		}
	}
	return o.send(w, p)
}

func (o *outputWriter) flush(w *Worker) error {
	if len(o.gathered) == 0 {
		return nil
	}
	_, err := o.send(w, o.gathered)
	o.gathered = o.gathered[:0]
	return err
}

func (o *outputWriter) send(w *Worker, p []byte) (int, error) {
	w.leave()
	defer w.runUnslotted()
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := o.sink.Write(p)
	o.sinkMu.Lock()
	o.written = o.sink.Mark()
	o.sinkMu.Unlock()
	if err != nil {
		return n, stoppedIfEnded(w.run.ctx, fmt.Errorf("writing the output: %w", err))
	}
	return n, nil
}

func (o *outputWriter) mark() output.Mark {
	o.sinkMu.Lock()
	defer o.sinkMu.Unlock()
	return o.written
}

// sync makes the output durable, as it must be before a checkpoint counts on it.
func (o *outputWriter) sync() error {
	o.sinkMu.Lock()
	sink := o.lastSink
	o.sinkMu.Unlock()
	if sink == nil {
		return nil
	}
	return sink.Sync()
}

// release passes on what was held back, once it is known that no retry will follow.
func (o *outputWriter) release(ctx context.Context) error {
	if o.sink == nil {
		return nil
	}
	if err := o.sink.Release(); err != nil {
		return stoppedIfEnded(ctx, fmt.Errorf("writing the output: %w", err))
	}
	return nil
}

// parts names the files that keep the output of unfinished attempts.
func (o *outputWriter) parts(ctx context.Context, computed bool) []string {
	if o.sink == nil {
		return nil
	}
	return o.sink.Parts(ctx, computed && !o.keepsParts.Load())
}

func (o *outputWriter) commit(ctx context.Context) error {
	if o.sink == nil {
		return nil
	}
	if err := o.sink.Commit(); err != nil {
		return stoppedIfEnded(ctx, fmt.Errorf("finishing the output: %w", err))
	}
	return nil
}

func (o *outputWriter) close() error {
	o.sinkMu.Lock()
	defer o.sinkMu.Unlock()
	sink := o.sink
	if sink == nil {
		return nil
	}
	o.sink = nil
	return sink.Close()
}
