package session

// exitsAtOnce never waits on macOS, where a process has no descriptor to poll.
func exitsAtOnce(int, []int) bool { return false }
