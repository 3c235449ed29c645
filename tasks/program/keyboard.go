package program

import (
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/attach"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/stopwatch"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

const (
	// askPeriod is how often a program is checked for a question.
	askPeriod = 100 * time.Millisecond
	// quietTime is how long one must be silent and idle before it is guessed to be asking.
	quietTime = 500 * time.Millisecond
	// idleCPU is the most cores that an idle program uses.
	idleCPU = 0.05
	// recentLines is how much of the log someone who attaches is shown.
	recentLines = 20
)

// A keyboard lets people type into a program's terminal, and notices when it
// waits for them. A nil keyboard does nothing.
type keyboard struct {
	out        *output
	clock      *stopwatch.Stopwatch
	server     *attach.Server // nil if it could not listen
	user       *userTerminal  // nil unless the program is alone in a terminal's foreground
	goroutines sync.WaitGroup

	asking   atomic.Bool
	question string       // the unfinished line when it began to ask; only asks uses it
	outputAt atomic.Int64 // on the clock

	mu     sync.Mutex
	recent []string
}

// openKeyboard connects a keyboard to out. The user's terminal may be nil.
func openKeyboard(out *output, user *os.File, clock *stopwatch.Stopwatch) *keyboard {
	k := &keyboard{out: out, clock: clock}
	out.keyboard = k
	if user != nil {
		k.user = &userTerminal{file: user}
	}
	var err error
	if k.server, err = attach.Listen(k); err == nil {
		out.reporter.update(func(report *engine.Report) { report.Socket = k.server.Path() })
	} else if user == nil {
		out.w.Log("quern: nobody can attach to it: " + printable.Text(err.Error()))
	}
	return k
}

// serve watches for questions until ctx ends.
func (k *keyboard) serve(ctx context.Context) {
	if k == nil {
		return
	}
	k.goroutines.Go(func() {
		ticker := time.NewTicker(askPeriod)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if asking := k.asks(); k.asking.Swap(asking) != asking {
				k.out.reporter.update(func(report *engine.Report) { report.AwaitsInput = asking })
			}
		}
	})
	if k.user != nil {
		k.goroutines.Go(func() { k.user.forward(ctx, k, k.awaitsInput, k.clock.Paused) })
	}
}

// close must follow the end of serve's context.
func (k *keyboard) close() {
	if k == nil {
		return
	}
	_ = k.out.terminal.file.SetWriteDeadline(time.Unix(1, 0)) // for keys that the program never read
	k.goroutines.Wait()
}

// disconnect ends the attached terminals' view, once they have had the last of the output.
func (k *keyboard) disconnect() {
	if k != nil && k.server != nil {
		k.server.Close()
	}
}

// release gives the user's terminal back for as long as the program is paused.
func (k *keyboard) release() {
	if k != nil && k.user != nil {
		k.user.release()
	}
}

func (k *keyboard) awaitsInput() bool { return k != nil && k.asking.Load() }

// asks reports whether the program is waiting for input. One that waits with
// select(2) cannot be seen to, so it is known by a prompt or its terminal's modes.
func (k *keyboard) asks() (asking bool) {
	if k.clock.Paused() {
		return false
	}
	report := k.out.reporter.snapshot()
	// The echo of an answer is no sign of work.
	answering := k.question != "" && strings.HasPrefix(report.Tail, k.question)
	idle := answering || report.Usage.CPU < idleCPU && k.clock.Elapsed()-time.Duration(k.outputAt.Load()) >= quietTime
	k.out.terminal.control(func(fd int) {
		if asking = hasBlockedReader(fd); asking || !idle {
			return
		}
		const usual = unix.ICANON | unix.ECHO
		modes, err := unix.IoctlGetTermios(k.out.terminal.theirs, getModes)
		asking = err == nil && modes.Lflag&usual != usual || answering || isPrompt(report.Tail)
	})
	if !asking {
		k.question = ""
	} else if !answering {
		k.question = report.Tail
	}
	return asking
}

func isPrompt(line string) bool {
	text := strings.TrimRight(ansi.Strip(line), " ")
	return strings.HasSuffix(text, ":") || strings.HasSuffix(text, ">") || strings.Contains(text, "?") ||
		strings.Contains(strings.ToLower(text), "y/n")
}

// show passes output on to the terminals that are attached, and reports whether there are any.
func (k *keyboard) show(output []byte) (attached bool) {
	if k == nil {
		return false
	}
	if len(output) > 0 {
		k.outputAt.Store(int64(k.clock.Elapsed()))
	}
	return k.server != nil && k.server.Show(output)
}

func (k *keyboard) remember(lines []string) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.recent = append(k.recent, lines[max(len(lines)-recentLines, 0):]...)
	k.recent = k.recent[max(len(k.recent)-recentLines, 0):]
}

// Write implements [attach.Terminal].
func (k *keyboard) Write(keys []byte) (int, error) { return k.out.terminal.file.Write(keys) }

// Recent implements [attach.Terminal].
func (k *keyboard) Recent() string {
	// What was printed just now is in neither the lines nor the tail until it has settled.
	const settled = 4 * settleTime
	if at := time.Duration(k.outputAt.Load()); at > 0 {
		time.Sleep(at + settled - k.clock.Elapsed())
	}
	tail := k.out.reporter.snapshot().Tail
	k.mu.Lock()
	defer k.mu.Unlock()
	var text strings.Builder
	for _, line := range k.recent {
		text.WriteString(line + "\r\n")
	}
	return text.String() + tail
}

// Resize implements [attach.Terminal].
func (k *keyboard) Resize(size attach.Size) {
	if size.Rows == 0 || size.Columns == 0 {
		size = attach.Size{Rows: screen.Rows, Columns: screen.Columns}
	}
	k.out.terminal.control(func(fd int) { _ = resize(fd, int(size.Rows), int(size.Columns)) })
}
