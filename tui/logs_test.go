package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/logtail"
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

func TestALogThatIsNotStoredSaysWhatItHasLost(t *testing.T) {
	job := programJob(1)
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.log(job, numberedLines(1, logtail.MaxLines+7)...)
		s.press("\r")
		s.press("g")
		s.shows("7 earlier lines were not kept", "line 8.")
	})
}

func TestTheOutputFileCanBeRead(t *testing.T) {
	job := primesJob()
	job.Output = filepath.Join(t.TempDir(), "primes.txt")
	for path, text := range map[string]string{job.Output: "the old file", job.Output + ".partial": "so far"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.press("\r")
		s.shows("so far", "primes.txt")
		s.press("o")
		s.hides("so far")
		if err := os.Rename(job.Output+".partial", job.Output); err != nil {
			t.Fatal(err)
		}
		s.report(inState(job, engine.Done, ""))
		s.press("o")
		s.shows("so far")
	})
}
