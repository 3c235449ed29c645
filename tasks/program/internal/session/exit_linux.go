package session

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// instant is how long exitsAtOnce waits, and afterOutput how long once there
	// is output, since a program that has filled its pipe cannot go on meanwhile.
	instant, afterOutput = 5 * time.Millisecond, 400 * time.Microsecond
)

// exitsAtOnce blocks for an instant at most, and reports whether a child has
// exited by then. It leaves the child to be waited for, and its outputs unread.
func exitsAtOnce(id int, outputs []int) bool {
	process, err := unix.PidfdOpen(id, 0)
	if err != nil { // before Linux 5.3
		return false
	}
	defer unix.Close(process)
	watched := []unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}
	for _, fd := range outputs {
		watched = append(watched, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	if pollFor(watched, instant) && watched[0].Revents == 0 {
		pollFor(watched[:1], afterOutput)
	}
	return watched[0].Revents != 0
}

// pollFor reports whether any descriptor became ready in time.
func pollFor(watched []unix.PollFd, timeout time.Duration) bool {
	left := unix.NsecToTimespec(int64(timeout)) // the kernel counts it down
	for {
		if n, err := unix.Ppoll(watched, &left, nil); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
