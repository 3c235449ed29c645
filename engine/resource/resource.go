// Package resource describes the cores, memory and named slots that a task sets
// aside for one part of its job, with engine.Worker.Reserve.
package resource

// A Demand is what one part of a job needs set aside while it runs.
type Demand struct {
	Cores  float64  // may be a fraction, or zero for work that mostly waits
	Memory uint64   // bytes
	Uses   []string // named limits, of each of which it takes one slot
	// OpensFiles counts the part as one more started job, of which the limit on open files allows only so many.
	OpensFiles bool
}

// A Slot is one place under a named limit, such as one of several GPUs.
type Slot struct {
	Name  string
	Index int // from 0
}

// A Reservation is a Demand that has been met.
type Reservation interface {
	// Slots has one slot for each name in the demand's Uses.
	Slots() []Slot
	// Release gives the reservation back. It must be called before the task returns.
	Release()
}
