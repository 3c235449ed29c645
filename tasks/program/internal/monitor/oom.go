package monitor

import "time"

// killWindow is how long after a kill by the kernel a program's end is blamed on it.
const killWindow = 5 * time.Second

// oomKills follows the kernel's count of the processes that it has killed for lack of memory.
type oomKills struct {
	count             uint64
	countedAt, roseAt time.Time
}

// note takes the kernel's count, and reports whether it rose recently. The time
// of a rise is known only if the count before it is recent too.
func (k *oomKills) note(count uint64, now time.Time) (recent bool) {
	if count > k.count && now.Sub(k.countedAt) <= 2*maxPeriod {
		k.roseAt = now
	}
	k.count, k.countedAt = count, now
	return now.Sub(k.roseAt) <= killWindow
}

// RecentOutOfMemory reports whether the kernel has just killed a process for
// lack of memory, on the machine or in a control group, while a program was watched.
func RecentOutOfMemory() bool {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return shared.kills.note(countOutOfMemory(), time.Now())
}
