package items

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/stats"
)

const (
	// maxShown is the most running items in a report.
	maxShown = 64
	// maxLabel is the length of a label or a summary there, in characters.
	maxLabel = 120
)

// report tells the job how its items stand.
func (r *run) report() {
	r.mu.Lock()
	now, counts, usage, over := r.clock.Elapsed(), r.counts, r.usage, r.over
	running := make([]stats.RunningItem, 0, r.running)
	for _, l := range r.lanes {
		if l.running {
			running = append(running, l.status(now, &usage))
		}
	}
	r.usage.PeakMemory = max(r.usage.PeakMemory, usage.Memory)
	usage.PeakMemory = r.usage.PeakMemory
	left := r.estimator.timeLeft(now, running, r.states, counts)
	newlyEnded := r.estimator.takeCount()
	r.mu.Unlock()

	progress := float64(counts.Ended())
	if over { // another run would begin here
		progress = float64(counts.Done)
	}
	for _, item := range running {
		progress += item.Progress
	}
	slices.SortFunc(running, func(a, b stats.RunningItem) int { return cmp.Compare(a.Index, b.Index) })
	shown := slices.Clone(running[:min(len(running), maxShown)])
	for i := range shown {
		shown[i].Label, shown[i].Summary = r.label(shown[i].Index), printable.Shorten(shown[i].Summary, maxLabel)
	}

	summary, step := comma(counts.Done)+" of "+plural(counts.Total)+" done", comma(counts.Done)+"/"+comma(counts.Total)
	if counts.Done == counts.Total {
		summary = plural(counts.Total)
	}
	if counts.Failed > 0 {
		summary += ", " + comma(counts.Failed) + " failed"
		step += ", " + comma(counts.Failed) + " failed"
	}
	if counts.Cancelled > 0 {
		summary += ", " + comma(counts.Cancelled) + " cancelled"
	}
	r.w.Count(newlyEnded)
	r.w.Progress(progress / float64(max(counts.Total, 1)))
	r.w.TimeLeft(left)
	r.w.Report(engine.Report{
		Summary: summary, Step: step, Unit: "items", Usage: usage,
		Values: engine.Values{engine.Int("items", counts.Total), engine.Int("done", counts.Done), engine.Int("failed", counts.Failed)},
		Items:  &stats.Items{ItemCounts: counts, Active: len(running), Running: shown},
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reported = counts
}

func (r *run) label(index int) string {
	if r.Label == nil {
		return ""
	}
	return printable.Shorten(r.Label(index), maxLabel)
}

func comma(n int) string { return humanize.Comma(int64(n)) }

func plural(n int) string {
	if n == 1 {
		return "1 item"
	}
	return comma(n) + " items"
}
