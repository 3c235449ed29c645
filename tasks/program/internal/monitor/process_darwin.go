package monitor

import (
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

const countsChildren = false

func processIDs() (ids []int) {
	all, _ := ps.Pids()
	for _, id := range all {
		ids = append(ids, int(id))
	}
	return ids
}

// parentOf is zero for a process that has gone.
func parentOf(id int) int {
	parent, _ := (&ps.Process{Pid: int32(id)}).Ppid()
	return int(parent)
}

func measure(id int) (p process, ok bool) {
	handle := &ps.Process{Pid: int32(id)}
	times, err := handle.Times()
	if err != nil {
		return p, false
	}
	memory, err := handle.MemoryInfo()
	if err != nil {
		return p, false
	}
	return process{id: id, cpuTime: time.Duration((times.User + times.System) * float64(time.Second)), memory: memory.RSS}, true
}

// macOS tells neither which pages are shared, nor why it killed a process.
func proportionalMemory([]process) uint64 { return 0 }
func countOutOfMemory() uint64            { return 0 }

// openFiles sees nothing, since only Linux has /proc.
type openFiles struct{}

func newOpenFiles(string, []string) *openFiles { return nil }

func (*openFiles) snapshot(_ []process, at time.Duration) Snapshot { return Snapshot{At: at} }
