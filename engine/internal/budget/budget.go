// Package budget decides which waiting requests for cores, memory and named slots
// fit beside those that are granted. Nothing in it is safe for concurrent use.
package budget

import (
	"slices"

	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/resource"
)

// Cores is a number of cores, in millionths.
type Cores int64

// OneCore is a whole core.
const OneCore Cores = 1e6

// Whole rounds up.
func (c Cores) Whole() int { return int((c + OneCore - 1) / OneCore) }

// A Group is jobs that share cores of their own. The zero Group is that of all other jobs.
type Group struct {
	Cores int
	Quota *pool.Quota // holds their goroutines to those cores
}

// An Allotment is what has been set aside.
type Allotment struct {
	Cores  Cores
	Memory uint64
	Slots  []resource.Slot
	Parts  int // of a job, that open files of their own
}

// Add sets more aside.
func (a *Allotment) Add(more Allotment) {
	a.Cores, a.Memory, a.Slots = a.Cores+more.Cores, a.Memory+more.Memory, append(slices.Clip(a.Slots), more.Slots...)
	a.Parts += more.Parts
}

// Subtract undoes Add.
func (a *Allotment) Subtract(less Allotment) {
	a.Cores, a.Memory, a.Parts = a.Cores-less.Cores, a.Memory-less.Memory, a.Parts-less.Parts
	a.Slots = slices.DeleteFunc(slices.Clone(a.Slots), func(slot resource.Slot) bool { return slices.Contains(less.Slots, slot) })
}

// Usage is what the started jobs have set aside between them.
type Usage struct {
	cores       Cores
	memory      uint64
	jobs, parts int
	byGroup     map[Group]Cores // has each group that has a running job
}

// AddJob counts a started job. Its cores count only while it is running.
func (u *Usage) AddJob(group Group, cores Cores, held Allotment, running bool) {
	u.jobs, u.parts, u.memory = u.jobs+1, u.parts+held.Parts, u.memory+held.Memory
	if running {
		u.addCores(group, cores)
	}
}

func (u *Usage) addCores(group Group, cores Cores) {
	if u.cores += cores; group.Cores > 0 {
		if u.byGroup == nil {
			u.byGroup = map[Group]Cores{}
		}
		u.byGroup[group] += cores
	}
}

// SharePool gives the tasks that compute in this process the cores that are not
// set aside, and never less than one. cores is the limit for all jobs.
func (u *Usage) SharePool(p *pool.Pool, cores int) {
	for group, reserved := range u.byGroup {
		cores = max(cores, group.Cores)
		p.ResizeQuota(group.Quota, max(group.Cores-reserved.Whole(), 1))
	}
	p.Resize(max(cores-u.cores.Whole(), 1))
}
