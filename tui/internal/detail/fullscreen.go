package detail

import (
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/chart"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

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

// bannerView keeps the curves in view above the log. A short screen has it only
// for curves of the job's own values, and only while the log is being followed.
func (m *Model) bannerView(width, height int) paint.Block {
	report := m.job.Report
	if m.showsOutput || height < minBannerHeight && (len(report.Curves) == 0 || m.scrolled) {
		return paint.Block{}
	}
	banner := chart.View(m.theme, report, width, height*11/20)
	if banner.Height() == 0 {
		return banner
	}
	return paint.Stack(banner, paint.Lines(m.theme.Faint.Repeat("╌", width)))
}

// pageHead is all that a job reports but its log, which follows on the page.
func (m *Model) pageHead(width, height int) paint.Block {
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
	if len(report.Table.Rows) == 0 { // a table already holds the milestones
		milestones = m.milestonesView(width, math.MaxInt)
	}
	if !m.showsOutput && !m.hasLog() { // else the whole text follows
		preview = t.Plain.Wrap(report.Preview, width)
	}
	notes := paint.Stack(m.originView(width), t.Muted.Wrap(report.Hint, width))
	overview := m.overview(width, len(report.Values), true)
	if room := height - notes.Height() - 1; !j.External && !m.showsOutput && m.hasOnlyFacts() && overview.Height() < room {
		overview = m.withSpeedChart(width, room)
	}
	return paint.Sections(
		overview,
		notes,
		t.Muted.Wrap(j.Stack, width),
		curves,
		figures,
		milestones,
		preview,
	)
}

// originView is where and when the job was made.
func (m *Model) originView(width int) paint.Block {
	j := m.job
	var parts []string
	if !j.Created.IsZero() {
		parts = append(parts, "created "+format.When(j.Created, time.Now()))
	}
	if j.Dir != "" {
		parts = append(parts, "in "+j.Dir)
	}
	if title := jobs.Title(j.Status); len(title) > width/2 { // the border may have cut it short
		parts = append(parts, "as "+title)
	}
	return m.theme.Muted.Wrap(printable.Text(strings.Join(parts, " ")), width)
}
