package session

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A parentLink has the kernel kill a process group when this process dies. It is
// a pipe that only this process could write to. The program inherits the other
// end, which is set to signal its group when the writer goes; see fcntl(2).
type parentLink struct{ theirs, ours int }

func newParentLink(string) (parentLink, error) {
	var ends [2]int
	err := unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return parentLink{theirs: ends[0], ours: ends[1]}, os.NewSyscallError("pipe", err)
}

// tie reports whether the group will die with this process. In a sandbox it may not.
func (l parentLink) tie(group int) bool {
	return errors.Join(l.set(unix.F_SETOWN, -group), l.set(unix.F_SETSIG, int(unix.SIGKILL)), l.set(unix.F_SETFL, unix.O_ASYNC)) == nil
}

func (l parentLink) set(command, value int) error {
	_, err := unix.FcntlInt(uintptr(l.theirs), command, value)
	return err
}

func (l parentLink) release() {
	_ = l.set(unix.F_SETFL, 0)
	unix.Close(l.theirs)
	unix.Close(l.ours)
}

// parentLinkHeld is false, since a pipe cannot be found again.
func parentLinkHeld(string) bool { return false }
