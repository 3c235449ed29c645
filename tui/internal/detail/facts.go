package detail

import (
	"fmt"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

const (
	timingWidth = 32 // the least that the timing needs beside the values
	rateWidth   = len(" 999 MB/s  ")
)

// facts are a job's single values and its timing, side by side if they fit.
func (m *Model) facts(width, most int, sparkline bool) paint.Block {
	j := m.job
	singles, _ := splitLists(j.Report.Values)
	singles = singles[:min(len(singles), most)]
	facts := make([]paint.Fact, len(singles))
	for i, value := range singles {
		facts[i] = paint.Fact{Label: value.Name, Lines: paint.Lines(m.theme.Strong.Text(format.Items(value)[0]))}
	}
	if len(facts) == 0 {
		return m.timing(width, sparkline)
	}
	values := m.theme.Facts(facts...)
	column := max(values.Width()+gutter, min(width/2, 60))
	if width-column < timingWidth {
		return paint.Stack(values, m.timing(width, sparkline))
	}
	return paint.Beside(values, column, m.timing(width-column, sparkline))
}

func (m *Model) timing(width int, sparkline bool) paint.Block {
	t, j := m.theme, m.job
	var facts []paint.Fact
	add := func(label string, parts ...paint.Text) {
		facts = append(facts, paint.Fact{Label: label, Lines: paint.Lines(paint.JoinWith(paint.Space(1), parts...))})
	}
	if rate := m.rateView(); sparkline && len(j.Speeds) > 0 {
		add("speed", t.Chart(j.Speeds, width-t.LabelColumn("elapsed")-max(rate.Width()+1, rateWidth), 1).Line(0), rate)
	}
	switch {
	case !j.State.Alive() && j.Elapsed > 0:
		add("elapsed", t.Plain.Text(format.Duration(j.Elapsed)))
	case j.State.Alive() && j.ETA > 0:
		add("elapsed", t.Plain.Text(format.Clock(j.Elapsed)), t.Muted.Text("· "+format.Countdown(j.ETA)+" left"))
	case j.State == engine.Running && j.EstimatedETA > 0:
		add("elapsed", t.Plain.Text(format.Clock(j.Elapsed)), t.Muted.Text("· ~"+format.Countdown(j.EstimatedETA)+" left"))
	case j.State == engine.Running || j.Elapsed > 0:
		add("elapsed", t.Plain.Text(format.Clock(j.Elapsed)))
	}
	if j.State.Alive() && j.Report.Following != "" {
		add("reading", t.Plain.Text(j.Report.Following))
	}
	usage := j.Report.Usage
	if j.State.Alive() && usage.Memory > 0 {
		add("cpu", t.Plain.Text(format.Cores(usage.CPU)), t.Muted.Text("· "+format.Duration(usage.CPUTime)+" in all"))
		add("memory", t.Plain.Text(format.Bytes(usage.Memory)), t.Muted.Text("· peak "+format.Bytes(usage.PeakMemory)))
	} else if usage.PeakMemory > 0 {
		add("cpu", t.Plain.Text(format.Duration(usage.CPUTime)))
		add("memory", t.Plain.Text(format.Bytes(usage.PeakMemory)), t.Muted.Text("at its peak"))
	}
	switch {
	case j.Saved.IsZero():
	case j.State == engine.Running:
		add("saved", t.Plain.Text(format.Ago(time.Since(j.Saved))))
	default: // no tick would keep an age true
		add("saved", t.Plain.Text(format.When(j.Saved, time.Now())))
	}
	if j.Priority > engine.MinPriority {
		add("priority", t.Plain.Text(fmt.Sprint(j.Priority)))
	}
	if j.Retried > 0 {
		add("retries", t.Plain.Text(fmt.Sprint(j.Retried)))
	}
	return m.theme.Facts(facts...)
}

func (m *Model) rateView() paint.Text {
	j := m.job
	if j.Rate == 0 {
		return paint.Text{}
	}
	return m.theme.Plain.Text(format.Rate(j.Rate, j.Report.Unit))
}

// lists are the values that are lists, each as a grid with its latest item in bold.
func (m *Model) lists(width int) paint.Block {
	t, j := m.theme, m.job
	_, lists := splitLists(j.Report.Values)
	column := 0
	for _, value := range j.Report.Values {
		column = max(column, t.LabelColumn(value.Name))
	}
	var grids []paint.Block
	for _, value := range lists {
		items := format.Items(value)
		if len(items) == 0 {
			continue
		}
		grid := paint.GridFor(items, width-column).Draw(items, t.Plain, t.Strong)
		grids = append(grids, paint.Beside(paint.Lines(t.Muted.Text(value.Name).Cut(paint.MaxLabelWidth)), column, grid))
	}
	return paint.Stack(grids...)
}

func splitLists(values engine.Values) (singles, lists engine.Values) {
	for _, value := range values {
		if value.Kind == engine.KindInts {
			lists = append(lists, value)
		} else {
			singles = append(singles, value)
		}
	}
	return singles, lists
}
