// Package remote is what the engine needs of other machines. Package cluster provides it over NATS.
package remote

import (
	"context"
	"encoding/json"
	"errors"
)

// A Cluster is another place to compute units. The local cores work too, and
// take up whatever it leaves, so it may be slow, empty or out of reach.
type Cluster interface {
	// Capacity is how many units are worth sending at once. The channel closes
	// when that changes. It must be quick.
	Capacity() (units int, changed <-chan struct{})
	// Compute has a machine compute a unit, and returns its [Unit.Result]. It calls
	// onHeartbeat with each one, and the unit is paused while that says so. It
	// returns promptly when ctx ends. An error fails the job, unless it wraps [ErrDeclined].
	Compute(ctx context.Context, call Call, onHeartbeat func(Heartbeat) (pause bool)) (json.RawMessage, error)
	// Machines lists the machines. It must be quick.
	Machines() []Machine
}

// ErrDeclined is wrapped by the error for a unit that must be computed locally.
var ErrDeclined = errors.New("declined")

// A Call names an engine.Kernel and gives it a unit.
type Call struct {
	Kernel  string          `json:"kernel"`
	Version int             `json:"version"`
	Unit    json.RawMessage `json:"unit"`
}

// A Heartbeat says how far a remote unit has come.
type Heartbeat struct {
	// Rest is what remains of the unit, if it has emitted any of it.
	Rest json.RawMessage `json:"rest,omitempty"`
	// Progress is that of Rest, or else of the unit.
	Progress float64 `json:"progress"`
	Count    uint64  `json:"count"`
}

// A Machine is a member of a cluster.
type Machine struct {
	Name        string // another machine's text: show it through printable.Text
	Cores, Busy int
	Rate        float64 // its recent Worker.Count a second
	// Problem says why it is of no use, such as "lost"; empty if it is.
	Problem string
}
