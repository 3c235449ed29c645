package detail

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/chart"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

const (
	gutter                         = 4  // between things side by side
	minShapesWidth                 = 20 // that a table leaves to the shapes beside it
	minChartHeight, maxChartHeight = 3, 16
	minBannerHeight                = 28
	// fullShapesHeight is the most lines that shapes take on a page with no limit.
	fullShapesHeight = 40
)

// Box is the border of the job's detail.
func (m *Model) Box(focused bool) paint.Box {
	t, j := m.theme, m.job
	box := paint.Box{Border: t.Faint, Title: t.Strong.Text(jobs.Title(j.Status))}
	if !j.Suggested() {
		box.Corner = t.Muted.Text(fmt.Sprint("job ", j.ID))
	}
	if focused {
		box.Border, box.Title = t.Accent, t.Title.Text(jobs.Title(j.Status))
	}
	switch {
	case m.pager == nil:
		box.Foot = t.Muted.Text(j.Report.Hint)
	case !m.showsItems():
		box.Foot = m.footnote()
	}
	return box
}

// View draws the detail: all of it on the full screen, and else the most telling part.
func (m *Model) View(width, height int) paint.Block {
	switch {
	case m.showsItems():
		head := m.shortFacts(width, false).Head(height / 3)
		return paint.Sections(head, m.items.View(m.theme, width, height-head.Height()-min(head.Height(), 1), m.pager != nil))
	case m.pager != nil:
		return paint.Stack(m.banner, m.pager.View())
	}
	return m.compactView(width, height)
}

// compactView draws the most useful part of the job's report, in at most height lines.
func (m *Model) compactView(width, height int) paint.Block {
	t, j, report, log := m.theme, m.job, m.job.Report, m.logView()
	head := m.withCurves(width, height, log.Height())
	switch {
	case head.Height() > 0:
	case j.External:
		head = m.shortFacts(width, false).Head(max(height*2/3, 1))
	case m.hasOnlyFacts():
		return m.withSpeedChart(width, height)
	default:
		head = m.overview(width, height, true).Head(max(height*2/3, 1))
	}
	room := height - head.Height() - 1

	var body paint.Block
	switch {
	case j.Stack != "":
		body = t.Muted.Wrap(j.Stack, width)
	case len(report.Table.Rows) > 0:
		rows := report.Table.Rows[max(len(report.Table.Rows)-max(room-1, 0), 0):]
		table := t.Table(report.Table.Header, rows)
		if len(report.Pictures) > 0 {
			table = table.Within(width - gutter - minShapesWidth)
		}
		body = m.besideShapes(table.Within(width), report.Pictures, width, room)
	case len(report.Pictures) > 0:
		body = t.Shapes(report.Pictures, width, room)
	case report.Preview != "":
		body = t.Plain.Wrap(report.Preview, width)
	case log.Height() == 0:
		body = m.milestonesView(width, room)
	default:
		milestones := m.milestonesView(width, room/3)
		body = paint.Sections(milestones, log.Tail(room-milestones.Height()-min(milestones.Height(), 1)))
	}
	return paint.Sections(head, body)
}

// hasOnlyFacts reports whether the job has no stack, table, picture, milestone, text or log to show.
func (m *Model) hasOnlyFacts() bool {
	j, report := m.job, &m.job.Report
	return j.Stack == "" && report.Preview == "" && len(report.Table.Rows)+len(report.Pictures)+len(j.Milestones)+m.logView().Height() == 0
}

// withCurves draws the short facts above the job's curves, or nothing if there is no curve or no room.
// It leaves up to a quarter of the height to the log, or half if the only curves are CPU and memory.
func (m *Model) withCurves(width, height, logLines int) paint.Block {
	report := m.job.Report
	if len(report.Curves)+len(report.Usage.CPUCurve.Points) == 0 {
		return paint.Block{}
	}
	head := m.shortFacts(width, true).Head(height / 3)
	room := height - head.Height() - 1
	forLog := room / 4
	if len(report.Curves) == 0 {
		forLog = room / 2
	}
	if logLines > 0 {
		room -= 1 + min(logLines, forLog)
	}
	curves := chart.View(m.theme, report, width, min(room, maxChartHeight))
	if curves.Height() == 0 {
		return paint.Block{}
	}
	return paint.Sections(head, curves)
}

