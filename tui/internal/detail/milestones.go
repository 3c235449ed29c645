package detail

import (
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// milestonesView draws a table of the latest milestones in at most height lines, with the columns of
// the last one. A list value goes beside its row if it fits. Otherwise it goes below the row if there
// are lines to spare, or else only its end is shown.
func (m *Model) milestonesView(width, height int) paint.Block {
	j := m.job
	shown := j.Milestones[len(j.Milestones)-min(max(height-1, 0), len(j.Milestones)):]
	if len(shown) == 0 {
		return paint.Block{}
	}
	t, last := m.theme, shown[len(shown)-1]
	singles, lists := splitLists(last.Values)
	table := milestoneTable(t, shown, singles)
	if len(lists) == 0 {
		return table.Block()
	}

	list, rows := lists[0], table.Block()
	items := func(row int) []string { return format.Items(shown[row].Values.Get(list.Name)) }
	column, latest := table.Width()+gutter, format.Items(list)
	beside, below := paint.GridFor(latest, width-column), paint.GridFor(latest, width-gutter)
	if each := 1 + below.Lines; beside.Lines > 1 && 1+each*len(shown) <= height {
		return paint.Stack(rows.Head(1), paint.Lazy(each*len(shown), func(i int) paint.Text {
			if i%each == 0 {
				return rows.Line(1 + i/each)
			}
			return paint.Join(paint.Space(gutter), below.Draw(items(i/each), t.Muted, t.Muted).Line(i%each-1))
		}))
	}
	return paint.Beside(rows, column, paint.Stack(paint.Lines(t.Muted.Text(list.Name)), paint.Lazy(len(shown), func(row int) paint.Text {
		if beside.Lines <= 1 {
			return beside.Draw(items(row), t.Muted, t.Muted).Line(0)
		}
		end := paint.GridFor(latest, width-column-2).OneLine()
		return paint.Join(t.Muted.Text("… "), end.Draw(items(row), t.Muted, t.Muted).Line(0))
	})))
}

func milestoneTable(t *paint.Theme, shown []jobs.Milestone, columns engine.Values) paint.Table {
	header := make([]string, len(columns), len(columns)+1)
	for i, column := range columns {
		header[i] = column.Name
	}
	rows := make([][]string, len(shown))
	for i, milestone := range shown {
		rows[i] = make([]string, len(columns), len(columns)+1)
		for k, name := range header {
			rows[i][k] = milestone.Values.Get(name).Text
		}
		rows[i] = append(rows[i], format.Duration(milestone.Elapsed))
	}
	return t.Table(slices.Concat(header, []string{"elapsed"}), rows)
}
