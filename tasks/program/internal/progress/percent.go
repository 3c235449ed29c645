package progress

import "github.com/quern-tui/quern/tasks/program/internal/screen"

// A plainPercent follows a percentage that has no drawn bar, to tell progress
// from a remark, which stands still, and from a measurement, which also falls.
type plainPercent struct {
	label     string
	value     float64
	rose      bool
	dismissed string // the label of one that has fallen
}

// isProgress takes the next such percentage.
func (p *plainPercent) isProgress(shown lineProgress, line screen.Line) bool {
	r := shown.inner
	if r.label == "" || isProgress(r.label) {
		return true
	}
	if r.label != p.label {
		p.label, p.value, p.rose = r.label, r.done, false
	}
	if fall := (p.value - r.done) / r.total; fall > 0 && fall < restartFall && r.done > 0 && line.InPlace && !line.Stacked {
		p.dismissed = r.label
	}
	p.value, p.rose = r.done, p.rose || r.done > p.value
	return r.label != p.dismissed && (p.rose || !shown.tentative)
}
