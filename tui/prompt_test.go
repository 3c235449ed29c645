package tui

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
)

func TestKeysTypedAheadReachTheNewJob(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		s.press("npr\t1e9\r x")
		s.did("submit primes 1e9")
		s.report(plainJob(newID, "new", engine.Running))
		s.did("toggle-pause [99]", "cancel [99]")
	})
}

func TestARefusedLineStaysToBeMended(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		s.press("nprimes 1.5\r")
		s.shows("› primes 1.5", "not a whole number")
		s.press("e9")
		s.hides("not a whole number")
		s.press("\r")
		s.did("submit primes 1.5e9")
		s.hides("new job")
	})
}

func TestArrowsChooseAnExample(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		s.press("n" + up + down + down + "\r")
		s.did("submit polyominoes 30")
	})
}

func TestCursorIsAtTheEndOfTheText(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		for keys, want := range map[string][2]int{"n素数": {9, 5}, "/ab": {5, 23}} {
			s.press(keys)
			if cursor := s.model.View().Cursor; [2]int{cursor.X, cursor.Y} != want {
				t.Errorf("after %q it is at %v, want %v:\n%s", keys, cursor.Position, want, s.screen())
			}
			if s.press(esc); s.model.View().Cursor != nil {
				t.Error("it outlives the input")
			}
		}
	})
}

func TestPastedLinesAreJobsOfTheirOwn(t *testing.T) {
	dashboard(t, []engine.Status{primesJob()}, func(s *session) {
		s.press("n")
		s.send(tea.PasteMsg{Content: "primes 7\r\nprimes 1.5"})
		s.shows("2 new jobs", "› primes 7", "› primes 1.5")
		s.press("\r")
		s.shows("line 2: primes: 1.5")
		s.did()
		s.press("e3\r")
		s.did("submit primes 7", "submit primes 1.5e3")
	})
}

func TestEditBeginsWithTheSelectedLineInItsFolder(t *testing.T) {
	job := primesJob()
	job.Dir = "/data"
	dashboard(t, []engine.Status{job}, func(s *session) {
		s.press("R")
		s.shows("› primes 1e12", "in /data")
		s.press("\x7f3\r")
		s.did("submit primes 1e13 /data")
	})
}

func TestReadyLinesComeAfterTheUsersJobsAndHaveNoIDUntilTheyStart(t *testing.T) {
	options := testOptions()
	options.Ready = []string{"primes 1e12", "polyominoes 30"}
	dashboardWith(t, options, nil, func(s *session) {
		s.press("21") // before the first frame
		s.publish()
		s.did("submit polyominoes 30")
		started := shapesJob()
		started.ID = newID
		s.report(started)
		s.did("submit primes 1e12")
		s.shows("  1     ○ primes 1e12", "2 #99 ⣟ polyominoes 30")
	})
	dashboardWith(t, options, []engine.Status{programJob(7), inState(primesJob(), engine.Interrupted, "")}, func(s *session) {
		s.shows("1 #7 ⣻ train", "2 #1 ◆ primes 1e12", "3    ○ polyominoes 30")
		s.hides("○ primes")
	})
}