// withSpeedChart is the overview of a job that has nothing else to show.
func (m *Model) withSpeedChart(width, height int) paint.Block {
	head := m.overview(width, height, true)
	room := height - head.Height() - 2
	if len(m.job.Speeds) == 0 || room < minChartHeight {
		return head
	}
	return paint.Sections(m.overview(width, height, false), m.speedChart(width, min(room, maxChartHeight)))
}

// logView is the end of the job's log, with its unfinished last line.
func (m *Model) logView() paint.Block {
	style, lines := m.theme.Plain, m.logEnd
	if len(lines) == 0 {
		lines = m.job.Log.Lines()
	}
	log := paint.Lazy(len(lines), func(i int) paint.Text { return style.Coloured(lines[i]) })
	if m.job.Report.Tail == "" {
		return log
	}
	return paint.Stack(log, paint.Lines(style.Coloured(m.job.Report.Tail)))
}

// overview draws the job's messages, its first few values and its timing.
func (m *Model) overview(width, values int, sparkline bool) paint.Block {
	return paint.Sections(paint.Stack(m.messages(width), m.facts(width, values, sparkline)), m.lists(width))
}

// messages are the job's reason, warnings and summary.
func (m *Model) messages(width int) paint.Block {
	t, j := m.theme, m.job
	var messages []paint.Block
	add := func(applies bool, style paint.Style, text string) {
		if applies {
			messages = append(messages, style.Wrap(printable.Text(text), width))
		}
	}
	add(j.Reason != "" && j.State == engine.Waiting, t.Accent, "waiting "+j.Reason)
	add(j.Reason != "" && j.State == engine.Failed, t.Bad, j.Reason)
	add(j.Reason != "" && j.State != engine.Waiting && j.State != engine.Failed, t.Warning, j.Reason)
	add(j.Stopping && j.External, t.Warning, "stopping: cancel again to kill it")
	add(j.SaveError != "", t.Bad, "not being saved: "+j.SaveError)
	add(j.Stalled, t.Warning, "stalled: its progress has stood still for unusually long")
	add(j.Report.AwaitsInput && j.State.Alive(), t.Warning, "waiting for input"+m.attachHint())
	add(j.Pausing, t.Warning, "pausing: it runs on until it next yields")
	add(j.Owner.Remote && j.State.Alive(), t.Accent, "on "+j.Owner.Host+", and shown as it was last saved")
	summaryStyle := t.Accent
	if j.State == engine.Done {
		summaryStyle = t.Good
	}
	// A program's summary is its last line, which its reason may quote too.
	summary, log := j.Report.Summary, m.logView()
	inLog := summary == strings.TrimSpace(ansi.Strip(log.Line(log.Height()-1).String()))
	add(!inLog && !strings.Contains(j.Reason, summary) && summary != j.Report.Values.String(), summaryStyle, summary)
	return paint.Stack(messages...)
}

func (m *Model) attachHint() string {
	if attach := m.keys.Job.Attach; attach.Enabled() && m.job.Report.Socket != "" {
		return ": press " + attach.Help().Key + " to type into it"
	}
	return ""
}

func (m *Model) besideShapes(table paint.Table, shapes []string, width, height int) paint.Block {
	column := table.Width() + gutter
	if len(shapes) == 0 || column >= width {
		return table.Block()
	}
	return paint.Beside(table.Block(), column, m.theme.Shapes(shapes, width-column, height))
}

// speedChart is a large form of the speed sparkline, for room that would be empty.
func (m *Model) speedChart(width, height int) paint.Block {
	t, j := m.theme, m.job
	label := paint.JoinWith(paint.Space(1), t.Muted.Text("speed"), m.rateView())
	axis := paint.Join(label, paint.Space(1), t.Faint.Repeat("╌", width-label.Width()-1))
	return paint.Stack(t.Chart(j.Speeds, width, height), paint.Lines(axis))
}
