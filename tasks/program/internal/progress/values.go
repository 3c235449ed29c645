package progress

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tasks/program/internal/curve"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// maxCurves is how many values are charted.
const maxCurves = 8

// A series is a value and its history.
type series struct {
	name     string
	value    engine.Value // if it came in a message
	printed  []byte       // otherwise its number
	replaced bool         // by the final message
	history  curve.Recorder
}

// values are a program's named figures: those of its messages, or else the pairs
// such as loss=0.31 that it prints in a bar or on more than one line.
type values struct {
	series       []*series
	fromMessages bool
	// candidates are the last few pairs whose names have been printed only once.
	candidates []candidate
	next       int // the candidate to replace
	// resultRow is the row after the last one that has text and no pair.
	resultRow int
}

type candidate struct {
	name, number []byte
	at           time.Duration
	row          int
}

func (v *values) find(name []byte) *series {
	for _, s := range v.series {
		if s.name == string(name) {
			return s
		}
	}
	return nil
}

// add returns nil if there is no room.
func (v *values) add(name []byte) *series {
	s := v.find(name)
	if s == nil && len(v.series) < maxValues {
		s = &series{name: string(name)}
		v.series = append(v.series, s)
	}
	return s
}

// receive takes the values of a message. Final ones replace all others, whose curves remain.
func (v *values) receive(received engine.Values, final bool, now time.Duration) {
	if len(received) == 0 {
		return
	}
	if !v.fromMessages {
		v.series, v.candidates, v.next, v.fromMessages = nil, nil, 0, true
	}
	if final {
		v.series = slices.DeleteFunc(v.series, func(s *series) bool { return !s.history.Varies() && received.Get(s.name).Name == "" })
		v.series = v.series[:min(len(v.series), maxValues-len(received))]
		for _, s := range v.series {
			s.replaced = true
		}
	}
	for _, value := range received {
		s := v.add([]byte(value.Name))
		if s == nil {
			continue
		}
		if s.replaced { // it goes after the final values before it
			v.series = append(slices.DeleteFunc(v.series, func(other *series) bool { return other == s }), s)
		}
		s.value, s.replaced = value, false
		if x, err := strconv.ParseFloat(value.Text, 64); err == nil && value.Kind != engine.KindText {
			s.history.Add(now, x)
		}
	}
}

// read takes the pairs of a line.
func (v *values) read(line screen.Line, shown lineProgress, clock func() time.Duration) {
	if v.fromMessages {
		return
	}
	var room [maxPairs]pair
	pairs := appendPairs(room[:0], line.Text, shown)
	if len(pairs) == 0 {
		v.noteText(line)
		return
	}
	now := clock()
	areValues := shown.drawn || shown.found
	for _, p := range pairs {
		areValues = v.confirm(p, line) || areValues
	}
	for _, p := range pairs {
		if !areValues {
			v.addCandidate(p, line.Row, now)
			continue
		}
		// A line counts once: when it is finished, or if it is redrawn, each time that the number changes.
		s := v.add(p.name)
		if s == nil || line.InPlace && bytes.Equal(s.printed, p.number) || !line.InPlace && line.Ending == screen.Unfinished {
			continue
		}
		s.printed = append(s.printed[:0], p.number...)
		s.history.Add(now, p.value)
	}
}

// confirm reports whether p's name has been printed before, and if so makes it a value.
func (v *values) confirm(p pair, line screen.Line) bool {
	if v.find(p.name) != nil {
		return true
	}
	for i := range v.candidates {
		if c := &v.candidates[i]; bytes.Equal(c.name, p.name) && (c.row != line.Row || line.InPlace) {
			if s := v.add(p.name); s != nil {
				first, _ := strconv.ParseFloat(string(c.number), 64)
				s.history.Add(c.at, first)
				s.printed = append(s.printed, c.number...)
			}
			return true
		}
	}
	return false
}

// noteText takes a line that has no pair.
func (v *values) noteText(line screen.Line) {
	if len(bytes.TrimSpace(line.Text)) > 0 {
		v.resultRow = line.Row + 1
	}
}

// takeResult makes values of the pairs in the last lines, though they were printed only once.
func (v *values) takeResult() {
	for _, c := range slices.Concat(v.candidates[v.next:], v.candidates[:v.next]) {
		if c.row >= v.resultRow && v.find(c.name) == nil {
			if s := v.add(c.name); s != nil {
				s.printed = c.number
			}
		}
	}
}

func (v *values) addCandidate(p pair, row int, now time.Duration) {
	if v.next == len(v.candidates) {
		v.candidates = append(v.candidates, candidate{})
	}
	c := &v.candidates[v.next]
	*c = candidate{append(c.name[:0], p.name...), append(c.number[:0], p.number...), now, row}
	v.next = (v.next + 1) % (2 * maxPairs)
}

func (v *values) list() (list engine.Values) {
	for _, s := range v.series {
		switch {
		case s.replaced:
		case v.fromMessages:
			list = append(list, s.value)
		case json.Valid(s.printed):
			list = append(list, parseValue(s.name, string(s.printed), false))
		case len(s.printed) > 0:
			x, _ := strconv.ParseFloat(string(s.printed), 64) // it was read as one
			list = append(list, engine.Float(s.name, x))
		}
	}
	return list
}

// curves charts the values that change, other than those that only count the work.
func (v *values) curves() (curves []stats.Curve) {
	for _, s := range v.series {
		if s.history.Varies() && len(curves) < maxCurves && !isCounter(s.name) {
			curves = append(curves, s.history.Curve(s.name))
		}
	}
	return curves
}
