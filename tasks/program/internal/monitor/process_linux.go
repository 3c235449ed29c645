package monitor

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

const (
	countsChildren = true
	// clockTick is the unit of times in /proc on every architecture that Go has; see USER_HZ in time(7).
	clockTick = 10 * time.Millisecond
)

var procFS = sync.OnceValues(procfs.NewDefaultFS)

func proc(id int) (procfs.Proc, error) {
	fs, err := procFS()
	if err != nil {
		return procfs.Proc{}, err
	}
	return fs.Proc(id)
}

func processIDs() []int {
	all, _ := procfs.AllProcs()
	ids := make([]int, len(all))
	for i, p := range all {
		ids[i] = p.PID
	}
	return ids
}

func stat(id int) (procfs.ProcStat, error) {
	p, err := proc(id)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return p.Stat()
}

// parentOf is zero for a process that has gone.
func parentOf(id int) int {
	s, _ := stat(id)
	return s.PPID
}

func measure(id int) (p process, ok bool) {
	s, err := stat(id)
	ticks := int(s.UTime+s.STime) + s.CUTime + s.CSTime
	return process{id: id, name: s.Comm, cpuTime: time.Duration(ticks) * clockTick, memory: uint64(s.ResidentMemory())}, err == nil
}

// proportionalMemory divides each page among the processes that have it.
func proportionalMemory(members []process) (sum uint64) {
	for _, member := range members {
		memory := member.memory
		if p, err := proc(member.id); err == nil {
			if pages, err := p.ProcSMapsRollup(); err == nil {
				memory = pages.Pss
			}
		}
		sum += memory
	}
	return sum
}

// countOutOfMemory is how many processes the kernel has killed for lack of memory.
func countOutOfMemory() uint64 {
	counters, _ := os.ReadFile("/proc/vmstat")
	_, text, _ := strings.Cut(string(counters), "\noom_kill ")
	digits, _, _ := strings.Cut(text, "\n")
	kills, _ := strconv.ParseUint(digits, 10, 64)
	return kills
}
