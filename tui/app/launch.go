package app

import (
	"fmt"
	"os"

	"github.com/quern-tui/quern/engine"
)

// showAll starts jobs, and shows them in the way that the flags and the terminal call for.
func (s *session) showAll(start launch) error {
	switch {
	case s.detach:
		return s.detachJobs(start)
	case s.wantsDashboard():
		return s.showDashboard(start)
	}
	return s.showLines(start)
}

// A launch starts a command's jobs, and returns their IDs. It is called after runHere or runInQueue.
type launch func() ([]engine.ID, error)

// launch starts the command's jobs, with signals caught so that one stops and saves them.
// While a job reads its inputs, which may never end, a signal still ends the process at once.
func (s *session) launch(start launch) ([]engine.ID, error) {
	if !s.readsInputs {
		s.catchSignals()
	}
	return start()
}

// detachJobs gives jobs to the queue, and names them.
func (s *session) detachJobs(start launch) error {
	if err := s.runInQueue(); err != nil {
		return err
	}
	if _, err := start(); err != nil {
		return err
	}
	var text []byte
	var alive bool
	for job := range s.jobs.OwnJobs() {
		alive = alive || job.State.Alive()
		text = s.format()(text, engine.Event{Type: engine.StateChanged, Job: &job})
	}
	_, _ = os.Stdout.Write(text) // the jobs go on, whoever reads this
	if alive {
		s.notice(fmt.Sprintf("detached; '%s' shows the queue's jobs live, and '%[1]s wait' waits for them", s.Name))
	}
	return s.outcome(nil)
}
