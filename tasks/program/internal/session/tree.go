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

// A processTree is the sessions of a program: its own, and any that its descendants
// have made. No new process can get the ID of a session that has members, so the
// tree stays true for as long as it is looked at often.
type processTree struct{ sessions []int }

func newProcessTree(leader int) *processTree { return &processTree{sessions: []int{leader}} }

// members lists the tree's processes, those of the program's own session first.
func (t *processTree) members() (members []process) {
	// Asking for each process's session costs far less than describing it.
	if !slices.ContainsFunc(processIDs(), func(id int) bool { session, _ := unix.Getsid(id); return slices.Contains(t.sessions, session) }) {
		t.sessions = nil
		return nil
	}
	all := processes()
	var withMembers []int
	for i := 0; i < len(t.sessions); i++ {
		ids := map[int]bool{}
		for _, p := range all {
			if p.session == t.sessions[i] {
				members, ids[p.id] = append(members, p), true
			}
		}
		for _, p := range all {
			if ids[p.parent] && !slices.Contains(t.sessions, p.session) {
				t.sessions = append(t.sessions, p.session)
			}
		}
		if len(ids) > 0 {
			withMembers = append(withMembers, t.sessions[i])
		}
	}
	t.sessions = withMembers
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
