package engine

import (
	"fmt"
	"slices"
	"time"
)

// foldTimeout is how long a save waits for a Fold before it makes do with the last checkpoint.
const foldTimeout = time.Second

// divided is a planRunner of any types, as the rest of the engine sees it.
type divided interface {
	// progress is quick, as the loop calls it.
	progress() (fraction float64, known bool)
	// snapshot waits for any Fold under way. It returns nil if that one is
	// held up by its reader, or after one has failed.
	snapshot() (*snapshot, error)
	// usesCluster reports whether units go to a cluster.
	usesCluster() bool
	// scopes are those of the units not yet computed.
	scopes() []*scope
}

func (d *planRunner[S, U, R]) scopes() (scopes []*scope) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, unit := range d.open {
		if !unit.computed {
			scopes = append(scopes, unit.scope)
		}
	}
	return scopes
}

func (d *planRunner[S, U, R]) snapshot() (*snapshot, error) {
	if !d.stateMu.LockWithin(foldTimeout) {
		return nil, nil
	}
	defer d.stateMu.Unlock()
	if d.unsettled {
		return nil, nil
	}

	// Encoding can be slow and the loop takes mu, so it works on a copy.
	d.mu.Lock()
	open := make([]openUnit[U, R], len(d.open))
	for i, unit := range d.open {
		open[i] = *unit
		open[i].pieces = slices.Clone(unit.pieces)
	}
	issued, last, weight := d.issued, d.last, d.issuedWeight
	d.mu.Unlock()

	var err error
	saved := &PlanCheckpoint{State: encode(d.State, &err), Issued: issued, Last: encode(last, &err), Share: d.share(weight)}
	for _, unit := range open {
		var stored OpenUnit
		if d.Bulky && len(unit.pieces) > 0 {
			unit = openUnit[U, R]{rest: unit.unfolded, weight: d.Weight(unit.unfolded), scope: newScope(nil)}
		}
		for _, p := range unit.pieces {
			stored.Pieces = append(stored.Pieces, encode(p.result, &err))
		}
		if !unit.computed {
			stored.Rest, stored.Offered = encode(unit.rest, &err), unit.scope.inner.Load()
			weight -= unit.weight
			if stored.Offered != nil {
				weight += unit.weight * stored.Offered.Progress
			}
		}
		saved.Open = append(saved.Open, stored)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding the checkpoint: %w", err)
	}
	return &snapshot{
		checkpoint: &Checkpoint{Offered: d.run.root.inner.Load(), Plan: saved, Output: d.output},
		progress:   d.share(weight),
		report:     *d.run.report.Load(),
	}, nil
}

// seal makes the last checkpoint of a finished plan, before the task goes on.
func (d *planRunner[S, U, R]) seal() {
	d.run.noteSaveErr(d.run.catchUp())
	d.stateMu.Lock()
	defer d.stateMu.Unlock()
	d.unsettled = true
}

func (d *planRunner[S, U, R]) share(weight float64) float64 {
	if d.Total <= 0 {
		return 0
	}
	return weight / d.Total
}

// load takes up a checkpoint. Its open units are used as they stand, so it holds
// even if this version of the task would have cut the work elsewhere.
func (d *planRunner[S, U, R]) load(saved *PlanCheckpoint) (err error) {
	if d.State != nil {
		decode(saved.State, d.State, &err)
	}
	decode(saved.Last, &d.last, &err)
	d.issued, d.issuedWeight = saved.Issued, saved.Share*d.Total
	for _, stored := range saved.Open {
		unit := &openUnit[U, R]{computed: stored.Rest == nil, pieces: make([]piece[U, R], len(stored.Pieces))}
		for i, encoded := range stored.Pieces {
			decode(encoded, &unit.pieces[i].result, &err)
		}
		if !unit.computed {
			decode(stored.Rest, &unit.rest, &err)
			if err == nil && d.Kernel.Check != nil {
				err = d.Kernel.Check(unit.rest)
			}
			if err != nil {
				break
			}
			unit.unfolded, unit.weight, unit.scope = unit.rest, d.Weight(unit.rest), newScope(stored.Offered)
		}
		d.open = append(d.open, unit)
	}
	if err != nil {
		return fmt.Errorf("reading the checkpoint: %w", err)
	}
	return nil
}
