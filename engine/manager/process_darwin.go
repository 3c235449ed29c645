package manager

import "os"

// executablePath is the path of the running program.
func executablePath() string {
	path, _ := os.Executable() // starting it says what is wrong
	return path
}

// cpusAndMounts is empty, as macOS confines a process to no CPUs or mounts.
func cpusAndMounts() string { return "" }
