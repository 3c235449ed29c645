package session

import (
	"errors"

	"golang.org/x/sys/unix"
)

const lockSuffix = ".lock"

// macOS cannot tie a process group's life to this process, so a program outlives
// a killed quern until [Survivor] finds it. Its parentLink is a locked file beside
// the record. The lock lasts while any process that inherited the file does.
type parentLink struct {
	theirs int // -1 without a record
	path   string
}

func newParentLink(record string) (parentLink, error) {
	l := parentLink{theirs: -1, path: record + lockSuffix}
	if record == "" {
		return l, nil
	}
	// Without the file the program still runs, and has other ways to be found.
	if fd, err := unix.Open(l.path, unix.O_RDONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600); err == nil {
		l.theirs = fd
		_ = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB)
	}
	return l, nil
}

func (parentLink) tie(int) bool { return false }

func (l parentLink) release() {
	if l.theirs >= 0 {
		unix.Close(l.theirs)
		_ = unix.Unlink(l.path)
	}
}

// parentLinkHeld reports whether a process still has the parentLink of the program noted at record.
func parentLinkHeld(record string) bool {
	fd, err := unix.Open(record+lockSuffix, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}
