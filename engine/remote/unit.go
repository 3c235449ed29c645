package remote

import (
	"encoding/json"
	"sync/atomic"
)

// A Unit is the state of a unit that this machine computes for another. The task
// that computes it writes here, and whoever reports on it reads, from any goroutine.
type Unit struct {
	heartbeat atomic.Pointer[func() Heartbeat]
	result    atomic.Pointer[json.RawMessage]
}

// SetHeartbeat has Heartbeat call read from now on.
func (u *Unit) SetHeartbeat(read func() Heartbeat) { u.heartbeat.Store(&read) }

// Heartbeat says how far the unit has come.
func (u *Unit) Heartbeat() Heartbeat {
	if read := u.heartbeat.Load(); read != nil {
		return (*read)()
	}
	return Heartbeat{}
}

// SetResult sets what Result returns.
func (u *Unit) SetResult(pieces json.RawMessage) { u.result.Store(&pieces) }

// Result is the unit's pieces as a JSON array, once its task has returned nil.
func (u *Unit) Result() json.RawMessage {
	if result := u.result.Load(); result != nil {
		return *result
	}
	return nil
}
