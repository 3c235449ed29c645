package engine

import (
	"time"

	"github.com/quern-tui/quern/engine/remote"
)

// Items is how a job of many items stands. Package items fills it in.
type Items struct {
	ItemCounts
	// Active is how many are running, and Running the first few dozen of them.
	Active  int           `json:"active,omitempty"`
	Running []RunningItem `json:"running,omitempty"`
}

// ItemCounts counts a job's items.
type ItemCounts struct {
	Total     int `json:"total"`
	Done      int `json:"done"`
	Failed    int `json:"failed,omitempty"`
	Cancelled int `json:"cancelled,omitempty"`
}

// Ended is how many are done, failed or cancelled.
func (c ItemCounts) Ended() int { return c.Done + c.Failed + c.Cancelled }

// A RunningItem is one item at one moment. Show its texts through [Printable].
type RunningItem struct {
	Index       int           `json:"index"` // from 0; users count from 1
	Label       string        `json:"label,omitempty"`
	Host        string        `json:"host,omitempty"`
	Summary     string        `json:"summary,omitempty"`
	Elapsed     time.Duration `json:"elapsed_ns"`
	Progress    float64       `json:"progress,omitempty"`
	HasProgress bool          `json:"has_progress,omitempty"`
}

// TimeLeft gives the job's ETA, from a task that can tell it better than its
// progress does. Zero leaves it to the engine again.
func (w *Worker) TimeLeft(left time.Duration) { w.run.timeLeft.Store(int64(left)) }

// BackOff is how long a job or an item waits after a failure, once it has used some retries.
func BackOff(retried int) time.Duration { return min(firstBackOff<<min(retried, 16), maxBackOff) }

// Cluster is the engine's, or nil.
func (w *Worker) Cluster() remote.Cluster { return w.run.job.cluster }
