package tui

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
)

func TestLogIsFollowedUntilScrolled(t *testing.T) {
	job := programJob(1)
	job.Report.Tail = "unfinished"
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.store(1, "line 0.")
		s.log(job, numberedLines(1, 5000)...)
		s.shows("line 5000.", "unfinished")
		s.press("\r")
		s.log(job, "line 5001.")
		s.shows("line 5001.", "following")

		s.send(tea.MouseWheelMsg{Button: tea.MouseWheelUp})
		s.log(job, numberedLines(5002, 6000)...)
		s.shows("line 4983.", "line 4999.")
		s.hides("line 5000.", "following")
		s.press("G")
		s.log(job, "line 6001.")
		s.shows("line 6001.")
	})
}

func TestSearchFindsTextAcrossColoursAndGoesRound(t *testing.T) {
	job := programJob(1)
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.log(job, slices.Concat([]string{"first \x1b[31mErr\x1b[0mor (a)"}, numberedLines(1, 100), []string{"last error (b)"}, numberedLines(101, 200))...)
		s.press("\r/ERROR (\r")
		s.shows("last error")
		s.press("n")
		s.shows("first Error")
		s.press("N")
		s.shows("last error")
		s.press("/nowhere\r")
		s.shows(`"nowhere" not found`)
	})
}

func TestLogColoursAreKeptAndEndWithTheirLine(t *testing.T) {
	job := programJob(1)
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.log(job, "\x1b[41mshort", "\x1b[42m"+strings.Repeat("long", 50))
		for _, want := range []string{"\x1b[41mshort\x1b[m", "…\x1b[m"} {
			if view := s.model.View().Content; !strings.Contains(view, want) {
				t.Errorf("the view lacks %q: %q", want, view)
			}
		}
	})
}

func TestTheWholeLogIsReadFromTheStore(t *testing.T) {
	job := programJob(1)
	dashboard(t, nil, func(s *session) {
		s.store(1, numberedLines(1, 100_000)...)
		s.report(job)
		s.shows("line 100000.")
		s.log(job, "line 100001.")
		s.shows("line 100000.", "line 100001.")
		s.press("\r/line 2.\r")
		s.shows("line 1.", "line 2.", "line 3.")
	})
}
