package monitor

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

const (
	// minAdvances is how often a reading must be seen to move, and minSpan for how long, before it is accepted.
	minAdvances = 3
	minSpan     = 300 * time.Millisecond
	// maxAdvances is how many are remembered.
	maxAdvances = 9
	// maxUnevenness is the most that the rate may differ between the two halves of those.
	maxUnevenness = 2.5
	// Before its reading begins, a program may spend startUp plus setUpShare of the time that the reading will take.
	startUp, setUpShare = 400 * time.Millisecond, 0.1
	// maxRetreat is the share of its input that a reader may go back, as one does between the tracks of a film.
	maxRetreat = 0.02
	// minLoaded is the least growth in memory that is taken for loading the input.
	minLoaded = 1 << 20
	// afterReading is how long a program may outlast its reading with the bar still shown.
	afterReading = 500 * time.Millisecond
	// minStandstill is how long a reading may stand still.
	minStandstill = 3 * time.Second
)

// A Reading is how far a program has come through its input. It has no Name if that is not known.
type Reading struct {
	Name     string
	Fraction float64
}

// A Snapshot is a program's input at one moment.
type Snapshot struct {
	At time.Duration
	// Memory and Written are the resident and written bytes of its largest process.
	// They may be left out if no position has changed.
	Memory, Written uint64
	Open            []Position
}

// A Position is a place in an input: a file, or several that a command names together.
type Position struct {
	// Input is the same for as long as it is the same input.
	Input  int
	Path   string
	Index  int // of the file, among Files
	Files  int
	Offset int64 // in the whole input
	Size   int64 // of the whole input
}

// A Follower decides whether a program's reading is its progress. That is so
// for an input which is read steadily forward, from about the program's start,
// and is not merely being loaded. The zero Follower is ready to use.
type Follower struct{ inputs []*input }

type input struct {
	Position
	advances []advance
	seenAt   time.Duration
	erratic  bool // it has gone back, or the input has grown
	accepted bool
	skipped  int64 // the part at the start that took no time
}

type advance struct {
	at              time.Duration
	offset          int64
	memory, written uint64
}

// See takes the next snapshot, and returns the reading of the largest input that is accepted.
func (f *Follower) See(s Snapshot) (r Reading) {
	for _, p := range s.Open {
		i := slices.IndexFunc(f.inputs, func(in *input) bool { return in.Input == p.Input })
		if i < 0 {
			i, f.inputs = len(f.inputs), append(f.inputs, &input{Position: p})
		}
		f.inputs[i].see(p, s)
	}
	f.inputs = slices.DeleteFunc(f.inputs, func(in *input) bool { return s.At-in.seenAt > maxPeriod+minStandstill })

	var largest int64
	for _, in := range f.inputs {
		if in.isProgress(s.At) && in.Size > largest {
			largest, r = in.Size, in.reading()
		}
	}
	return r
}

func (in *input) see(p Position, s Snapshot) {
	in.erratic = in.erratic || p.Size > in.Size || float64(in.Offset-p.Offset) > maxRetreat*float64(p.Size)
	moved := p.Offset > in.Offset || len(in.advances) == 0 && p.Offset > 0
	p.Offset = min(max(p.Offset, in.Offset), p.Size)
	if in.Position, in.seenAt = p, s.At; !moved {
		return
	}
	in.advances = append(in.advances[max(len(in.advances)-maxAdvances+1, 0):], advance{s.At, p.Offset, s.Memory, s.Written})
	if !in.accepted && len(in.advances) >= minAdvances && p.Offset < p.Size {
		in.evaluate()
	}
}

// evaluate accepts the reading if it is steady, is not a load, and began early enough.
func (in *input) evaluate() {
	first, middle, last := in.advances[0], in.advances[len(in.advances)/2], in.advances[len(in.advances)-1]
	early, late := rate(first, middle), rate(middle, last)
	if last.at-first.at < minSpan || max(early, late) > maxUnevenness*min(early, late) || isLoading(first, middle) && isLoading(middle, last) {
		return
	}
	speed := rate(first, last)
	possible := speed * last.at.Seconds() // had it read like this from the start
	if in.skipped = 0; float64(last.offset) > 3*possible {
		in.skipped = last.offset - int64(possible)
	}
	setUp := (possible - float64(last.offset)) / speed
	in.accepted = setUp <= startUp.Seconds()+setUpShare*float64(in.Size-in.skipped)/speed
}

// rate is in bytes a second.
func rate(from, to advance) float64 {
	return float64(to.offset-from.offset) / (to.at - from.at).Seconds()
}

// isLoading reports whether what was read stayed in memory, with the work on it still to come.
func isLoading(from, to advance) bool {
	read, grown, written := to.offset-from.offset, int64(to.memory-from.memory), int64(to.written-from.written)
	return grown >= max(read/2, minLoaded) && written < read/1000
}

// isProgress reports whether the input's reading is the program's progress now.
func (in *input) isProgress(now time.Duration) bool {
	if !in.accepted || in.erratic {
		return false
	}
	first, last := in.advances[0], in.advances[len(in.advances)-1]
	usual := (last.at - first.at) / time.Duration(len(in.advances)-1)
	if in.Offset == in.Size || in.seenAt < now && in.Index == in.Files-1 {
		return now-last.at <= afterReading
	}
	return now-last.at <= max(minStandstill, 5*usual)
}

func (in *input) reading() Reading {
	name := filepath.Base(in.Path)
	if in.Files > 1 {
		name += fmt.Sprintf(" (%d of %d)", in.Index+1, in.Files)
	}
	return Reading{Name: name, Fraction: float64(in.Offset-in.skipped) / float64(in.Size-in.skipped)}
}
