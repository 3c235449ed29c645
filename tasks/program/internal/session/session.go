// Package session runs a program in a session of its own, and pauses or ends
// it together with everything that it starts.
//
// The session has no controlling terminal unless someone can type there, since
// a password prompt would wait for ever.
package session

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// linger is how long a program's helpers, such as a tee, may outlast it.
	linger = 250 * time.Millisecond
	// parentLinkFD is above the descriptors that shell scripts use by number.
	parentLinkFD = 19
	// closed stands for a descriptor that the program does not get.
	closed = ^uintptr(0)
)

// A Program is what to start.
type Program struct {
	Path      string
	Args, Env []string
	Dir       string
	// Stdin, Stdout and Stderr are descriptors.
	Stdin, Stdout, Stderr int
	// Record is the path of a note by which [Survivor] finds the session if this
	// process is killed. It may be empty.
	Record string
	// Held says that the program is a shell running [HolderScript], and makes
	// Stderr the session's controlling terminal.
	Held bool
}

// An Exit is how a program ended.
type Exit struct {
	Status syscall.WaitStatus
	// Usage covers the program and the descendants that were waited for.
	Usage syscall.Rusage
}

// A Session is a program and its descendants.
type Session struct {
	leader     int
	parentLink parentLink
	record     string
	recorded   bool
	holder     *os.File // the line to the leader, if that only holds the terminal

	exited chan struct{} // nil for a survivor, which is not this process's child
	exit   Exit          // once exited is closed

	mu     sync.Mutex
	ending bool // from then on it is not frozen
}

// restoreInterrupt keeps programs from inheriting an ignored SIGINT, which a
// script's background commands have. This process goes on disregarding it.
var restoreInterrupt = sync.OnceFunc(func() {
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
})

// Start starts a program. The caller must call Reap, and in the end Close.
func Start(p Program) (*Session, error) {
	restoreInterrupt()
	link, err := newParentLink(p.Record)
	if err != nil {
		return nil, err
	}
	files := slices.Repeat([]uintptr{closed}, parentLinkFD+1)
	files[0], files[1], files[2], files[parentLinkFD] = uintptr(p.Stdin), uintptr(p.Stdout), uintptr(p.Stderr), uintptr(link.theirs)
	s := &Session{parentLink: link, record: p.Record, exited: make(chan struct{})}
	if p.Held {
		var theirs int
		if s.holder, theirs, err = openHolderLine(); err != nil {
			link.release()
			return nil, err
		}
		defer syscall.Close(theirs)
		files[holderFD] = uintptr(theirs)
	}
	s.leader, err = syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{
		Dir: p.Dir, Env: p.Env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: p.Held, Ctty: syscall.Stderr},
	})
	if err != nil {
		link.release()
		s.holder.Close()
		return nil, err
	}
	if !link.tie(s.leader) {
		s.WriteRecord()
	}
	return s, nil
}

// Reap has the program waited for, so that Exited is closed when it exits. It
// blocks for a few milliseconds at most, in case that is at once, which spares
// a tiny program the cost of goroutines. outputs are the descriptors, not being
// read yet, at which the program's output arrives.
func (s *Session) Reap(outputs ...int) (exited bool) {
	reap := func() {
		defer close(s.exited)
		if s.holder == nil {
			s.exit = wait(s.leader)
		} else {
			s.exit.Status = readStatus(s.holder)
		}
	}
	if exited = s.holder == nil && exitsAtOnce(s.leader, outputs); exited {
		reap()
	} else {
		go reap()
	}
	return exited
}

func wait(id int) (exit Exit) {
	for {
		_, err := syscall.Wait4(id, &exit.Status, 0, &exit.Usage)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil { // something else in this process took its status, which must not pass for success
			exit.Status = exitedWith(255)
		}
		return exit
	}
}

func exitedWith(code int) syscall.WaitStatus { return syscall.WaitStatus(code << 8) }

// ID is the session's, and the ID of its first process.
func (s *Session) ID() int { return s.leader }

