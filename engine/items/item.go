package items

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
)

// An Item is one attempt at an item, as its executor sees it. It is reused for
// another once the executor returns. An error or a panic fails the item alone.
type Item struct {
	// Index is the item's number, from 0.
	Index int
	// Lane is below the executor's Width, and is shared with none of its other running items.
	Lane int
	// Details are the executor's to fill in. Its error gives the Reason, and may give an ExitCode.
	Details

	ctx      context.Context
	cancel   context.CancelCauseFunc
	progress atomic.Uint64 // a float64's bits, plus one; zero while it is unknown
	outcome  Outcome
	cpuTime  time.Duration // of its subtask, once that has returned

	// These belong to the run's mutex.
	running bool
	stopped bool // ctx was cancelled for this item alone
	retried int
	started time.Duration // on the run's clock

	mu             sync.Mutex
	subtask        *engine.Subtask
	host           string
	paused, killed bool
}

// Context ends when the item is cancelled or times out, or its job stops.
// It may serve later items too.
func (it *Item) Context() context.Context { return it.ctx }

// Progress says how much of the item is done, from 0 to 1. Any goroutine may call it.
func (it *Item) Progress(fraction float64) {
	if fraction >= 0 {
		it.progress.Store(math.Float64bits(min(fraction, 1)) + 1)
	}
}

// RunSubtask runs s as the item: s is paused with the job, its progress is the
// item's, and its last values become the item's. Set Host first, if at all.
func (it *Item) RunSubtask(s *engine.Subtask) error {
	it.mu.Lock()
	it.subtask, it.host = s, it.Host
	it.passSignals()
	it.mu.Unlock()

	err := s.Run(it.ctx)

	it.mu.Lock()
	it.subtask, it.host, it.killed = nil, "", false
	it.mu.Unlock()
	report := s.Report()
	it.Values, it.PeakMemory, it.cpuTime = report.Values, report.Usage.PeakMemory, report.Usage.CPUTime
	return err
}

func (it *Item) setPaused(paused bool) {
	it.mu.Lock()
	defer it.mu.Unlock()
	it.paused = paused
	it.passSignals()
}

func (it *Item) kill() {
	it.mu.Lock()
	defer it.mu.Unlock()
	it.killed = it.subtask != nil
	it.passSignals()
}

func (it *Item) passSignals() {
	if it.subtask == nil {
		return
	}
	it.subtask.SetPaused(it.paused)
	if it.killed {
		it.subtask.Kill()
	}
}

// status needs the run's mutex. It adds what the item takes of this machine to usage.
func (it *Item) status(now time.Duration, usage *stats.Usage) stats.RunningItem {
	status := stats.RunningItem{Index: it.Index, Elapsed: max(now-it.started, 0)}
	if bits := it.progress.Load(); bits != 0 {
		status.Progress, status.HasProgress = math.Float64frombits(bits-1), true
	}
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.subtask != nil {
		report := it.subtask.Report()
		status.Progress, status.HasProgress = it.subtask.Progress()
		status.Host, status.Summary = it.host, report.Summary
		if usage.CPUTime += report.Usage.CPUTime; it.host == "" {
			usage.CPU, usage.Memory = usage.CPU+report.Usage.CPU, usage.Memory+report.Usage.Memory
		}
	}
	return status
}
