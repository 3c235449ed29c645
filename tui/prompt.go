package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/prompt"
)

// openPrompt begins a new job, from the line and in the directory of another unless that is nil.
func (d *Dashboard) openPrompt(edited *jobs.Job) {
	d.leaveFullScreen()
	catalogue, names := d.c.options.Catalogue, d.jobNames()
	d.edited = engine.Status{}
	if edited != nil {
		d.edited = *edited.Status
	}
	d.prompt = prompt.New(prompt.Options{
		Line: d.edited.Line, Examples: examples(catalogue, d.c.options.Origin),
		Complete: func(line string) []string { return catalogue.Complete(line, names...) },
	}, &d.c.keys.Input, d.c.theme)
}

// jobNames are the names of the latest jobs, which --after may mean.
func (d *Dashboard) jobNames() (names []string) {
	const latest = 200
	set := d.c.set
	for i := set.End() - min(set.End(), latest); i < set.End(); i++ {
		if j := set.At(i); j != nil && !j.Suggested() && !strings.ContainsAny(j.Name, " '\"\\") {
			names = append(names, j.Name)
		}
	}
	return slices.Compact(names)
}

func (d *Dashboard) pressInPrompt(msg tea.Msg) tea.Cmd {
	cmd, outcome := d.prompt.Update(msg)
	switch asking, lines := d.prompt, d.prompt.Lines(); outcome {
	case prompt.Abandoned:
		d.prompt = nil
	case prompt.Accepted:
		s := submission{lines: lines, dir: cmp.Or(d.edited.Dir, d.c.options.Origin.Dir), again: lines[0] == d.edited.Line, selects: true}
		if s.again {
			s.earlierDir = d.c.manager.Dir(d.edited.ID)
		}
		s.answer = func(err error) {
			if asking.Refuse(err); err == nil {
				d.prompt = nil
			}
		}
		return d.c.submit(s)
	}
	return cmd
}

// examples returns the prompt's examples: the first of every kind, and then the second of every kind.
func examples(catalogue jobline.Catalogue, origin jobline.Origin) (lines []string) {
	for rank := range 2 {
		for _, kind := range catalogue {
			offered := kind.Samples
			if len(offered) == 0 && !kind.Files {
				offered = kind.Examples
			}
			if rank < len(offered) {
				lines = append(lines, offered[rank])
			}
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		_, err := catalogue.Parse(line, origin)
		return err != nil
	})
}
