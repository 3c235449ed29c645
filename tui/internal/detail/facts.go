package detail

import (
	"fmt"
	"slices"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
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
		facts[i] = m.valueFact(value)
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

// shortFacts draws the job's messages, and then its facts several to a line. With charted, it leaves
// out the values that have a curve.
func (m *Model) shortFacts(width int, charted bool) paint.Block {
	t, report := m.theme, m.job.Report
	var facts []paint.Fact
	singles, _ := splitLists(report.Values)
	for _, value := range singles {
		hasCurve := slices.ContainsFunc(report.Curves, func(curve stats.Curve) bool { return curve.Name == value.Name })
		if report.Items == nil && (!charted || !hasCurve) { // a job of items counts them in its summary
			facts = append(facts, m.valueFact(value))
		}
	}
	if rate := m.rateView(); rate.Width() > 0 {
		facts = append(facts, paint.Fact{Label: "speed", Lines: paint.Lines(rate)})
	}
	return paint.Stack(m.messages(width), t.InlineFacts(width, append(facts, m.timingFacts(false)...)...), m.lists(width))
}

func (m *Model) valueFact(value engine.Value) paint.Fact {
	return paint.Fact{Label: value.Name, Lines: paint.Lines(m.theme.Strong.Text(format.Items(value)[0]))}
}

func (m *Model) timing(width int, sparkline bool) paint.Block {
	t, facts := m.theme, m.timingFacts(true)
	if rate := m.rateView(); sparkline && len(m.job.Speeds) > 0 {
		line := t.Chart(m.job.Speeds, width-t.LabelColumn("elapsed")-max(rate.Width()+1, rateWidth), 1).Line(0)
		facts = slices.Insert(facts, 0, paint.Fact{Label: "speed", Lines: paint.Lines(paint.JoinWith(paint.Space(1), line, rate))})
	}
	return t.Facts(facts...)
}

// timingFacts are a job's times and its use of the machine, in full or else in short.
func (m *Model) timingFacts(full bool) (facts []paint.Fact) {
	t, j := m.theme, m.job
	add := func(label string, parts ...paint.Text) {
		facts = append(facts, paint.Fact{Label: label, Lines: paint.Lines(paint.JoinWith(paint.Space(1), parts...))})
	}
	switch {
	case !j.State.Alive() && j.Elapsed > 0:
		add("elapsed", t.Plain.Text(format.Duration(j.Elapsed)))
	case j.State.Alive() && j.Report.Items != nil && !full: // its row has the time left, and these facts should fit one line
		add("elapsed", t.Plain.Text(format.Clock(j.Elapsed)))
	case j.State.Alive() && j.ETA > 0, j.State == engine.Running && j.EstimatedETA > 0:
		add("elapsed", t.Plain.Text(format.Clock(j.Elapsed)), t.Muted.Text("· "+format.TimeLeft(j.Status)+" left"))
	case j.State == engine.Running || j.Elapsed > 0:
		add("elapsed", t.Plain.Text(format.Clock(j.Elapsed)))
	}
	if j.State.Alive() && j.Report.Following != "" {
		add("reading", t.Plain.Text(j.Report.Following))
	}
	usage := j.Report.Usage
	if j.State.Alive() && (usage.Memory > 0 || j.Report.Items != nil && usage.PeakMemory > 0) { // between two items it uses none
		var total, peak paint.Text
		if full {
			total, peak = t.Muted.Text("· "+format.Clock(usage.CPUTime)+" in all"), t.Muted.Text("· peak "+format.Bytes(usage.PeakMemory))
		}
		add("cpu", t.Plain.Text(format.Cores(usage.CPU)), total)
		add("memory", t.Plain.Text(format.Bytes(usage.Memory)), peak)
	} else if usage.PeakMemory > 0 {
		add("cpu", t.Plain.Text(format.Duration(usage.CPUTime)))
		add("memory", t.Plain.Text(format.Bytes(usage.PeakMemory)), t.Muted.Text("at its peak"))
	}
	switch {
	case j.Saved.IsZero() || !full:
	case j.State == engine.Running:
		add("saved", t.Plain.Text(format.Ago(time.Since(j.Saved))))
	default: // a stopped job is not redrawn, so "ago" would go stale
		add("saved", t.Plain.Text(format.When(j.Saved, time.Now())))
	}
	if j.Priority > engine.MinPriority {
		add("priority", t.Plain.Text(fmt.Sprint(j.Priority)))
	}
	if j.Retried > 0 {
		add("retries", t.Plain.Text(fmt.Sprint(j.Retried)))
	}
	return facts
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
