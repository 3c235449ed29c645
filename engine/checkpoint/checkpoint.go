// Package checkpoint is the data from which a task can continue, as the engine
// hands it to a store. Its JSON is part of the format in docs/store.md.
package checkpoint

import (
	"encoding/json"

	"github.com/quern-tui/quern/engine/internal/output"
)

// A Checkpoint is a point from which a task can continue.
type Checkpoint struct {
	// Offered is the state that the task offered outside any unit.
	Offered *UnitState `json:"inner,omitempty"`
	// Plan is how far engine.Divide had come.
	Plan *Plan `json:"ledger,omitempty"`
	// Output is how much had been written by then.
	Output output.Mark `json:"output,omitzero"`
	// Computed says that the task has returned, and only renaming its output is left.
	Computed bool `json:"computed,omitempty"`
}

// A Plan is the state of an engine.Plan, as plain data that depends on no kernel.
type Plan struct {
	State json.RawMessage `json:"state"`
	// Issued units have been handed out. Last is the latest of them, and Share
	// their part of the total weight.
	Issued int             `json:"issued"`
	Last   json.RawMessage `json:"last"`
	Share  float64         `json:"share"`
	// Open holds the issued units that are not wholly folded, in order.
	Open []OpenUnit `json:"open,omitempty"`
}

// An OpenUnit is the pieces of a unit that await folding, and the rest of it.
type OpenUnit struct {
	Pieces  []json.RawMessage `json:"pieces,omitempty"`
	Rest    json.RawMessage   `json:"rest,omitempty"` // absent when the unit is computed
	Offered *UnitState        `json:"inner,omitempty"`
}

// UnitState is state from Worker.Offer, which only the same Version can read.
type UnitState struct {
	Version  int     `json:"version"`
	Progress float64 `json:"progress"`
	Blob     Blob    `json:"blob"`
}

// A Blob identifies bytes in a job's folder. Its fields are the store's to fill.
type Blob struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc32c"`
}

// Blobs lists the blobs that c needs. A nil Checkpoint needs none.
func (c *Checkpoint) Blobs() []Blob {
	if c == nil {
		return nil
	}
	var blobs []Blob
	if c.Offered != nil {
		blobs = append(blobs, c.Offered.Blob)
	}
	if c.Plan != nil {
		for _, unit := range c.Plan.Open {
			if unit.Offered != nil {
				blobs = append(blobs, unit.Offered.Blob)
			}
		}
	}
	return blobs
}
