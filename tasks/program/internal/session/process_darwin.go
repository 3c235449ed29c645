package session

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB of <sys/proc.h>.
const zombie = 5

func processIDs() (ids []int) {
	for _, p := range processes() {
		ids = append(ids, p.id)
	}
	return ids
}

func processes() (all []process) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range table {
		if p, alive := fromEntry(&table[i]); alive {
			all = append(all, p)
		}
	}
	return all
}

func describe(id int) (p process, alive bool) {
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return p, false
	}
	return fromEntry(entry)
}

func fromEntry(entry *unix.KinfoProc) (p process, alive bool) {
	id := int(entry.Proc.P_pid)
	session, _ := unix.Getsid(id)
	return process{
		id: id, parent: int(entry.Eproc.Ppid), group: int(entry.Eproc.Pgid), session: session,
		ignoresInterrupt: entry.Proc.P_sigignore&interruptBit != 0, ignoresHangUp: entry.Proc.P_sigignore&hangUpBit != 0,
	}, id > 0 && session > 0 && entry.Proc.P_stat != zombie
}

func isZombie(id int) bool {
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	return err == nil && entry.Proc.P_stat == zombie
}

// startTime is when a process began, as a word that tells it from every other with the same ID.
// It is empty if there is no such process.
func startTime(id int) string {
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%06d", entry.Proc.P_starttime.Sec, entry.Proc.P_starttime.Usec)
}

// environment holds a process's variables, each ended by a zero byte.
// The kernel hides those of the system's own programs.
func environment(id int) []byte {
	argumentsAndVariables, _ := unix.SysctlRaw("kern.procargs2", id)
	return argumentsAndVariables
}
