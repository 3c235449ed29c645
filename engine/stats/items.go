package stats

import "time"

// Items is the state of a job of many items, such as an `each`.
type Items struct {
	ItemCounts
	// Active is how many are running, and Running the first few dozen of them.
	Active  int           `json:"active,omitempty"`
	Running []RunningItem `json:"running,omitempty"`
}

// ItemCounts counts a job's items by outcome.
type ItemCounts struct {
	Total     int `json:"total"`
	Done      int `json:"done"`
	Failed    int `json:"failed,omitempty"`
	Cancelled int `json:"cancelled,omitempty"`
}

// Ended is how many are done, failed or cancelled.
func (c ItemCounts) Ended() int { return c.Done + c.Failed + c.Cancelled }

// A RunningItem is one item at one moment. Show its texts through printable.Text.
type RunningItem struct {
	Index       int           `json:"index"` // from 0; users count from 1
	Label       string        `json:"label,omitempty"`
	Host        string        `json:"host,omitempty"`
	Summary     string        `json:"summary,omitempty"`
	Elapsed     time.Duration `json:"elapsed_ns"`
	Progress    float64       `json:"progress,omitempty"`
	HasProgress bool          `json:"has_progress,omitempty"`
}
