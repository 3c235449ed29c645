package program

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// settleTime is how long output is gathered before it is shown.
	settleTime = 25 * time.Millisecond
	// batchSize is how much of it is logged without waiting for that.
	batchSize = 32 << 10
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
	reporter *reporter
	keyboard *keyboard // nil unless it is interactive

	followed  bool
	wroteData atomic.Bool // since it was last cleared
	readers   sync.WaitGroup
	unwritten error // why data was lost
}

func openOutput(w *engine.Worker, tracker *progress.Tracker, interactive bool) (o *output, err error) {
	o = &output{w: w, tracker: tracker, screen: screen.New(tracker), reporter: newReporter(w, tracker)}
	if o.terminal, err = openTerminal(interactive); err != nil {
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

func (o *output) channels() []*channel {
	if o.data == nil {
		return []*channel{o.terminal}
	}
	return []*channel{o.terminal, o.data}
}

// descriptors are those at which the output arrives.
func (o *output) descriptors() (fds []int) {
	for _, c := range o.channels() {
		fds = append(fds, c.ours)
	}
	return fds
}

// dataIsHeld reports whether any process can still write data. It is for a program that has exited.
func (o *output) dataIsHeld() bool { return o.data != nil && o.data.hasWriter() }

func (o *output) discard() {
	o.keyboard.disconnect()
	for _, c := range o.channels() {
		c.close()
	}
}

// follow reads until finish. It calls fail if the job's output cannot be written.
func (o *output) follow(fail func(error)) {
	o.followed = true
	o.terminal.watch()
	o.readers.Go(o.readTerminal)
	if o.data != nil {
		o.data.watch()
		o.readers.Go(func() { o.copyData(fail) })
	}
}

// finish takes the last of the output of a program that is over: all of it, if follow was not called.
func (o *output) finish() (lastLine string, unwritten error) {
	for _, c := range o.channels() {
		c.end()
	}
	if !o.followed {
		if o.readTerminal(); o.data != nil {
			o.copyData(func(error) {})
		}
	}
	o.readers.Wait()
	o.discard()

	o.screen.Close()
	o.log()
	return printable.Shorten(o.screen.Last(), maxSummary), o.unwritten
}

func (o *output) log() {
	lines := o.screen.Take()
	o.w.Log(lines...)
	o.keyboard.remember(lines)
}

func (o *output) readTerminal() {
	p := buffers.Get().(*buffer)
	defer buffers.Put(p)
	var due time.Time // zero while there is nothing new to show
	unsettled := false
	for {
		n, err := o.terminal.read(p[:], due)
		if err != nil {
			return
		}
		o.screen.Write(p[:n])
		// An attached terminal gives its own answers.
		if answers := o.screen.Answers(); !o.keyboard.show(p[:n]) && len(answers) > 0 {
			o.terminal.control(func(fd int) { _, _ = unix.Write(fd, answers) }) // they are dropped if it never reads them
		}
		if o.screen.Backlog() >= batchSize {
			o.log()
		}
		switch now := time.Now(); {
		case n > 0 && !unsettled:
			due, unsettled = now.Add(settleTime), true
		case !due.IsZero() && !now.Before(due):
			due, unsettled = o.settle(now), false
		}
	}
}

// settle shows what has been printed, and returns when to do so again, if ever.
func (o *output) settle(now time.Time) (due time.Time) {
	due = o.screen.Settle(now)
	if o.keyboard.awaitsInput() { // the question must be in view
		o.screen.Flush()
	} else if o.keyboard != nil && !due.IsZero() {
		due = now.Add(askPeriod)
	}
	o.log()
	o.reporter.setTail(o.screen.Tail())
	return due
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
		o.wroteData.Store(true)
		o.tracker.Data(p[:n])
		o.reporter.update(nil)
	}
}
