package monitor

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The time between scans grows with the machine's processes, and with the watches, whose samples cost too.
	scanPerProcess, scanPerWatch = time.Millisecond, 100 * time.Millisecond
	// killWindow is how long after a kill by the kernel a program's end is put down to it.
	killWindow = 5 * time.Second
	// maxGenerations bounds a chain of sessions, each begun from inside the one before.
	maxGenerations = 8
)

// shared is the one table that all watches use.
var shared table

// A table is the machine's processes by session, as of the last scan.
type table struct {
	mu        sync.Mutex
	scannedAt time.Time
	size      int
	sessions  map[int][]int
	origins   map[int]int // for each session, the one that it was begun from
	watched   map[int]int // for each watched session, how many members it has

	kills            uint64 // by the kernel for lack of memory, when last counted
	countedAt, oomAt time.Time
}

// members lists the processes of a session, and of those begun from inside it.
func (t *table) members(session int) []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	between := max(time.Duration(t.size)*scanPerProcess, time.Duration(len(t.watched))*scanPerWatch)
	if time.Since(t.scannedAt) >= min(between, maxPeriod) {
		t.scan()
	}
	ids := slices.Clone(t.sessions[session])
	if !slices.Contains(ids, session) { // it may have begun since the scan
		ids = slices.Insert(ids, 0, session)
	}
	if t.watched == nil {
		t.watched = map[int]int{}
	}
	t.watched[session] = len(ids)
	return ids
}

func (t *table) forget(session int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.watched, session)
}

func (t *table) watches() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.watched)
}

// period is the time between samples, in whole multiples of minPeriod.
func (t *table) period() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := 0
	for _, n := range t.watched {
		members += n
	}
	return min(max(time.Duration(members)*periodPerItem, minPeriod), maxPeriod).Truncate(minPeriod)
}

// scan costs one system call for each process, and reads only the first process of a new session.
func (t *table) scan() {
	ids := processIDs()
	own := map[int][]int{}
	for _, id := range ids {
		if session, _ := unix.Getsid(id); session > 0 {
			own[session] = append(own[session], id)
		}
	}
	origins := make(map[int]int, len(own))
	for session := range own {
		origin, known := t.origins[session]
		if !known {
			if parent := parentOf(session); parent > 1 {
				origin, _ = unix.Getsid(parent)
			}
		}
		origins[session] = origin
	}

	t.sessions = make(map[int][]int, len(own))
	for session, members := range own {
		for range maxGenerations {
			t.sessions[session] = append(t.sessions[session], members...)
			if session = origins[session]; session <= 0 {
				break
			}
		}
	}
	t.origins, t.size, t.scannedAt = origins, len(ids), time.Now()
	if time.Since(t.countedAt) >= time.Second {
		t.noteKills(countOutOfMemory(), t.scannedAt)
	}
}

// noteKills takes the kernel's count. A rise says when a kill was only if the count before is recent.
func (t *table) noteKills(kills uint64, now time.Time) (recent bool) {
	if kills > t.kills && now.Sub(t.countedAt) <= 2*maxPeriod {
		t.oomAt = now
	}
	t.kills, t.countedAt = kills, now
	return now.Sub(t.oomAt) <= killWindow
}

// RecentOutOfMemory reports whether the kernel has just killed a process for
// lack of memory, on the machine or in a control group, while a program was watched.
func RecentOutOfMemory() bool {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return shared.noteKills(countOutOfMemory(), time.Now())
}