// Exited is closed when the program itself has exited.
func (s *Session) Exited() <-chan struct{} { return s.exited }

// HasExited reports whether the program has exited, even a moment ago. If so, Exited is closed.
func (s *Session) HasExited() bool {
	if s.hasReported() {
		return true
	}
	if isZombie(s.leader) || syscall.Kill(s.leader, 0) == syscall.ESRCH {
		<-s.exited
	}
	return s.hasReported()
}

func (s *Session) hasReported() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// Exit may be called once Exited is closed. Its Usage is whole only after Close.
func (s *Session) Exit() Exit { return s.exit }

// Freeze stops every process, parents first so that no shell sees a child stop.
func (s *Session) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ending {
		return
	}
	signalGroups([]int{s.leader}, syscall.SIGSTOP)
	stopped := []int{s.leader}
	for tree := newProcessTree(s.leader); ; { // until none has slipped into a new group meanwhile
		running := slices.DeleteFunc(groups(tree.members()), func(g int) bool { return slices.Contains(stopped, g) })
		if len(running) == 0 {
			return
		}
		signalGroups(running, syscall.SIGSTOP)
		stopped = append(stopped, running...)
	}
}

// Thaw undoes Freeze.
func (s *Session) Thaw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ending {
		thaw(groups(newProcessTree(s.leader).members()))
	}
}

// Occupied reports whether the program, or anything in its process group, is still there.
func (s *Session) Occupied() bool { return !s.hasReported() || s.groupRemains() }

// Linger gives what an exited program left in its process group a moment to
// finish, and reports whether any of it remains.
func (s *Session) Linger() (remains bool) {
	deadline := time.Now().Add(linger)
	for pause := time.Millisecond; s.groupRemains(); pause = min(2*pause, pollPeriod) {
		if time.Now().After(deadline) {
			return true
		}
		time.Sleep(pause)
	}
	return false
}

// HasDependants reports whether HangUp would end anything. It does not end what was started under nohup.
func (s *Session) HasDependants() bool {
	return slices.ContainsFunc(processIDs(), func(id int) bool {
		if session, _ := unix.Getsid(id); session != s.leader || id == s.leader {
			return false
		}
		p, alive := describe(id)
		return alive && !p.ignoresHangUp
	})
}

// HangUp sends SIGHUP to what is left of the session, as a closing terminal would.
func (s *Session) HangUp() {
	s.beginEnding()
	left := groups(slices.DeleteFunc(newProcessTree(s.leader).members(), func(p process) bool { return p.session != s.leader }))
	signalGroups(left, syscall.SIGHUP)
	thaw(left) // a pause may have come as the program exited
}

// groupRemains reports whether anything but a holder is in the program's process group.
func (s *Session) groupRemains() bool {
	if s.holder == nil {
		return syscall.Kill(-s.leader, 0) == nil
	}
	return slices.ContainsFunc(processIDs(), func(id int) bool {
		group, _ := syscall.Getpgid(id)
		return group == s.leader && id != s.leader
	})
}

func (s *Session) beginEnding() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ending = true
}

// Close lets go of a session that has been ended or hung up on.
func (s *Session) Close() {
	s.parentLink.release()
	if s.holder != nil {
		_ = syscall.Kill(s.leader, syscall.SIGKILL) // it has not been waited for, so the ID is still its own
		s.holder.Close()
		<-s.exited
		s.exit.Usage = wait(s.leader).Usage
	}
	if s.recorded && syscall.Kill(-s.leader, 0) != nil {
		_ = os.Remove(s.record) // a stale one is harmless
	}
}

func thaw(groups []int) {
	childrenFirst := slices.Clone(groups)
	slices.Reverse(childrenFirst)
	signalGroups(childrenFirst, syscall.SIGCONT)
}

// signalGroups signals whole groups, since that cannot miss a process in mid-fork.
func signalGroups(groups []int, with syscall.Signal) {
	for _, group := range groups {
		_ = syscall.Kill(-group, with) // it may have ended, or be another user's
	}
}
