package primes

import (
	"strconv"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/internal/freelist"
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

// A search that streams hands its bitmaps to the fold, which prints them and
// looks for milestones. They are a fifteenth the size of the text, and the text
// is still in the cache when it is written.

const (
	// pieceBytes of bitmap are folded in well under a millisecond.
	pieceBytes = 64 << 10
	// pieceMilestones is about the most that one fold reports.
	pieceMilestones = 256
	// writeBytes of bitmap make about 128 KiB of text.
	writeBytes = 8 << 10
	// printCost is the time to print and write a range, on the scale of [sieve.Cost].
	printCost = 3
)

// A sieved piece is a segment, and the buffer that holds its bitmap.
type sieved struct {
	sieve.Segment
	buffer *[]byte
}

type streamer struct {
	search
	sieves  freelist.List[sieve.Sieve]
	table   sieve.Table
	buffers freelist.List[[]byte]

	// Only the fold uses these.
	found   findings
	printer sieve.Printer
	text    []byte
}

func (s search) stream(w *engine.Worker) error {
	st := &streamer{search: s}
	l := s.layOut(w.Limits())
	plan := newPlan[sieved](l, &st.found)
	plan.Kernel.Compute, plan.Fold = st.compute, st.fold
	plan.Bulky, plan.Window = true, plan.Lanes*int(l.laneWindow())
	plan.Size = func(piece sieved) int {
		const overhead = 512 // of the piece, and of its place in the queue
		return cap(*piece.buffer) + overhead
	}
	return engine.Divide(w, plan)
}

func (st *streamer) pieceBytes() int {
	size := uint64(pieceBytes)
	if st.every > 0 {
		size = min(size, min(st.every, pieceBytes)*pieceMilestones/sieve.Span)
	}
	if st.everyCount > 0 { // a byte holds about one prime
		size = min(size, min(st.everyCount, pieceBytes)*pieceMilestones)
	}
	return int(size)
}

func (st *streamer) compute(w *engine.Worker, u unit, emit engine.Emit[unit, sieved]) (last sieved, err error) {
	s := st.sieves.Get()
	defer st.sieves.Put(s)
	s.Table = &st.table
	u.share(w, s)
	err = s.Range(u.From, u.To, w.Yield, func(g sieve.Segment) error {
		for part := range g.Chunks(st.pieceBytes()) {
			buffer := st.buffers.Get()
			last = sieved{part.Clone(*buffer), buffer}
			*buffer = last.Bitmap()
			if part.Last < u.To {
				if err := emit(last, u.after(part.Last)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return last, err
}

func (st *streamer) fold(w *engine.Worker, piece sieved) error {
	defer st.buffers.Put(piece.buffer)
	if st.list {
		if err := st.write(w, piece.Segment); err != nil {
			return err
		}
	}
	if err := st.bisect(w, piece.Segment); err != nil {
		return err
	}
	w.Count(piece.Last - piece.First + 1)
	w.Report(st.report(st.found))
	return nil
}

// write lists a segment's primes, or the tuplets that end in it.
func (st *streamer) write(w *engine.Worker, g sieve.Segment) error {
	if st.Tuplet > 0 {
		st.text = st.text[:0]
		for _, tuplet := range st.straddling(st.found.Last, take(g.All(), st.Tuplet-1)) {
			st.text = appendLine(st.text, tuplet)
		}
		for tuplet := range g.Tuplets(st.Tuplet) {
			st.text = appendLine(st.text, tuplet)
		}
		_, err := w.Write(st.text)
		return err
	}
	for part := range g.Chunks(writeBytes) {
		st.text = st.printer.Append(st.text[:0], part)
		if _, err := w.Write(st.text); err != nil {
			return err
		}
	}
	return nil
}

func appendLine(text []byte, tuplet []uint64) []byte {
	for _, p := range tuplet {
		text = append(strconv.AppendUint(text, p, 10), ' ')
	}
	text[len(text)-1] = '\n'
	return text
}

// bisect appends a segment to the findings, halving it until no part has a milestone before its end.
func (st *streamer) bisect(w *engine.Worker, g sieve.Segment) error {
	piece := st.find(g, st.found.longestGap().Length)
	reachesKth := st.everyCount > 0 && piece.Count >= st.everyCount-st.found.Count%st.everyCount
	if g.First == g.Last || !reachesKth && nextStop(g.First, g.Last, st.every) == g.Last {
		return st.appendPiece(w, &st.found, piece)
	}
	middle := g.First + (g.Last-g.First)/2
	if err := st.bisect(w, g.Slice(g.First, middle)); err != nil {
		return err
	}
	return st.bisect(w, g.Slice(middle+1, g.Last))
}
