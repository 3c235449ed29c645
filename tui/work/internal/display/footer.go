package display

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	wholeScreen = ansi.SaveCursor + "\x1b[r" + ansi.RestoreCursor // setting the margins moves the cursor
	eraseFooter = wholeScreen + ansi.EraseScreenBelow
	lineDown    = "\x1bD" // scrolls if it must, and keeps the column
)

// A footer is the last lines of a terminal, kept out of its scrolling region.
// Whatever any process prints scrolls above them, straight from that process:
// nothing is intercepted, so nothing is delayed, or lost when the program exits.
type footer struct {
	out *os.File

	height, width int    // of the terminal, when the lines were drawn
	lines         int    // zero while it is hidden
	frame         string // as last written

	cleanup      *exec.Cmd
	cleanupInput io.WriteCloser
}

func (f *footer) size() (width, height int) {
	width, height, _ = term.GetSize(int(f.out.Fd()))
	return cmp.Or(width, 80), cmp.Or(height, 24)
}

func (f *footer) showing() bool { return f.lines > 0 }

// resized reports whether the terminal has changed its size, which resets the scrolling region, while
// the footer is showing.
func (f *footer) resized() bool {
	width, height := f.size()
	return f.showing() && (width != f.width || height != f.height)
}

// show makes one write, which the terminal driver does not mix with another's.
// Each frame sets the region afresh, in case someone else has reset it.
func (f *footer) show(lines []string, width, height int) {
	n := len(lines)
	if n == 0 {
		f.hide()
		return
	}
	frame := wholeScreen + strings.Repeat(lineDown, n) + ansi.CursorUp(n) +
		ansi.SaveCursor + ansi.SetTopBottomMargins(1, height-n) + ansi.ResetStyle
	for i, line := range lines {
		frame += ansi.CursorPosition(1, height-n+1+i) + line + ansi.EraseLineRight
	}
	frame += ansi.RestoreCursor

	switch f.startCleanup(); {
	case n != f.lines || width != f.width || height != f.height:
		f.write(eraseFooter + frame)
	case frame != f.frame:
		f.write(frame)
	}
	f.lines, f.width, f.height, f.frame = n, width, height, frame
}

func (f *footer) hide() {
	if f.showing() {
		f.write(eraseFooter)
		f.lines = 0
	}
}

// eraseEcho erases the n characters that were just typed.
func (f *footer) eraseEcho(n int) {
	if n > 0 {
		f.write(ansi.CursorBackward(n) + ansi.EraseCharacter(n))
	}
}

// write ignores errors: a job must not fail because its row cannot be drawn.
func (f *footer) write(text string) { _, _ = f.out.WriteString(text) }

// startCleanup starts a shell that erases the footer if this process ends without doing so, as after
// log.Fatal or kill -9. The shell waits on a pipe: a line dismisses it, and the pipe's end makes it
// erase.
func (f *footer) startCleanup() {
	if f.cleanup != nil {
		return
	}
	f.cleanup = exec.Command("/bin/sh", "-c", `read -r line || printf %s "$1"`, "sh", eraseFooter)
	f.cleanup.Stdout, f.cleanup.Dir, f.cleanup.SysProcAttr = f.out, "/", &syscall.SysProcAttr{Setpgid: true}
	if cleanupInput, err := f.cleanup.StdinPipe(); err == nil && f.cleanup.Start() == nil {
		f.cleanupInput = cleanupInput
	}
}

func (f *footer) close() {
	f.hide()
	if f.cleanupInput != nil {
		_, _ = io.WriteString(f.cleanupInput, "\n")
		_ = f.cleanup.Wait() // its exit status says nothing
	}
}
