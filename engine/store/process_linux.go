package store

import (
	"bytes"
	"os"
	"strconv"
)

func machineIdentity() string {
	id, _ := os.ReadFile("/etc/machine-id") // containers have none, and names of their own
	return Host() + "\x00" + string(id)
}

// startTimeOf tells a process from any other that has had its ID, also before a
// restart. It is empty for one that has ended.
func startTimeOf(pid int) string {
	const state, startTime = 0, 19 // fields after the name; see proc_pid_stat(5)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startTime || string(fields[state]) == "Z" {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(boot)) + "+" + string(fields[startTime])
}
