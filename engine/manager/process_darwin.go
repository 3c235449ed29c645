package manager

import "os"

// ownProgram is the path of the running program.
func ownProgram() string {
	path, _ := os.Executable() // starting it says what is wrong
	return path
}

// confinement is empty, as macOS confines a process to no CPUs or mounts.
func confinement() string { return "" }
