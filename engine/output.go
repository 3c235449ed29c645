package engine

import (
	"context"
	"fmt"
	"sync"

	"github.com/quern-tui/quern/engine/internal/output"
)

// gatherLimit is how much a Fold may write before it costs a system call.
const gatherLimit = 64 << 10

// An outputWriter is one run's access to the job's output.
type outputWriter struct {
	target output.Target

	// replaying is set until a task that continues a Plan is back at Divide.
	// Whatever it writes on the way there is in the file already.
	replaying bool
	gathered  []byte // by the Fold under way

	mu sync.Mutex // held through each write, which may block for long

	sinkMu  sync.Mutex  // lets a saver read these two at any time
	sink    output.Sink // nil if there is nowhere to write
	written output.Mark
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
	o.sink, o.written = sink, sink.Mark()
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
	sink := o.sink
	o.sinkMu.Unlock()
	if sink == nil {
		return nil
	}
	return sink.Sync()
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
