// Package console keeps a lone job's progress line on a terminal, out of the
// way of whatever else is written there.
package console

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/settings"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

const (
	// Delay is how old a Console is before it draws, so that quick jobs leave no flicker.
	Delay = 150 * time.Millisecond
	// bellAfter is how long a job must take for its end to ring the bell.
	bellAfter = 5 * time.Second
	// pipeIdleTime is the pause that ends a stream of writes to a pipe. A write that blocks for so long
	// means that a pager has stopped reading.
	pipeIdleTime = 100 * time.Millisecond

	eraseLine = "\r" + ansi.EraseLineRight
	pushTitle = "\x1b[22;2t"
	popTitle  = "\x1b[23;2t"
)

// Colours returns a writer to w that keeps only the colours that f can show. Each write must hold
// whole escape sequences.
func Colours(w io.Writer, f *os.File) io.Writer {
	profile := colorprofile.NoTTY
	if terminal.CanDraw(f) {
		profile = colorprofile.Env(terminal.Environ(os.Environ()).ForColours())
	}
	return &colorprofile.Writer{Forward: w, Profile: profile}
}

// A Console is a terminal with a progress line. Its methods may be called
// concurrently, and block for as long as the terminal does.
type Console struct {
	terminal *os.File
	created  time.Time
	// theme is made at the first Draw, which a quick job never reaches.
	theme         func() *paint.Theme
	showsProgress bool

	mu      sync.Mutex
	drawn   bool
	midLine bool   // other text has left the cursor inside a line
	window  string // the title and progress indicator, as last set

	piping        atomic.Bool  // a write to a pipe is under way
	lastPipeWrite atomic.Int64 // the console's age when one last began or ended
	pipeResumed   atomic.Int64 // its age when one last began after a pause
}

// New returns a console on a terminal. It uses the program's settings, or the defaults if those are
// bad.
func New(program string, tty *os.File) *Console {
	env := terminal.Environ(os.Environ())
	theme := sync.OnceValue(func() *paint.Theme {
		chosen, _ := settings.Load(program)
		return env.Theme(chosen.Theme, chosen.ASCII)
	})
	return &Console{terminal: tty, created: time.Now(), theme: theme, showsProgress: env.ShowsProgress()}
}

// Draw shows a job on the progress line, in the title and in the progress indicator.
func (c *Console) Draw(job *engine.Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	paging := c.piping.Load() && time.Since(c.created)-time.Duration(c.lastPipeWrite.Load()) > pipeIdleTime
	if time.Since(c.created) < Delay || c.midLine || paging || c.pipeReaderMayPrint() || terminal.InBackground(c.terminal) {
		return
	}
	width, _, err := term.GetSize(int(c.terminal.Fd()))
	if err != nil || width == 0 {
		width = 80
	}

	var frame bytes.Buffer
	if state := c.windowState(job); state != c.window {
		if c.window == "" {
			frame.WriteString(pushTitle)
		}
		c.window = state
		frame.WriteString(state)
	}
	const echo = len("^C") + 1 // must fit without wrapping
	frame.WriteString("\r")
	line := joblist.Line(c.theme(), job, max(width-echo, 0))
	if question := job.Report.Tail; job.Report.AwaitsInput && question != "" { // its end has what is being typed
		line = ansi.TruncateLeft(question, ansi.StringWidth(question)-max(width-echo, 0), "")
	}
	_, _ = io.WriteString(Colours(&frame, c.terminal), line)
	frame.WriteString(ansi.EraseLineRight)
	c.drawn = true
	c.write(frame.String())
	if c.pipeReaderMayPrint() { // a write began meanwhile, and could not erase
		c.erase()
	}
}

// pipeReaderMayPrint reports whether a pipe's reader may be about to print what it was just given.
func (c *Console) pipeReaderMayPrint() bool {
	at := time.Duration(c.pipeResumed.Load())
	return at > 0 && time.Since(c.created)-at < 2*pipeIdleTime
}

// indicator is a sequence for the progress indicator, if the terminal is known to have one.
func (c *Console) indicator(sequence string) string {
	if !c.showsProgress {
		return ""
	}
	return sequence
}

// windowState sets the title and the progress indicator.
func (c *Console) windowState(job *engine.Status) string {
	name, percent := printable.Text(job.Name), int(job.Progress*100)
	switch {
	case job.State != engine.Running:
		return ansi.SetWindowTitle(name+" "+string(job.State)) + c.indicator(ansi.SetWarningProgressBar(percent))
	case job.HasProgress:
		return ansi.SetWindowTitle(format.Count(percent)+"% "+name) + c.indicator(ansi.SetProgressBar(percent))
	}
	return ansi.SetWindowTitle(name) + c.indicator(ansi.SetIndeterminateProgressBar)
}

// write ignores errors: a job must not fail because its progress line does.
func (c *Console) write(text string) { _, _ = c.terminal.WriteString(text) }

func (c *Console) erase() {
	if c.drawn {
		c.write(eraseLine)
		c.drawn = false
	}
}

// Clear leaves the terminal as it was found, until the next Draw.
func (c *Console) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if c.window != "" {
		c.write(c.indicator(ansi.ResetProgressBar) + ansi.SetWindowTitle("") + popTitle)
		c.window = ""
	}
}

// Ring tells the user that the job has ended, if it took a while.
func (c *Console) Ring() {
	if time.Since(c.created) > bellAfter {
		c.write("\a")
	}
}

// Writer returns a writer to f whose text never mixes with the progress line.
func (c *Console) Writer(f *os.File) io.Writer {
	if term.IsTerminal(int(f.Fd())) {
		return terminalWriter{c, f}
	}
	if info, err := f.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		return pipeWriter{c, f}
	}
	return f
}

type terminalWriter struct {
	console *Console
	to      *os.File
}

func (w terminalWriter) Write(p []byte) (int, error) {
	c := w.console
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if len(p) > 0 {
		c.midLine = p[len(p)-1] != '\n'
	}
	return w.to.Write(p)
}

// A pipeWriter erases the progress line when a stream of writes begins, since the pipe's reader may
// print on the terminal. It never waits for a Draw, so a stuck terminal cannot hold up the job.
type pipeWriter struct {
	console *Console
	to      *os.File
}

func (w pipeWriter) Write(p []byte) (int, error) {
	w.mark(true)
	defer w.mark(false)
	return w.to.Write(p)
}

func (w pipeWriter) mark(piping bool) {
	c := w.console
	c.piping.Store(piping)
	now := time.Since(c.created)
	wasIdle := now-time.Duration(c.lastPipeWrite.Swap(int64(now))) > pipeIdleTime
	if !piping || !wasIdle {
		return
	}
	if c.pipeResumed.Store(int64(now)); c.mu.TryLock() {
		defer c.mu.Unlock()
		c.erase()
	}
}
