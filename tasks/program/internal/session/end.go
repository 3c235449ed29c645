package session

import (
	"fmt"
	"slices"
	"syscall"
	"time"
)

const (
	// termDelay is the time from SIGINT to SIGTERM.
	termDelay = 300 * time.Millisecond
	// killTimeout is how long a killed process may take to go.
	killTimeout = 10 * time.Second
	pollPeriod  = 50 * time.Millisecond
)

// End ends every process, and returns when they are gone.
//
// All get SIGINT, as from Ctrl-C. Shortly afterwards those that are set to
// ignore it, like a shell's background commands, get SIGTERM; one that handles
// it is left to clean up. All get SIGKILL after grace, or once hurry is closed.
// The error names a process that outlived even that.
func (s *Session) End(grace time.Duration, hurry <-chan struct{}) error {
	s.beginEnding()
	tree := newProcessTree(s.leader)
	all := groups(s.remaining(tree))
	signalGroups(all, syscall.SIGINT)
	thaw(all)

	began := time.Now()
	killAt := began.Add(grace)
	terminated := map[int]bool{}
	for pause := time.Duration(0); ; pause = min(2*pause+time.Millisecond, pollPeriod) {
		select {
		case <-time.After(pause):
		case <-hurry:
			killAt, hurry, pause = time.Now(), nil, 0
		}
		left := s.remaining(tree)
		switch overdue := time.Since(killAt); {
		case len(left) == 0:
			return nil
		case overdue > killTimeout:
			return fmt.Errorf("its process %d cannot be ended", left[0].id)
		case overdue >= 0:
			signalGroups(groups(left), syscall.SIGKILL)
		case time.Since(began) >= min(termDelay, grace/2):
			for _, p := range left {
				if p.ignoresInterrupt && !terminated[p.id] {
					terminated[p.id] = true
					_ = syscall.Kill(p.id, syscall.SIGTERM) // the next look tells whether it worked
				}
			}
		}
	}
}

// Kill kills every process of the session with that ID, which need not be this process's child.
func Kill(id int) {
	tree := newProcessTree(id)
	for deadline := time.Now().Add(killTimeout); time.Now().Before(deadline); time.Sleep(pollPeriod) {
		left := tree.members()
		if len(left) == 0 {
			return
		}
		signalGroups(groups(left), syscall.SIGKILL)
	}
}

// remaining is the tree's members. The leader counts until it has been
// waited for, even where the process table hides it.
func (s *Session) remaining(t *processTree) []process {
	members := t.members()
	if s.holder != nil {
		members = slices.DeleteFunc(members, func(p process) bool { return p.id == s.leader })
	}
	select {
	case <-s.exited:
	default:
		if len(members) == 0 && s.exited != nil {
			return []process{{id: s.leader, group: s.leader}}
		}
	}
	return members
}
