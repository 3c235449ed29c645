package program

import (
	"os"
	"syscall"
	"unsafe"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Requests to ioctl(2). The last is FIONREAD of <sys/filio.h>.
const getModes, setModes, countUnread = unix.TIOCGETA, unix.TIOCSETA, 0x4004667f

// maxRSSUnit is the unit of ru_maxrss in bytes; see getrusage(2).
const maxRSSUnit = 1

// openPTY returns the descriptors of a new terminal. The master does not block.
func openPTY() (master, slave int, err error) {
	masterFile, slaveFile, err := pty.Open()
	if err != nil {
		return 0, 0, err
	}
	defer slaveFile.Close()
	defer masterFile.Close()
	if master, err = unix.FcntlInt(masterFile.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return 0, 0, err
	}
	if err = unix.SetNonblock(master, true); err == nil {
		slave, err = unix.Open(slaveFile.Name(), terminalFlags, 0)
	}
	if err != nil {
		unix.Close(master)
	}
	return master, slave, err
}

// resetTerminal fails, so no terminal is used twice on macOS.
func (*channel) resetTerminal() (reset bool) { return false }

// hasBlockedReader is false, since macOS does not tell.
func hasBlockedReader(int) bool { return false }

// newPipe is [os.Pipe] for descriptors that block.
func newPipe() (reader, writer int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return 0, 0, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return ends[0], ends[1], nil
}

// pathOf returns the present name of an open file, or nothing.
func pathOf(file *os.File) string {
	var path [unix.PathMax]byte
	if _, _, failure := unix.Syscall(unix.SYS_FCNTL, file.Fd(), unix.F_GETPATH, uintptr(unsafe.Pointer(&path))); failure != 0 {
		return ""
	}
	return unix.ByteSliceToString(path[:])
}
