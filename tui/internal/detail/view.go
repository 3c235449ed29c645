package detail

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/chart"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/paint"
)

const (
	gutter                         = 4  // between things side by side
	minShapesWidth                 = 20 // that a table leaves to the shapes beside it
	minChartHeight, maxChartHeight = 3, 16
	minHeightForBanner             = 28
	// fullShapesHeight is the most lines that shapes take on a page with no limit.
	fullShapesHeight = 40
)

// Box is the border of the job's detail.
func (m *Model) Box(focused bool) paint.Box {
	t, j := m.theme, m.job
	box := paint.Box{Border: t.Faint, Title: t.Strong.Text(j.Title())}
	if !j.Suggested() {
		box.Corner = t.Muted.Text(fmt.Sprint("job ", j.ID))
	}
	if focused {
		box.Border, box.Title = t.Accent, t.Title.Text(j.Title())
	}
	switch {
	case m.pager == nil:
		box.Foot = t.Muted.Text(j.Report.Hint)
	case !m.showsPane():
		box.Foot = m.footnote()
	}
	return box
}

// footnote says which text is on the full screen, and where in it the reader is.
func (m *Model) footnote() paint.Text {
	t := m.theme
	var text, following paint.Text
	if m.showsOutput {
		text = t.Muted.Text(filepath.Base(m.job.Output))
	}
	position := m.pager.Position()
	if m.pager.Following() && m.job.State.Alive() && position != "" {
		following = t.Muted.Text("following")
	}
	return paint.JoinWith(t.Faint.Text(" · "), text, following, t.Muted.Text(position))
}

// View draws the detail: all of it on the full screen, and else the most telling part.
func (m *Model) View(width, height int) paint.Block {
	switch {
	case m.showsPane():
		head := m.brief(width, false).Head(height / 3)
		return paint.Sections(head, m.pane.View(m.theme, width, height-head.Height()-min(head.Height(), 1), m.pager != nil))
	case m.pager != nil:
		return paint.Stack(m.banner, m.pager.View())
	}
	return m.digest(width, height)
}

