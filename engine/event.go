package engine

import (
	"fmt"
	"time"
)

// EventType says what an [Event] is about.
type EventType int

// The types of event.
const (
	StateChanged     EventType = iota // the job is new, or its State or Reason is
	Progressed                        // anything else in its Status has changed
	MilestoneReached                  // see Event.Values
	Logged                            // see Event.Lines
	Removed                           // the job is gone
	Released                          // it has ended and is stored, and its process has let go of it; see [Options.Release]
)

// An Event tells of one job.
type Event struct {
	Type EventType
	// Job is never nil, and must not be changed. With a milestone or log lines
	// it only identifies the job: it may be older than a Status already seen.
	Job *Status

	Values  Values        // of a milestone
	Elapsed time.Duration // active time up to a milestone
	Lines   []string      // new in the log
}

// MilestoneText is a milestone on one line, safe to print.
func (e Event) MilestoneText() string {
	return fmt.Sprintf("%s elapsed=%.3fs", e.Values, e.Elapsed.Seconds())
}

// entries counts the event's milestones and log lines, which a [Backlog] limits.
func (e Event) entries() int {
	if e.Type == MilestoneReached {
		return 1
	}
	return len(e.Lines)
}
