package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/remote"
)

// Portable is a [Kernel] of any types, as a machine that serves others holds it.
type Portable interface {
	// Identity is the kernel's Name and Version.
	Identity() (name string, version int)
	// Accept checks a unit from another machine and returns the task that computes it.
	Accept(unit json.RawMessage) (*RemoteUnit, error)
}

// Identity implements [Portable].
func (k Kernel[U, R]) Identity() (name string, version int) { return k.Name, k.Version }

// Accept implements [Portable].
func (k Kernel[U, R]) Accept(encoded json.RawMessage) (*RemoteUnit, error) {
	unit, err := k.decodeUnit(encoded)
	if err != nil {
		return nil, fmt.Errorf("not a valid %s unit: %w", k.Name, err)
	}
	u := &RemoteUnit{}
	if k.Memory != nil {
		u.memory = k.Memory(unit)
	}
	u.compute = func(w *Worker) (result json.RawMessage, err error) {
		var pieces []R
		last, err := k.Compute(w, unit, func(piece R, rest U) (err error) {
			pieces = append(pieces, piece)
			u.setRest(w, bytejson.Encode(rest, &err))
			if err != nil {
				return err
			}
			return w.Yield()
		})
		result = bytejson.Encode(append(pieces, last), &err)
		return result, err
	}
	return u, nil
}

// decodeUnit reads a unit that comes from outside this process.
func (k Kernel[U, R]) decodeUnit(encoded json.RawMessage) (unit U, err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(new(U))
	if bytejson.Decode(encoded, &unit, &err); err == nil && k.Check != nil {
		err = k.Check(unit)
	}
	return unit, err
}

// A RemoteUnit is the [Task] of computing one unit for another machine.
type RemoteUnit struct {
	memory  uint64
	compute func(*Worker) (json.RawMessage, error)

	mu     sync.Mutex
	run    *run
	rest   json.RawMessage
	result json.RawMessage
}

// Needs implements [Demanding].
func (u *RemoteUnit) Needs(Limits) Needs { return Needs{Memory: u.memory} }

// Run implements [Task].
func (u *RemoteUnit) Run(w *Worker) error {
	u.setRest(w, nil)
	result, err := u.compute(w)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.result = result
	return err
}

func (u *RemoteUnit) setRest(w *Worker, rest json.RawMessage) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.run, u.rest = w.run, rest
	w.Progress(0)
}

// Heartbeat may be called at any time.
func (u *RemoteUnit) Heartbeat() (beat remote.Heartbeat) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.run != nil {
		beat.Rest, beat.Count = u.rest, u.run.count.Load()
		beat.Progress, _ = u.run.root.Fraction()
	}
	return beat
}

// Result is the unit's pieces as a JSON array, once Run has returned nil.
func (u *RemoteUnit) Result() json.RawMessage {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.result
}
