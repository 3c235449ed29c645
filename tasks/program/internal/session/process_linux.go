package session

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Fields of /proc/ID/stat, counted from the one after the name; see proc_pid_stat(5).
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statSession = 3
	statThreads = 17
	statStart   = 19
	statIgnored = 30
)

func processIDs() (ids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if name[0] <= '9' {
			id, _ := strconv.Atoi(name)
			ids = append(ids, id)
		}
	}
	return ids
}

// stat returns nil if the process is gone.
func stat(id int) []string {
	fd, err := unix.Open("/proc/"+strconv.Itoa(id)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var buffer [2048]byte
	n, _ := unix.Read(fd, buffer[:])
	text := buffer[:max(n, 0)]
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= statIgnored {
		return nil
	}
	return fields
}

// hasEnded allows that a process whose first thread has ended looks like a zombie too.
func hasEnded(fields []string) bool {
	return fields[statState] == "X" || fields[statState] == "Z" && fields[statThreads] == "1"
}

func isZombie(id int) bool {
	fields := stat(id)
	return fields != nil && hasEnded(fields)
}

func describe(id int) (p process, alive bool) {
	fields := stat(id)
	if fields == nil || hasEnded(fields) {
		return p, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field])
		return n
	}
	return process{
		id: id, parent: number(statParent), group: number(statGroup), session: number(statSession),
		ignoresInterrupt: number(statIgnored)&interruptBit != 0, ignoresHangUp: number(statIgnored)&hangUpBit != 0,
	}, number(statSession) > 0
}

func processes() (all []process) {
	for _, id := range processIDs() {
		if session, _ := unix.Getsid(id); session <= 0 { // the kernel's own threads are many
			continue
		}
		if p, alive := describe(id); alive {
			all = append(all, p)
		}
	}
	return all
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

// startTime is when a process began, as a word that tells it from every other with the same ID.
// It is empty if there is no such process.
func startTime(id int) string {
	fields := stat(id)
	if fields == nil {
		return ""
	}
	return fields[statStart] + "@" + bootID()
}

// environment holds a process's variables, each ended by a zero byte.
func environment(id int) []byte {
	variables, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/environ")
	return variables
}
