package session

import (
	"fmt"
	"os"
	"syscall"
)

// holderFD is the holder's end of its line to this process. Plain shells can name none above 9.
const holderFD = 9

// HolderScript runs "$0" "$@" for a session with a controlling terminal.
//
// When the first process of such a session ends, the kernel hangs up on the
// others, even in the middle of their cleaning up. So a shell comes first: it
// reports the program's status, and stays until the session is closed.
const HolderScript = `trap : INT QUIT TERM; exec 8>&2 2>/dev/null; (exec "$0" "$@" 2>&8 8>&- 9>&-); ` +
	`set -- $?; trap '' HUP INT QUIT TERM; echo $1 >&9; read -r _ <&9`

func openHolderLine() (ours *os.File, theirs int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, 0, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	_ = syscall.SetNonblock(ends[0], true) // so that closing it ends a read; it cannot fail on a socket
	return os.NewFile(uintptr(ends[0]), "holder"), ends[1], nil
}

// readStatus waits for the holder to report. If it ends first, it was killed along with the program.
func readStatus(holder *os.File) syscall.WaitStatus {
	var code int
	if _, err := fmt.Fscanln(holder, &code); err != nil {
		return syscall.WaitStatus(syscall.SIGKILL)
	}
	return exitedWith(code)
}
