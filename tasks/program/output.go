package program

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// settleTime is how long output is gathered before it is shown.
	settleTime = 25 * time.Millisecond
	// batchSize is how much of it is logged without waiting for that.
	batchSize = 32 << 10
	// maxSummary is the length of a summary, in characters.
	maxSummary = 200
)

type buffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// An output takes what a program prints to the job's log, progress and output.
//
// It holds the program's ends open too, so that a program may close and reopen
// them, and so that macOS keeps what is unread when the program exits.
type output struct {
	w        *engine.Worker
	terminal *channel
	data     *channel // nil if standard output is the terminal too
	tracker  *progress.Tracker
	screen   *screen.Screen

	readers   sync.WaitGroup
	unwritten error // why data was lost

	mu   sync.Mutex // orders the two readers' reports
	tail string
}

func openOutput(w *engine.Worker, pattern *progress.Pattern) (o *output, err error) {
	o = &output{w: w, tracker: progress.NewTracker(pattern)}
	o.screen = screen.New(o.tracker)
	if o.terminal, err = openTerminal(); err != nil {
		return nil, err
	}
	if w.HasOutput() {
		if o.data, err = openPipe(); err != nil {
			o.discard()
			return nil, err
		}
	}
	return o, nil
}

func (o *output) stdout() int { return cmp.Or(o.data, o.terminal).theirs }
func (o *output) stderr() int { return o.terminal.theirs }

func (o *output) discard() {
	o.terminal.close()
	if o.data != nil {
		o.data.close()
	}
}

// follow reads until finish. It calls fail if the job's output cannot be written.
func (o *output) follow(fail func(error)) {
	o.readers.Go(o.readTerminal)
	if o.data != nil {
		o.readers.Go(func() { o.copyData(fail) })
	}
}

// finish takes the last of the output of a program that is over.
func (o *output) finish() (lastLine string, unwritten error) {
	o.terminal.end()
	if o.data != nil {
		o.data.end()
	}
	o.readers.Wait()
	o.discard()

	o.screen.Close()
	o.w.Log(o.screen.Take()...)
	o.tail, lastLine = "", shorten(o.screen.Last())
	o.report(lastLine)
	return lastLine, o.unwritten
}

func (o *output) readTerminal() {
	p := buffers.Get().(*buffer)
	defer buffers.Put(p)
	var due time.Time // zero while there is nothing new to show
	for {
		n, err := o.terminal.read(p[:], due)
		if err != nil {
			return
		}
		o.screen.Write(p[:n])
		if o.screen.Backlog() >= batchSize {
			o.w.Log(o.screen.Take()...)
		}
		switch now := time.Now(); {
		case due.IsZero():
			due = now.Add(settleTime)
		case !now.Before(due):
			if due = (time.Time{}); o.screen.Settle(now) {
				due = now.Add(settleTime)
			}
			o.w.Log(o.screen.Take()...)
			o.mu.Lock()
			o.tail = o.screen.Tail()
			o.mu.Unlock()
			o.report("")
		}
	}
}

// copyData goes on reading after a failure, so that the program is not stuck while it cleans up.
func (o *output) copyData(fail func(error)) {
	p := buffers.Get().(*buffer)
	defer buffers.Put(p)
	for {
		n, err := o.data.read(p[:], time.Time{})
		if err != nil {
			return
		}
		if o.unwritten != nil || n == 0 {
			continue
		}
		if _, o.unwritten = o.w.Write(p[:n]); o.unwritten != nil && !errors.Is(o.unwritten, engine.ErrStopped) {
			fail(o.unwritten)
		}
		o.tracker.Data(p[:n])
		o.report("")
	}
}

// report passes on the program's progress. Its values make the summary, if it has any.
func (o *output) report(summary string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	state := o.tracker.Take()
	for _, values := range state.Milestones {
		_ = o.w.Milestone(values...) // it writes nothing for a task that has output of its own
	}
	if state.Known {
		o.w.Progress(state.Fraction)
	}
	if len(state.Values) > 0 {
		summary = shorten(state.Values.String())
	}
	o.w.Report(engine.Report{Summary: summary, Values: state.Values, Step: state.Step, Tail: o.tail})
}

func shorten(text string) string {
	count := 0
	for i := range text {
		if count++; count > maxSummary {
			return text[:i] + "…"
		}
	}
	return text
}
