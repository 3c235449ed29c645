package plan

import (
	"slices"

	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/scope"
)

// save returns the queue, without the plan's State, and the progress that
// it stands for. No result may be folded meanwhile.
func (q *queue[U, R]) save() (saved *checkpoint.Plan, progress float64, err error) {
	// Encoding can be slow, so it works on a copy.
	q.mu.Lock()
	open := make([]unit[U, R], len(q.open))
	for i, u := range q.open {
		open[i] = *u
		open[i].pieces = slices.Clone(u.pieces)
	}
	issued, last, weight := q.issued, q.last, q.issuedWeight
	q.mu.Unlock()

	saved = &checkpoint.Plan{Issued: issued, Last: bytejson.Encode(last, &err), Share: q.share(weight)}
	for _, u := range open {
		var stored checkpoint.OpenUnit
		if q.rules.Bulky && len(u.pieces) > 0 {
			u = unit[U, R]{rest: u.unfolded, weight: q.rules.Weight(u.unfolded), scope: scope.New(nil)}
		}
		for _, p := range u.pieces {
			stored.Pieces = append(stored.Pieces, bytejson.Encode(p.result, &err))
		}
		if !u.computed {
			stored.Rest, stored.Offered = bytejson.Encode(u.rest, &err), u.scope.Offered()
			weight -= u.weight
			if stored.Offered != nil {
				weight += u.weight * stored.Offered.Progress
			}
		}
		saved.Open = append(saved.Open, stored)
	}
	return saved, q.share(weight), err
}

// load reads a checkpoint, before any other use. Its open units are used as they
// stand, so it stays valid even if this version of the task would divide the work differently.
func (q *queue[U, R]) load(saved *checkpoint.Plan) (err error) {
	bytejson.Decode(saved.Last, &q.last, &err)
	q.issued, q.issuedWeight = saved.Issued, saved.Share*q.rules.Total
	for _, stored := range saved.Open {
		u := &unit[U, R]{computed: stored.Rest == nil, pieces: make([]piece[U, R], len(stored.Pieces))}
		for i, encoded := range stored.Pieces {
			bytejson.Decode(encoded, &u.pieces[i].result, &err)
		}
		if !u.computed {
			if bytejson.Decode(stored.Rest, &u.rest, &err); err == nil && q.rules.Check != nil {
				err = q.rules.Check(u.rest)
			}
			if err != nil {
				return err
			}
			u.unfolded, u.weight, u.scope = u.rest, q.rules.Weight(u.rest), scope.New(stored.Offered)
		}
		q.open = append(q.open, u)
	}
	return err
}