// digest is the most telling of what a job reports, in at most height lines.
func (m *Model) digest(width, height int) paint.Block {
	t, j, report, log := m.theme, m.job, m.job.Report, m.logView()
	bodyless := j.Stack == "" && len(report.Table.Rows)+len(report.Pictures)+len(j.Milestones)+log.Height() == 0 && report.Preview == ""
	head := m.withCurves(width, height, log.Height())
	switch {
	case head.Height() > 0:
	case j.External:
		head = m.brief(width, false).Head(max(height*2/3, 1))
	case bodyless:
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

// withCurves is the brief over the job's curves, or empty if there is none or no
// room. Of height lines, it leaves some to a log of that length: a quarter, or
// half if the curves are only those of the cores and memory.
func (m *Model) withCurves(width, height, logLines int) paint.Block {
	report := m.job.Report
	if len(report.Curves)+len(report.Usage.CPUCurve.Points) == 0 {
		return paint.Block{}
	}
	head := m.brief(width, true).Head(height / 3)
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

// bannerView keeps the curves in view above the log on a tall screen, and is otherwise empty.
func (m *Model) bannerView(width, height int) paint.Block {
	if height < minHeightForBanner || m.showsOutput {
		return paint.Block{}
	}
	banner := m.withCurves(width, height/2, 0)
	if banner.Height() == 0 {
		return banner
	}
	return paint.Stack(banner, paint.Lines(m.theme.Faint.Repeat("╌", width)))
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
	ink, lines := m.theme.Plain, m.logEnd
	if len(lines) == 0 {
		lines = m.job.Log.Lines()
	}
	log := paint.Lazy(len(lines), func(i int) paint.Text { return ink.Coloured(lines[i]) })
	if m.job.Report.Tail == "" {
		return log
	}
	return paint.Stack(log, paint.Lines(ink.Coloured(m.job.Report.Tail)))
}

// pageHead is all that a job reports but its log, which follows on the page.
func (m *Model) pageHead(width int) paint.Block {
	t, j, report := m.theme, m.job, m.job.Report
	table := t.Table(report.Table.Header, report.Table.Rows)
	figures := paint.Sections(table.Block(), t.Shapes(report.Pictures, width, fullShapesHeight))
	if len(report.Table.Rows) > 0 && width-table.Width()-gutter >= minShapesWidth {
		figures = m.besideShapes(table, report.Pictures, width, fullShapesHeight)
	}
	var curves, milestones, preview paint.Block
	if m.banner.Height() == 0 {
		curves = chart.View(t, report, width, maxChartHeight)
	}
	if len(report.Table.Rows) == 0 { // a table is its milestones, summed up
		milestones = m.milestonesView(width, math.MaxInt)
	}
	if !m.showsOutput && !m.hasLog() { // else the whole text follows
		preview = t.Plain.Wrap(report.Preview, width)
	}
	return paint.Sections(
		m.overview(width, len(report.Values), true),
		paint.Stack(m.provenance(width), t.Muted.Wrap(report.Hint, width)),
		t.Muted.Wrap(j.Stack, width),
		curves,
		figures,
		milestones,
		preview,
	)
}

// overview is a job's remarks, at most so many of its values, and its timing.
func (m *Model) overview(width, values int, sparkline bool) paint.Block {
	return paint.Sections(paint.Stack(m.remarks(width), m.facts(width, values, sparkline)), m.lists(width))
}

// remarks are what the user should know before reading a job's figures.
func (m *Model) remarks(width int) paint.Block {
	t, j := m.theme, m.job
	var remarks []paint.Block
	remark := func(applies bool, ink paint.Ink, text string) {
		if applies {
			remarks = append(remarks, ink.Wrap(printable.Text(text), width))
		}
	}
	remark(j.Reason != "" && j.State == engine.Waiting, t.Accent, "waiting "+j.Reason)
	remark(j.Reason != "" && j.State == engine.Failed, t.Bad, j.Reason)
	remark(j.Reason != "" && j.State != engine.Waiting && j.State != engine.Failed, t.Warning, j.Reason)
	remark(j.Stopping && j.External, t.Warning, "stopping: cancel again to kill it")
	remark(j.SaveError != "", t.Bad, "not being saved: "+j.SaveError)
	remark(j.Stalled, t.Warning, "stalled: its progress has stood still for unusually long")
	remark(j.Report.AwaitsInput && j.State.Alive(), t.Warning, "waiting for input"+m.attachAdvice())
	remark(j.Pausing, t.Warning, "pausing: it runs on until it next yields")
	remark(j.Owner.Remote && j.State.Alive(), t.Accent, "on "+j.Owner.Host+", and shown as it was last saved")
	summaryInk := t.Accent
	if j.State == engine.Done {
		summaryInk = t.Good
	}
	inLog := j.Report.Summary == strings.TrimSpace(ansi.Strip(j.LastLine()))
	remark(j.Report.Summary != "" && !inLog && j.Report.Summary != j.Report.Values.String(), summaryInk, j.Report.Summary)
	return paint.Stack(remarks...)
}

func (m *Model) attachAdvice() string {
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

// speedChart is the sparkline writ large, over an axis, for lines that would be empty.
func (m *Model) speedChart(width, height int) paint.Block {
	t, j := m.theme, m.job
	label := paint.JoinWith(paint.Space(1), t.Muted.Text("speed"), m.rateView())
	axis := paint.Join(label, paint.Space(1), t.Faint.Repeat("╌", width-label.Width()-1))
	return paint.Stack(t.Chart(j.Speeds, width, height), paint.Lines(axis))
}

// provenance is where and when the job was made.
func (m *Model) provenance(width int) paint.Block {
	j := m.job
	var parts []string
	if !j.Created.IsZero() {
		parts = append(parts, "created "+format.When(j.Created, time.Now()))
	}
	if j.Dir != "" {
		parts = append(parts, "in "+j.Dir)
	}
	if len(j.Title()) > width/2 { // the border may have cut it short
		parts = append(parts, "as "+j.Title())
	}
	return m.theme.Muted.Wrap(printable.Text(strings.Join(parts, " ")), width)
}
