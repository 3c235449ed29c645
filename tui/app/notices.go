package app

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
)

// notice shows text in the current view, unless it has been shown before.
func (s *session) notice(text string) {
	s.mu.Lock()
	showNotice, fresh := s.showNotice, !slices.Contains(s.notices, text)
	if fresh {
		s.notices = append(s.notices, text)
	}
	s.mu.Unlock()
	if fresh {
		showNotice(text)
	}
}

// divertNotices sends notices to showNotice from now on, and returns those shown so far.
func (s *session) divertNotices(showNotice func(string)) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.showNotice = showNotice
	return slices.Clone(s.notices)
}

func (s *session) noticesTo(w io.Writer) func(string) {
	return func(text string) { fmt.Fprint(w, s.noticeLine(text)) }
}

// showWarnings shows a running job's hint, and warns if it is not being saved.
func (s *session) showWarnings(job *engine.Status) {
	s.warnIfUnsaved(job)
	if job.Report.Hint != "" {
		s.notice(job.Report.Hint)
	}
}

func (s *session) warnIfUnsaved(job *engine.Status) {
	if job.SaveError == "" {
		return
	}
	s.mu.Lock()
	warn := !s.warned[job.ID] && len(s.warned) < maxErrors
	s.warned[job.ID] = true
	s.mu.Unlock()
	if warn {
		s.notice(fmt.Sprintf("job %d (%s) is not being saved: %s", job.ID, job.Name, job.SaveError))
	}
}

// printNotice prints a line on standard error.
func (p *program) printNotice(text string) { fmt.Fprint(os.Stderr, p.noticeLine(text)) }

// noticeLine is text with the program's name before it, safe to print.
func (p *program) noticeLine(text string) string { return p.Name + ": " + printable.Text(text) + "\n" }
