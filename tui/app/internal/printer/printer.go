// Package printer writes jobs and their events as plain lines or as JSON.
package printer

import (
	"time"

	"github.com/quern-tui/quern/engine"
)

// A Format appends the lines that tell of one event.
type Format func(text []byte, event engine.Event) []byte

// A Printer picks the events worth a line: each change of state, milestone and
// log line, and a running job's progress at intervals.
type Printer struct {
	format   Format
	interval time.Duration
	due      map[engine.ID]time.Time // of each running job's next progress
}

// New returns a printer that tells of a running job's progress at an interval.
func New(format Format, interval time.Duration) *Printer {
	return &Printer{format: format, interval: interval, due: map[engine.ID]time.Time{}}
}

// Append adds the lines for an event that arrived now, if it is worth any.
func (p *Printer) Append(text []byte, event engine.Event, now time.Time) []byte {
	job := event.Job
	switch due := p.due[job.ID]; event.Type {
	case engine.Removed, engine.Released:
		delete(p.due, job.ID)
		return text
	case engine.StateChanged:
		if job.State == engine.Waiting && job.Reason == "" { // the reason follows at once
			return text
		}
		if job.State == engine.Running {
			p.due[job.ID] = now.Add(p.interval)
		}
	case engine.Progressed:
		if job.State != engine.Running || now.Before(due) {
			return text
		}
		// Keep a steady interval, but skip the reports that were missed.
		if due = due.Add(p.interval); due.Before(now) {
			due = now.Add(p.interval)
		}
		p.due[job.ID] = due
	}
	return p.format(text, event)
}
