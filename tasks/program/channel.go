package program

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// mostBuffered is more than a pipe or a terminal can hold.
const mostBuffered = 2 << 20

// terminalFlags open a terminal that must not become this process's own.
const terminalFlags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC

// A channel carries a program's output: a terminal or a pipe. It ends when the
// program does, even if something that the program started still holds it.
type channel struct {
	ours, theirs int           // descriptors; ours does not block
	file         *os.File      // owns ours, from the call of watch on
	modes        *unix.Termios // as a terminal was set up; nil for a pipe
	over         atomic.Bool
	drained      int // bytes read since it was over
}

// spareTerminals were left as new by programs that exited at once. Making and
// destroying a terminal costs a tenth as much as all else in running such a program.
var spareTerminals = sync.OnceValue(func() chan *channel { return make(chan *channel, runtime.NumCPU()) })

func openPipe() (*channel, error) {
	ours, theirs, err := newPipe()
	if err != nil {
		return nil, fmt.Errorf("opening a pipe for its output: %w", err)
	}
	_ = unix.SetNonblock(ours, true) // it cannot fail on a pipe
	return &channel{ours: ours, theirs: theirs}, nil
}

// openTerminal returns a terminal, at which someone may type if interactive is set.
func openTerminal(interactive bool) (*channel, error) {
	if !interactive {
		select {
		case c := <-spareTerminals():
			return c, nil
		default:
		}
	}
	master, slave, err := openPTY()
	if err != nil {
		return nil, fmt.Errorf("opening a terminal for it: %w", err)
	}
	c := &channel{ours: master, theirs: slave}
	if interactive {
		c.watch()
	}
	if c.modes, err = setUpTerminal(slave, interactive); err != nil {
		c.close()
		return nil, fmt.Errorf("setting up its terminal: %w", err)
	}
	return c, nil
}

func setUpTerminal(fd int, interactive bool) (*unix.Termios, error) {
	modes, err := unix.IoctlGetTermios(fd, getModes)
	if err != nil {
		return nil, err
	}
	if interactive {
		modes.Iflag |= unix.IUTF8 // so that a backspace takes a whole character
	} else {
		modes.Oflag &^= unix.OPOST // adding a return to each newline is most of the kernel's work
		modes.Lflag &^= unix.ECHO  // or the answers to its questions would be in the log
	}
	if err := errors.Join(unix.IoctlSetTermios(fd, setModes, modes), resize(fd, screen.Rows, screen.Columns)); err != nil {
		return nil, err
	}
	return modes, nil
}

func resize(fd, rows, columns int) error {
	return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(rows), Col: uint16(columns)})
}

// watch lets read wait for output. Without it, a channel can be read only after end.
func (c *channel) watch() {
	if c.file == nil {
		c.file = os.NewFile(uintptr(c.ours), "output")
	}
}

// control calls use with this process's end, unless that is closed.
func (c *channel) control(use func(fd int)) {
	if c.file == nil {
		use(c.ours)
	} else if raw, err := c.file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// read waits for output until the deadline, if there is one, and then returns
// none. The only error is io.EOF.
func (c *channel) read(p []byte, deadline time.Time) (int, error) {
	// With end doing these two in the other order, its deadline cannot be lost.
	_ = c.file.SetReadDeadline(deadline)
	if c.over.Load() {
		return c.drain(p)
	}
	n, err := c.file.Read(p)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, io.EOF
	}
	return n, nil
}

// drain reads what was written before the end, without waiting for more.
func (c *channel) drain(p []byte) (n int, err error) {
	if c.drained < mostBuffered {
		c.control(func(fd int) { n, _ = unix.Read(fd, p) })
	}
	if n <= 0 {
		return 0, io.EOF
	}
	c.drained += n
	return n, nil
}

// hasWriter closes the program's end of a pipe, and reports whether another process has it open.
func (c *channel) hasWriter() (has bool) {
	unix.Close(c.theirs)
	c.theirs = -1
	c.control(func(fd int) {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLHUP}}
		_, _ = unix.Poll(polled, 1) // any program that is being started has it too, for a moment
		has = polled[0].Revents&unix.POLLHUP == 0
	})
	return has
}

// end may be called during a read.
func (c *channel) end() {
	c.over.Store(true)
	_ = c.file.SetReadDeadline(time.Unix(1, 0))
}

// close takes the master first, or macOS would wait for unread output to be taken.
func (c *channel) close() {
	switch {
	case c.file != nil:
		c.file.Close()
	case c.keepAsSpare():
		return
	default:
		unix.Close(c.ours)
	}
	unix.Close(c.theirs)
}

func (c *channel) keepAsSpare() (kept bool) {
	if c.modes == nil || !c.resetTerminal() {
		return false
	}
	select {
	case spareTerminals() <- &channel{ours: c.ours, theirs: c.theirs, modes: c.modes}:
		return true
	default:
		return false
	}
}
