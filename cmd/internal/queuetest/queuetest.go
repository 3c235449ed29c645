// Package queuetest finds and ends the queues that tests and benchmarks have started.
package queuetest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// timeout is meant never to run out, on however busy a machine.
const timeout = time.Minute

// PIDs returns the queues that answer in a QUERN_RUNTIME_DIR. Asking counts as a visit, which keeps an idle one a moment longer.
func PIDs(runtimeDir string) (pids []int) {
	sockets, _ := filepath.Glob(filepath.Join(runtimeDir, "queue-*"))
	for _, path := range sockets {
		conn, err := net.Dial("unix", path)
		if err != nil {
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(timeout))
		var greeting string
		var version, pid int
		if _, err := fmt.Fscanln(conn, &greeting, &version, &pid); err == nil {
			pids = append(pids, pid)
		}
		conn.Close()
	}
	return pids
}

// HasEnded reports whether a process is gone, or only waits for its parent.
func HasEnded(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	threads, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
	return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z ")) && len(threads) <= 1
}

// Stop ends those queues, with their programs, and waits for them.
func Stop(runtimeDir string) error {
	for _, pid := range PIDs(runtimeDir) {
		// The second signal kills programs that are slow to stop.
		for deadline := time.Now().Add(timeout); !HasEnded(pid); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				return fmt.Errorf("the queue, process %d, did not end", pid)
			}
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
	}
	return nil
}
