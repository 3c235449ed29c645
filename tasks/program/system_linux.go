package program

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// Requests to ioctl(2).
const getModes, setModes, countUnread = unix.TCGETS, unix.TCSETS, unix.TIOCINQ

// maxRSSUnit is the unit of ru_maxrss in bytes; see getrusage(2).
const maxRSSUnit = 1024

// openPTY returns the descriptors of a new terminal. The master does not block.
func openPTY() (master, slave int, err error) {
	if master, err = unix.Open("/dev/ptmx", terminalFlags|unix.O_NONBLOCK, 0); err != nil {
		return 0, 0, err
	}
	if err = unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err == nil {
		slave, err = openSlave(master, terminalFlags)
	}
	if err != nil {
		unix.Close(master)
	}
	return master, slave, err
}

// openSlave goes by name, as kernels before 4.13 and some sandboxes lack TIOCGPTPEER.
func openSlave(master, flags int) (int, error) {
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	if err != nil {
		return 0, err
	}
	return unix.Open("/dev/pts/"+strconv.Itoa(int(number)), flags, 0)
}

// resetTerminal makes a terminal as new, and fails if any process still has it
// open. It replaces c.theirs, which may be -1 after a failure.
func (c *channel) resetTerminal() (reset bool) {
	unix.Close(c.theirs)
	c.theirs = -1
	if _, err := unix.Read(c.ours, make([]byte, 1)); !errors.Is(err, unix.EIO) { // it is empty, and nobody has the slave
		return false
	}
	slave, err := openSlave(c.ours, terminalFlags)
	if err != nil {
		return false
	}
	c.theirs = slave
	return errors.Join(
		unix.IoctlSetInt(slave, unix.TCFLSH, unix.TCIFLUSH), // unread answers, also those still on their way, which TCSETSF would miss
		unix.IoctlSetTermios(slave, setModes, c.modes),
		unix.IoctlSetInt(slave, unix.TCXONC, unix.TCOON),
		resize(slave, screen.Rows, screen.Columns),
	) == nil
}

// hasBlockedReader reports whether a process is inside read(2) on the terminal.
// Such a reader holds a lock, for which a read that must not wait fails, even one of no bytes.
func hasBlockedReader(master int) bool {
	slave, err := openSlave(master, terminalFlags|unix.O_NONBLOCK)
	if err != nil {
		return false
	}
	defer unix.Close(slave)
	_, err = unix.Read(slave, nil)
	return errors.Is(err, unix.EAGAIN)
}

// newPipe is [os.Pipe] for descriptors that block.
func newPipe() (reader, writer int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], err
}

// pathOf returns the present name of an open file, or nothing.
func pathOf(file *os.File) string {
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	return path
}
