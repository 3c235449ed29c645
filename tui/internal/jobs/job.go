// Package jobs keeps what a dashboard knows of jobs, and running totals of it,
// so that an event costs the same however many jobs there are.
package jobs

import (
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/logtail"
)

// A Job is its latest status, and what the dashboard remembers beside it.
// One that is only suggested is ready, and has no ID.
type Job struct {
	*engine.Status
	// Label is its name, or its command if it has no name of its own.
	Label string
	// Key numbers its own key from 1, and is 0 if it has none.
	Key int
	// Index is its place in its Set. It never changes.
	Index uint

	// Milestones are the latest [engine.Backlog].
	Milestones []Milestone
	// Log is the end of its log: only the last line, if the whole is on disk.
	Log logtail.Tail
	// LogVersion changes whenever its log or its output may have.
	LogVersion int

	// slowToStop is set once a job has been stopping for a tick. Most stop within a millisecond, and
	// drawing "stopping" would only delay "cancelled".
	slowToStop bool
	batch      int // the number of the last batch in which it was alive
}

// A Milestone is results that were final before the job was.
type Milestone struct {
	Values  engine.Values
	Elapsed time.Duration
}

// Standalone returns a job that belongs to no Set.
func Standalone(status *engine.Status) *Job {
	return &Job{Status: status, Label: status.Name, slowToStop: status.Stopping}
}

func (j *Job) addMilestone(event engine.Event) {
	if len(j.Milestones) == engine.Backlog {
		j.Milestones = j.Milestones[1:]
	}
	j.Milestones = append(j.Milestones, Milestone{event.Values, event.Elapsed})
}

// StateWord is the job's state, or "stopping" or "pausing" while that is under way.
func (j *Job) StateWord() string {
	switch {
	case j.slowToStop:
		return "stopping"
	case j.Pausing:
		return "pausing"
	}
	return string(j.State)
}

// Suggested reports whether the job is a ready line that has not been submitted.
func (j *Job) Suggested() bool { return j.ID == 0 }

// RunsProgram reports whether stopping the job would stop a user's program.
func (j *Job) RunsProgram() bool {
	return j.External && !j.Stopping && (j.State == engine.Running || j.State == engine.Paused)
}

// LastLine is the latest thing that the job has printed.
func (j *Job) LastLine() string {
	if lines := j.Log.Lines(); j.Report.Tail == "" && len(lines) > 0 {
		return lines[len(lines)-1]
	}
	return j.Report.Tail
}

// Result is what the job has found, as text to paste elsewhere. The summary
// comes first, as it says whether the rest is partial.
func (j *Job) Result() string {
	report := j.Report
	var table []string
	if len(report.Table.Rows) > 0 {
		for _, row := range slices.Concat([][]string{report.Table.Header}, report.Table.Rows) {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = printable.Text(cell)
			}
			table = append(table, strings.Join(cells, "\t"))
		}
	}
	parts := []string{
		printable.Text(report.Summary), strings.TrimSuffix(report.Values.Lines(), "\n"), strings.Join(table, "\n"),
	}
	if j.State == engine.Failed {
		parts = append(parts, printable.Text(j.Reason))
	}
	return format.Join("\n", parts...)
}
