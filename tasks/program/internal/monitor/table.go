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
	// maxGenerations bounds a chain of sessions, each begun from inside the one before.
	maxGenerations = 8
)

// shared is the one table that all watches use.
var shared processTable

// A processTable is the machine's processes by session, as of the last scan.
type processTable struct {
	mu        sync.Mutex
	scannedAt time.Time
	size      int
	sessions  map[int][]int
	origins   map[int]int // for each session, the one that it was begun from
	watched   map[int]int // for each watched session, how many members it has
	kills     oomKills
}

// members lists the processes of a session, and of those begun from inside it.
func (t *processTable) members(session int) []int {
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

func (t *processTable) forget(session int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.watched, session)
}

func (t *processTable) watches() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.watched)
}

// period is the time between samples, in whole multiples of minPeriod.
func (t *processTable) period() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := 0
	for _, n := range t.watched {
		members += n
	}
	return min(max(time.Duration(members)*periodPerItem, minPeriod), maxPeriod).Truncate(minPeriod)
}

// scan costs one system call for each process, and reads only the first process of a new session.
func (t *processTable) scan() {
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
	if time.Since(t.kills.countedAt) >= time.Second {
		t.kills.note(countOutOfMemory(), t.scannedAt)
	}
}
