package session

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Members of a set of signals.
const interruptBit, hangUpBit = 1 << (syscall.SIGINT - 1), 1 << (syscall.SIGHUP - 1)

// A process is one that was alive when it was looked at.
type process struct {
	id, parent, group, session      int
	ignoresInterrupt, ignoresHangUp bool
}

// A family is the sessions of a program: its own, and any that its descendants
// have made. No new process can get the ID of a session that has members, so a
// family stays true for as long as it is looked at often.
type family struct{ sessions []int }

func newFamily(leader int) *family { return &family{sessions: []int{leader}} }

// members lists the family's processes, those of the program's own session first.
func (f *family) members() (members []process) {
	// Asking for each process's session costs far less than describing it.
	if !slices.ContainsFunc(processIDs(), func(id int) bool { session, _ := unix.Getsid(id); return slices.Contains(f.sessions, session) }) {
		f.sessions = nil
		return nil
	}
	all := processes()
	var inhabited []int
	for i := 0; i < len(f.sessions); i++ {
		ids := map[int]bool{}
		for _, p := range all {
			if p.session == f.sessions[i] {
				members, ids[p.id] = append(members, p), true
			}
		}
		for _, p := range all {
			if ids[p.parent] && !slices.Contains(f.sessions, p.session) {
				f.sessions = append(f.sessions, p.session)
			}
		}
		if len(ids) > 0 {
			inhabited = append(inhabited, f.sessions[i])
		}
	}
	f.sessions = inhabited
	return members
}

// groups lists the process groups of members, in order of appearance.
func groups(members []process) (groups []int) {
	for _, p := range members {
		if !slices.Contains(groups, p.group) {
			groups = append(groups, p.group)
		}
	}
	return groups
}
