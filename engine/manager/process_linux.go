package manager

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// executablePath is a path to the running program, even if its file has been replaced or deleted.
func executablePath() string {
	const self = "/proc/self/exe"
	// A process is listed under the name that it was started by.
	path, _ := os.Executable()
	named, err := os.Stat(path)
	if running, runningErr := os.Stat(self); runningErr != nil || err == nil && os.SameFile(named, running) {
		return path
	}
	return self
}

// cpusAndMounts describes the CPUs that the process may use, and its view of the file system.
func cpusAndMounts() string {
	var cpus unix.CPUSet
	_ = unix.SchedGetaffinity(0, &cpus) // on a machine too large for the set, the count of cores serves alone
	mounts, _ := os.Readlink("/proc/self/ns/mnt")
	return fmt.Sprint(cpus, mounts)
}
