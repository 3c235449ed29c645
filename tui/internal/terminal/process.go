package terminal

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// CanDraw reports whether f is a terminal that can be drawn on.
func CanDraw(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// InBackground reports whether a shell has given the terminal f to another job.
func InBackground(f *os.File) bool {
	group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// HasJobControl reports whether a shell could continue this process. None can
// when it is in the group that leads its session, as under `ssh -t host quern`.
func HasJobControl() bool {
	leader, err := unix.Getsid(0)
	return err == nil && leader != unix.Getpgrp()
}

// StopProcess returns once the process is continued. It takes SIGSTOP, since
// Go cannot give SIGTSTP its default action back.
func StopProcess() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}
