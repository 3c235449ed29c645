package engine

import (
	"sync/atomic"

	"github.com/quern-tui/quern/engine/internal/budget"
	"github.com/quern-tui/quern/engine/internal/pool"
	"github.com/quern-tui/quern/engine/remote"
)

// A Batch is jobs that are accepted together.
type Batch struct {
	// Specs belong to the engine once it has accepted them, and must not be changed.
	Specs []Spec
	// Group is optional. The new jobs of one group share their [Status.Batch].
	Group *Group
	// Draft, if set, takes the place of the engine's Store for new jobs. They are
	// stored before any can start, unless they are all Transient.
	Draft Draft
	// MustStore refuses the jobs if the Draft cannot store them.
	MustStore bool
	// Start starts them all, as the action [Start] does.
	Start bool
	// Confirm, if set, is called once their tasks are prepared. An error refuses them.
	Confirm func() error
	// Accepted, if set, is called with their IDs before any event tells of them.
	Accepted func([]ID)
}

// A Group is jobs that share some settings, as those of one command do. It
// belongs to one engine, and must not be changed or copied once it is used.
type Group struct {
	// Cores, unless it is zero, is the most that the jobs take between them. It may be above the engine's.
	Cores int
	// Cluster, if set, takes the place of the engine's.
	Cluster remote.Cluster
	// Tag becomes the [Owner.Command] of its jobs.
	Tag string

	batch atomic.Int64
	quota pool.Quota
}

// Batch is the [Status.Batch] of the group's new jobs, or zero if it has had none.
func (g *Group) Batch() ID { return ID(g.batch.Load()) }

func (g *Group) budget() budget.Group {
	if g.Cores <= 0 {
		return budget.Group{}
	}
	return budget.Group{Cores: g.Cores, Quota: &g.quota}
}
