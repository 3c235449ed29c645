// Package items runs the many items of one job. They finish in any order, each
// with an outcome of its own, and the job shows one bar and one time left.
//
// A [Runner] decides what runs when. A [Recorder] keeps the outcomes and logs in
// the job's directory, beside its [Inputs], and [Results] reads them all back.
package items

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
)

// A Runner describes a job's items, which are numbered from 0.
// Its task must be External, since the items hold no slot of the engine's.
type Runner struct {
	Total int
	// Skip, if set, is asked once about each item, and picks those that are done already.
	Skip func(index int) bool
	// LeftRemote are the items that a killed run left on other machines, where they
	// may still be running. They start only after [RemoteHandover].
	LeftRemote map[int]bool
	// Executors run the items, side by side.
	Executors []Executor

	Limit    int           // the most that run at once on all executors; zero means no limit
	Retries  int           // further attempts at an item that fails or times out
	Timeout  time.Duration // for each attempt, without pauses; zero means none
	FailFast bool          // the first failure stops the other items

	// Ended, if set, is called at the end of each attempt, before it is counted
	// and before its Place is released. Calls overlap. An error stops the job.
	Ended func(*Outcome) error
	// Label, if set, names an item in the job's report. It may be called from any goroutine.
	Label func(index int) string
	// Sizes, if set, gives figures that an item's length may follow, such as the
	// numbers among its inputs, each in the same place for every item. It is called in
	// the background, and a figure counts in the time left only if it proves to predict well.
	Sizes func(index int) []float64
}

// An Executor is one way to run items: on this machine, or on others.
type Executor struct {
	// Width is the most items that it runs at once. Goroutines are made as needed.
	Width int
	// Reserve waits for room to run one item, which is chosen only afterwards.
	// An error stops the job, unless ctx has ended.
	Reserve func(ctx context.Context) (Place, error)
	// Run runs an item that needs no room. It is used if Reserve is nil.
	// The job is shown as pausing until such items have ended.
	Run func(*Item) error
}

// A Place is room for one item.
type Place interface {
	// Run is called at most once. See [Item] for what it must do.
	Run(*Item) error
	Release()
}

// ErrNotRun, from an item, puts it back to be run again without using a retry.
var ErrNotRun = errors.New("the item was not run")

// Run runs the items, and reports on them through w. It returns when none is
// running: nil if all are done, a [*FailedError] if any failed or was
// cancelled, or [engine.ErrStopped]. While the job is paused no item starts.
func (r Runner) Run(w *engine.Worker) error {
	return r.RunContext(w.Context(), w)
}

// RunContext is Run under ctx, which must end when w's context does. The items' contexts come from it.
func (r Runner) RunContext(ctx context.Context, w *engine.Worker) error {
	return newRun(r, w).execute(ctx)
}

// A FailedError says how many of a job's items are not done.
type FailedError struct {
	stats.ItemCounts
	// First is the outcome of the first item to fail or be cancelled, and Label its label.
	First Outcome
	Label string
}

func (e *FailedError) Error() string {
	var text string
	switch total := plural(e.Total); {
	case e.Cancelled == 0:
		text = fmt.Sprintf("%s of %s failed", comma(e.Failed), total)
	case e.Failed == 0:
		text = fmt.Sprintf("%s of %s cancelled", comma(e.Cancelled), total)
	default:
		text = fmt.Sprintf("%s of %s failed, %s cancelled", comma(e.Failed), total, comma(e.Cancelled))
	}
	if left := e.Total - e.Ended(); left > 0 {
		text += fmt.Sprintf(", %s left undone", comma(left))
	}
	if e.First.State == Failed {
		text += "; " + Name(e.First.Index, e.Label) + ": " + e.First.Reason
	}
	return text
}

// Name is how a message names an item: by its number, and by its label if that says more.
func Name(index int, label string) string {
	number := strconv.Itoa(index + 1)
	if label == "" || label == number {
		return "item " + number
	}
	return "item " + number + " (" + label + ")"
}

// RetryMessage, sent to a running job, has its failed and cancelled items run again.
const RetryMessage = "retry failed"

const cancelPrefix = "cancel item "

// CancelMessage, sent to a running job, cancels one item. A second one kills its program.
func CancelMessage(index int) string { return cancelPrefix + strconv.Itoa(index+1) }
