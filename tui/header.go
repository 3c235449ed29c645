package tui

import (
	"slices"

	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

const (
	headerGap                    = 3
	minOverallBar, maxOverallBar = 8, 40
	// overallFigures is the room for the overall percentage and time left. It is fixed so that the bar keeps its length.
	overallFigures = len(" 99% ~10:00 left")
)

// headerView is the program's name, the progress of all live work, the number
// of jobs in each state, and the use of the limits.
func (d *Dashboard) headerView(width int) paint.Text {
	t, summary := d.c.theme, d.c.set.Summary()
	left := t.Badge.Text(" " + d.c.options.Name + " ").Cut(max(width/3, len(" quern ")))
	if d.history != nil {
		left = paint.Join(left, t.Strong.Text("  history"))
	}
	if filter := d.list().Filter(); filter != "" {
		left = paint.Join(left, t.Accent.Text("  /"+filter).Cut(width/4))
	}

	var counts []paint.Text
	for state, n := range summary.Counts.All {
		counts = append(counts, paint.Join(joblist.StateLookOf(t, state).Style.Text(format.Count(n)), t.Muted.Text(" "+string(state))))
	}
	room, reserved := width-left.Width()-2, 0
	if summary.Batch.Alive() > 0 && (summary.HasProgress || summary.Left > 0) && room >= 3*overallFigures {
		reserved = minOverallBar + overallFigures + 2
	}
	right := fitCounts(t, counts, d.limitsView(), room-reserved)
	if reserved > 0 {
		// Steps of four keep the bar still when a count gains a digit.
		bar := min(minOverallBar+(room-reserved-right.Width())/4*4, maxOverallBar)
		left = paint.Join(left, paint.Space(2), overallView(t, summary, bar))
	}
	return paint.Spread(left, right, width)
}

// fitCounts lays out the counts and the limits in room cells. To fit, it first drops all counts but
// two, then the limits from the last, and then the other counts.
func fitCounts(t *paint.Theme, counts, limits []paint.Text, room int) paint.Text {
	for {
		text := paint.JoinWith(paint.Space(headerGap), slices.Insert(slices.Clip(limits), 0, paint.JoinWith(t.Faint.Text(" · "), counts...))...)
		switch {
		case text.Width() <= room || text.Width() == 0:
			return text
		case len(counts) > 2 || len(limits) == 0:
			counts = counts[:len(counts)-1]
		default:
			limits = limits[:len(limits)-1]
		}
	}
}

func overallView(t *paint.Theme, summary jobs.Summary, barWidth int) paint.Text {
	var bar, percent, left paint.Text
	if summary.HasProgress {
		barState := paint.BarRunning
		if !summary.IsRunning() {
			barState = paint.BarPaused
		}
		bar, percent = t.Bar(min(summary.Progress, 0.999), barWidth, barState), t.Plain.Text(format.Count(summary.Percent())+"%")
	}
	if summary.Left > 0 {
		text := format.Countdown(summary.Left)
		if summary.Estimated {
			text = "~" + text
		}
		left = paint.Join(t.Plain.Text(text), t.Muted.Text(" left"))
	}
	return paint.JoinWith(paint.Space(1), bar, percent, left)
}

// limitsView shows the use of the cores and of each named limit, and of memory once a twentieth of it
// is set aside.
func (d *Dashboard) limitsView() (limits []paint.Text) {
	t, in := d.c.theme, d.inspector.last
	if in.Limits.Cores > 0 {
		limits = append(limits, paint.Join(t.Muted.Text("cores "), meter(t, len(d.inspector.coreHolders()), in.Limits.Cores)))
	}
	for _, limit := range in.Named {
		limits = append(limits, paint.Join(t.Muted.Text(limit.Name+" "), meter(t, limit.Used, limit.Size)))
	}
	if in.Memory > 0 && in.Memory >= in.Limits.Memory/20 {
		limits = append(limits, t.Muted.Text("memory "+format.Bytes(in.Memory)+"/"+format.Bytes(in.Limits.Memory)))
	}
	return limits
}
