package tui

import (
	"cmp"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/joblist"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// maxWelcomeJobs is how many ready jobs the welcome names.
const maxWelcomeJobs = 3

// showsWelcome reports whether there is nothing yet to show in detail.
func (d *Dashboard) showsWelcome() bool {
	set := d.c.set
	return d.history == nil && d.c.list.Filter() == "" && set.Len() <= maxWelcomeJobs && set.Counts().Of(engine.Ready) == set.Len()
}

// welcomeView is the program's name over the keys that get work going.
func (d *Dashboard) welcomeView(width, height int) paint.Block {
	t := d.c.theme
	var lines []paint.Text
	for j := range d.c.list.All() {
		lines = append(lines, d.startHint(j))
	}
	if add := d.c.keys.Job.New; add.Enabled() {
		lines = append(lines, keyToPress(t, add.Help().Key, "type a job of your own"))
	}
	if len(lines) == 0 {
		lines = append(lines, t.Muted.Text("There are no jobs yet."))
	}
	keys := paint.Lines(lines...)
	var name paint.Block
	if d.c.options.Name == "quern" && width >= 50 && height >= keys.Height()+8 {
		name = t.Shapes([]string{ // in polyominoes
			"####/#..#/#..#/#..#/####/...#/...#",
			"#..#/#..#/#..#/#..#/####/..../....",
			"####/#..#/####/#.../####/..../....",
			"####/#..#/#.../#.../#.../..../....",
			"####/#..#/#..#/#..#/#..#/..../....",
		}, width, 7)
	}
	return paint.Sections(name.Centre(width), keys.Centre(width)).Middle(height)
}

// startHint says how to start a ready job.
func (d *Dashboard) startHint(j *jobs.Job) paint.Text {
	return keyToPress(d.c.theme, cmp.Or(joblist.KeyLabel(d.c.keys, j), d.c.keys.Job.Start.Help().Key), "start "+jobs.Title(j.Status))
}

func keyToPress(t *paint.Theme, key, does string) paint.Text {
	return paint.Join(t.Muted.Text("press "), t.Title.Text(key), t.Muted.Text(" to "), t.Plain.Text(does))
}
