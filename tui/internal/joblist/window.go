package joblist

import (
	"slices"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// maxPinCandidates bounds the search for jobs to pin, of which a filter may hide any number.
const maxPinCandidates = 500

// pinned are the indexes that stay in view in a list that is too long: the running
// jobs, and then the last to fail. They leave a third of the rows to scroll.
func (m *Model) pinned() (indexes []uint) {
	if m.count <= m.height || m.Live != nil {
		return nil
	}
	room := max(m.height-max(m.height/3, 1), 0)
	pin := func(from func(func(*jobs.Job) bool), most int) (pins []uint) {
		tries := 0
		for j := range from {
			if tries++; len(pins) >= most || tries > maxPinCandidates {
				break
			}
			if m.shown.Test(j.Index) {
				pins = append(pins, j.Index)
			}
		}
		return pins
	}
	failed := pin(m.set.Failed, room)
	running := pin(m.set.Running(), room-min(len(failed), room/3))
	return append(running, failed[:min(len(failed), room-len(running))]...)
}

// visible returns the indexes of the rows in view, in order: the pinned ones, and as many others from
// m.top as fit. It scrolls so that the selection is among them.
func (m *Model) visible() []uint {
	selected, found := m.selection()
	if !found || m.height <= 0 {
		return nil
	}
	pinned := m.pinned()
	room := m.height - len(pinned)
	var rows []uint
	fillDown := func(from uint) {
		for i, found := m.shown.NextSet(from); found && len(rows) < room; i, found = m.shown.NextSet(i + 1) {
			if !slices.Contains(pinned, i) {
				rows = append(rows, i)
			}
		}
	}
	fillUp := func(below uint) {
		for i, found := m.previousShown(below); found && len(rows) < room; i, found = m.previousShown(i) {
			if !slices.Contains(pinned, i) {
				rows = append(rows, i)
			}
		}
	}
	top := min(m.top, selected)
	fillDown(top)
	if len(rows) == room && rows[room-1] < selected {
		rows, top = rows[:0], selected+1
	}
	fillUp(top)
	if len(rows) > 0 {
		m.top = slices.Min(rows)
	}
	rows = append(rows, pinned...)
	slices.Sort(rows)
	return rows
}

// View draws the rows.
func (m *Model) View() paint.Block {
	rows := m.visible()
	selected, _ := m.selection()
	m.whenWidth = 0
	for _, index := range rows {
		j := m.job(index)
		if m.makeRoomFor(j); m.Live != nil {
			m.whenWidth = max(m.whenWidth, len("  ")+len(format.When(j.Created, time.Now())))
		}
	}
	return paint.Lazy(len(rows), func(i int) paint.Text {
		previous, found := m.previousShown(rows[i])
		afterGap := i > 0 && found && previous != rows[i-1]
		return m.row(m.job(rows[i]), rows[i] == selected, afterGap)
	})
}

// Row draws one job as the selected row.
func (m *Model) Row(j *jobs.Job) paint.Text {
	m.makeRoomFor(j)
	return m.row(j, true, false)
}

// Position says where the selection is, if some jobs are out of view.
func (m *Model) Position() string {
	if m.count <= m.height {
		return ""
	}
	return format.Count(m.place()+1) + " of " + format.Count(m.count)
}

// WithDetails returns the n jobs whose details are shown, in list order. It picks the selected job,
// then the running ones in view, then the selected job's neighbours.
func (m *Model) WithDetails(n int) []*jobs.Job {
	selected, found := m.selection()
	if !found {
		return nil
	}
	chosen := []uint{selected}
	choose := func(index uint) {
		if len(chosen) < n && !slices.Contains(chosen, index) {
			chosen = append(chosen, index)
		}
	}
	if n > 1 {
		rows := m.visible()
		for _, index := range rows {
			if m.job(index).State == engine.Running {
				choose(index)
			}
		}
		first := max(min(slices.Index(rows, selected)/n*n, len(rows)-n), 0)
		for _, index := range rows[first:] {
			choose(index)
		}
	}
	slices.Sort(chosen)
	featured := make([]*jobs.Job, len(chosen))
	for i, index := range chosen {
		featured[i] = m.job(index)
	}
	return featured
}
