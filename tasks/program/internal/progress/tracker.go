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

// A source is a way of showing progress. A later one is preferred to an earlier one.
type source int

const (
	fromBars source = iota
	fromFFmpeg
	fromOSC
	fromMessages
	fromPattern
	sources
)

// A status is the progress that one source shows.
type status struct {
	known    bool
	fraction float64
	step     string
	at       time.Duration // when the fraction last changed
	// repeatedAt is when the bar began, if it is one of several alike. Otherwise it is zero.
	repeatedAt time.Duration
	inEpochs   bool
}

// isOnePart reports whether the status may be that of one of many parts. A
// repeated bar is, until it has taken far longer than all that came before it.
func (s status) isOnePart(now time.Duration) bool { return now < 4*s.repeatedAt }

// A State is what a program has said of itself.
type State struct {
	Fraction float64
	Known    bool   // whether Fraction means anything
	Step     string // the count behind Fraction, such as "12/80"
	// InEpochs says that it has printed the number of an epoch.
	InEpochs bool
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
	pattern       *Pattern
	clock         func() time.Duration
	hasBarPerFile func() bool
	nesting       nesting
	ffmpeg        ffmpegStatus
	line          abridger // of the terminal
	data          abridger // of a standard output that goes elsewhere
	start         []byte   // of that output's line, for the pattern

	mu         sync.Mutex
	statuses   [sources]status
	values     values
	milestones []engine.Values
	jobs       map[string]float64 // the progress of each job of a nested quern
	sum        float64            // of jobs
}

// NewTracker returns a tracker that looks for pattern, or for the usual bars if
// that is nil. The clock gives the time since the program began, and words are
// its command.
func NewTracker(pattern *Pattern, clock func() time.Duration, words []string) *Tracker {
	return &Tracker{
		pattern: pattern, clock: clock, ffmpeg: ffmpegStatus{words: words}, nesting: nesting{command: words},
		hasBarPerFile: sync.OnceValue(func() bool { return transfersSeveralFiles(words) }),
	}
}

// Take returns the state, which is the caller's to keep.
func (t *Tracker) Take() State {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := State{Milestones: t.milestones}
	state.Values, state.Curves, state.Reported = t.values.list(), t.values.curves(), t.values.fromMessages
	t.milestones = nil
	for from, s := range t.statuses {
		outlived := source(from) <= fromOSC && s.fraction >= 1 && t.clock()-s.at > afterEnd
		if state.InEpochs = state.InEpochs || s.inEpochs; s.known && !outlived && !s.isOnePart(t.clock()) {
			state.Fraction, state.Known, state.Step = s.fraction, true, s.step
		}
	}
	return state
}

// Succeed takes the pairs that the program printed last as its result. No more may be printed.
func (t *Tracker) Succeed() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.values.takeResult()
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
	if isSideTask(line.Text) {
		return
	}
	shown := parseLine(line.Text, line.InPlace)
	// A program erases its bar to print an ordinary line there.
	if line.Ending == screen.Newline && line.InPlace && !shown.drawn && t.nesting.bars.drawnOn(line.Row) {
		line.InPlace, line.Stacked = false, false
		shown = parseLine(line.Text, false)
	}
	t.readValues(line, shown)
	if t.pattern != nil {
		return
	}
	if s, changed := t.ffmpeg.see(line.Text); changed {
		t.setStatus(fromFFmpeg, s)
	} else if t.readBars(line, shown) {
		t.setStatus(fromBars, t.nesting.status())
	}
}

// readBars reports whether a line has changed the status of the printed bars.
func (t *Tracker) readBars(line screen.Line, shown lineProgress) bool {
	switch {
	case !shown.found:
		return t.nesting.seeText(line, t.clock)
	case (shown.drawn || line.InPlace || shown.inner.complete()) && t.hasBarPerFile():
		return false
	}
	return t.nesting.see(shown, line, t.clock())
}

func (t *Tracker) readValues(line screen.Line, shown lineProgress) {
	if line.Ending == screen.Unfinished && !line.InPlace && !shown.found {
		return
	}
	if !mayHavePairs(line.Text) {
		t.values.noteText(line) // it needs no lock, as only the terminal's reader uses resultRow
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
		t.setStatus(fromOSC, status{})
	case "1", "2", "4":
		if percent, ok := parseNumber(digits); ok && percent <= 100 {
			t.setStatus(fromOSC, status{known: true, fraction: percent / 100})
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
		if t.data.invalid { // skip to the next line that has a brace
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
	if r, found := t.pattern.match(line); found {
		t.setStatus(fromPattern, status{known: true, fraction: r.fraction(), step: r.step})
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

func (t *Tracker) setStatus(from source, s status) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.at = t.statuses[from].at; s.fraction != t.statuses[from].fraction {
		s.at = t.clock()
	}
	t.statuses[from] = s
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
		t.statuses[fromMessages] = status{known: true, fraction: m.fraction}
	}
}

// overall is the mean progress of a nested quern's jobs, given a message from one.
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
