package output

import (
	"context"
	"fmt"
	"sync"
)

// A Writer is one run's access to its Target. With nowhere to write, every method
// but Write does nothing. Write, Mark and Sync may be called from any goroutine.
type Writer struct {
	Target Target

	writeMu sync.Mutex // held through each Write, which may block for long

	mu       sync.Mutex // lets a checkpoint read these meanwhile
	sink     Sink       // nil unless the writer is open
	lastSink Sink       // outlasts Close, so that a failed Sync is not forgotten
	written  Mark
}

// Open is [Target.Open].
func (w *Writer) Open(ctx context.Context, from *Mark) error {
	if !w.Target.Exists() {
		return nil
	}
	sink, err := w.Target.Open(ctx, from)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sink, w.lastSink, w.written = sink, sink, sink.Mark()
	return nil
}

// Rewind goes back to the start, for a task that finds that it must begin again.
func (w *Writer) Rewind(ctx context.Context) error {
	if w.Mark().Bytes == 0 {
		return nil
	}
	if err := w.Close(); err != nil {
		return err
	}
	return w.Open(ctx, &Mark{})
}

func (w *Writer) Write(p []byte) (int, error) {
	w.writeMu.Lock()
	defer w.writeMu.Unlock()
	n, err := w.sink.Write(p)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written = w.sink.Mark()
	return n, wrap("writing the output", err)
}

// Mark is the point that the last finished Write reached.
func (w *Writer) Mark() Mark {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.written
}

// Sync makes the output durable, as it must be before a checkpoint counts on it.
func (w *Writer) Sync() error {
	w.mu.Lock()
	sink := w.lastSink
	w.mu.Unlock()
	if sink == nil {
		return nil
	}
	return sink.Sync()
}

// Release passes on what was held back, once it is known that no retry will follow.
func (w *Writer) Release() error {
	if w.sink == nil {
		return nil
	}
	return wrap("writing the output", w.sink.Release())
}

// Parts is [Sink.Parts].
func (w *Writer) Parts(ctx context.Context, dropRepeats bool) []string {
	if w.sink == nil {
		return nil
	}
	return w.sink.Parts(ctx, dropRepeats)
}

// Commit declares the output whole.
func (w *Writer) Commit() error {
	if w.sink == nil {
		return nil
	}
	return wrap("finishing the output", w.sink.Commit())
}

// Close may be called again.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	sink := w.sink
	if sink == nil {
		return nil
	}
	w.sink = nil
	return sink.Close()
}

func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}
