package store

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func machineIdentity() string { return Host() }

// startTimeOf tells a process from any other that has had its ID, also before a
// restart. It is empty for one that has ended.
func startTimeOf(pid int) string {
	const zombie = 5 // SZOMB
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return ""
	}
	return fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec)
}
