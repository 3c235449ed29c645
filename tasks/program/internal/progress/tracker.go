// Package progress reads how far a program has come from what it prints.
package progress

import (
	"bytes"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// maxJobs bounds the jobs of a nested quern that are told apart.
const maxJobs = 10_000

// afterEnd is how long a program may go on after its bars are full before they no longer count.
const afterEnd = 2 * time.Second

// A source is a way of showing progress. The last one that has any counts.
type source int

const (
	fromBars source = iota
	fromTranscoding
	fromCommands
	fromMessages
	fromPattern
	sources
)

// A level is the progress that one source shows.
type level struct {
	known    bool
	fraction float64
	step     string
	at       time.Duration // when the fraction last changed
}

// A State is what a program has said of itself.
type State struct {
	Fraction float64
	Known    bool   // whether Fraction means anything
	Step     string // the count behind Fraction, such as "12/80"
	Values   engine.Values
	Curves   []stats.Curve
	// Reported says that the values came in JSON messages.
	Reported bool
	// Milestones are those since the last State.
	Milestones []engine.Values
}

// A Tracker follows one program. It is a [screen.Watcher]; Data and Take may
// each be called from another goroutine.
type Tracker struct {
	pattern     *Pattern
	clock       func() time.Duration
	nesting     nesting
	transcoding transcoding
	line        abridger // of the terminal
	data        abridger // of a standard output that goes elsewhere
	start       []byte   // of that output's line, for the pattern

	mu         sync.Mutex
	levels     [sources]level
	values     values
	milestones []engine.Values
	jobs       map[string]float64 // the progress of each job of a nested quern
	sum        float64            // of jobs
}

// NewTracker returns a tracker that looks for pattern, or for the usual bars if
// that is nil. The clock gives the time since the program began, and words are
// its command.
func NewTracker(pattern *Pattern, clock func() time.Duration, words []string) *Tracker {
	return &Tracker{pattern: pattern, clock: clock, transcoding: transcoding{words: words}}
}

// Take returns the state, which is the caller's to keep.
func (t *Tracker) Take() State {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := State{Milestones: t.milestones}
	state.Values, state.Curves, state.Reported = t.values.list(), t.values.curves(), t.values.fromMessages
	t.milestones = nil
	for from, l := range t.levels {
		outlived := source(from) <= fromCommands && l.fraction >= 1 && t.clock()-l.at > afterEnd
		if l.known && !outlived {
			state.Fraction, state.Known, state.Step = l.fraction, true, l.step
		}
	}
	return state
}

// Line implements [screen.Watcher].
func (t *Tracker) Line(line screen.Line) {
	if line.Ending != screen.Unfinished {
		t.line.write(line.Text)
		if line.Ending == screen.Split {
			return
		}
		t.endLine(&t.line)
	}
	if t.pattern != nil {
		t.match(line.Text)
	}
	if bytes.HasPrefix(line.Text, []byte(`{"`)) || len(line.Text) > maxLine {
		return
	}
	shown := read(line.Text, line.InPlace)
	// A program erases its bar to print an ordinary line there.
	if line.Ending == screen.Newline && line.InPlace && !shown.drawn && t.nesting.bars.drawnOn(line.Row) {
		line.InPlace, line.Stacked = false, false
		shown = read(line.Text, false)
	}
	t.readValues(line, shown)
	if t.pattern != nil {
		return
	}
	if l, changed := t.transcoding.see(line.Text); changed {
		t.show(fromTranscoding, l)
	} else if !shown.found {
		t.nesting.seeText(line)
	} else if t.nesting.see(shown, line, t.clock()) {
		t.show(fromBars, t.nesting.level())
	}
}

func (t *Tracker) readValues(line screen.Line, shown readings) {
	if line.Ending == screen.Unfinished && !line.InPlace && !shown.found || !mayHavePairs(line.Text) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.values.read(line, shown, t.clock)
}

// Command implements [screen.Watcher]. It reads OSC 9;4;STATE;PERCENT, in which
// the states 1, 2 and 4 (normal, error and warning) come with a percentage, and
// 0 and 3 (none, and unknown) take it away.
func (t *Tracker) Command(text []byte) {
	parameters, is := bytes.CutPrefix(text, []byte("9;4;"))
	if !is || t.pattern != nil {
		return
	}
	switch state, digits, _ := bytes.Cut(parameters, []byte(";")); string(state) {
	case "", "0", "3":
		t.show(fromCommands, level{})
	case "1", "2", "4":
		if percent, ok := parseNumber(digits); ok && percent <= 100 {
			t.show(fromCommands, level{known: true, fraction: percent / 100})
		}
	}
}

// Data looks for messages and the pattern in output that does not go to the
// terminal. That is data, so nothing in it is taken for a bar.
func (t *Tracker) Data(p []byte) {
	if t.pattern != nil {
		t.matchData(p)
	}
	for len(p) > 0 {
		if t.data.spoiled { // skip to the next line that has a brace
			brace := bytes.IndexByte(p, '{')
			if brace < 0 {
				brace = len(p)
			}
			if start := bytes.LastIndexByte(p[:brace], '\n'); start >= 0 {
				p = p[start:]
			}
		}
		line, rest, ended := bytes.Cut(p, []byte("\n"))
		if t.data.write(line); ended {
			t.endLine(&t.data)
		}
		p = rest
	}
}

func (t *Tracker) matchData(p []byte) {
	for _, b := range p {
		if b == '\n' || b == '\r' {
			t.match(t.start)
			t.start = t.start[:0]
		} else if len(t.start) < screen.MaxLine {
			t.start = append(t.start, b)
		}
	}
}

func (t *Tracker) match(line []byte) {
	if r, found := t.pattern.read(line); found {
		t.show(fromPattern, level{known: true, fraction: r.fraction(), step: r.step})
	}
}

func (t *Tracker) endLine(a *abridger) {
	if object := a.object(); len(object) > 0 {
		if m, ok := parseMessage(object); ok {
			t.receive(m)
		}
	}
	a.reset()
}

func (t *Tracker) show(from source, l level) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.at = t.levels[from].at; l.fraction != t.levels[from].fraction {
		l.at = t.clock()
	}
	t.levels[from] = l
}

func (t *Tracker) receive(m message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch m.kind {
	case "milestone":
		t.milestones = append(t.milestones, m.values)
		return
	case "complete":
		m.fraction, m.hasFraction = 1, true
	}
	t.values.receive(m.values, m.kind == "complete", t.clock())
	if m.job != "" {
		m.fraction = t.overall(m)
	}
	if m.hasFraction {
		t.levels[fromMessages] = level{known: true, fraction: m.fraction}
	}
}

// overall is the mean progress of a nested quern's jobs, given news of one.
func (t *Tracker) overall(m message) float64 {
	if t.jobs == nil {
		t.jobs = map[string]float64{}
	}
	if fraction, known := t.jobs[m.job]; known || len(t.jobs) < maxJobs {
		if m.hasFraction {
			t.sum, fraction = t.sum+m.fraction-fraction, m.fraction
		}
		t.jobs[m.job] = fraction
	}
	return min(max(t.sum/float64(len(t.jobs)), 0), 1)
}
