package app

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
)

// notice tells the user something once, wherever the present view can.
func (s *session) notice(text string) {
	s.mu.Lock()
	tell, fresh := s.tell, !slices.Contains(s.noticed, text)
	if fresh {
		s.noticed = append(s.noticed, text)
	}
	s.mu.Unlock()
	if fresh {
		tell(text)
	}
}

// divertNotices sends notices to tell from now on, and returns those given so far.
func (s *session) divertNotices(tell func(string)) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tell = tell
	return slices.Clone(s.noticed)
}

func (s *session) tellTo(w io.Writer) func(string) {
	return func(text string) { fmt.Fprint(w, s.remark(text)) }
}

// advise passes on what the user should know of a job while it runs.
func (s *session) advise(job *engine.Status) {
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
	warn := !s.warned[job.ID] && len(s.warned) < mostFaults
	s.warned[job.ID] = true
	s.mu.Unlock()
	if warn {
		s.notice(fmt.Sprintf("job %d (%s) is not being saved: %s", job.ID, job.Name, job.SaveError))
	}
}

// resumeLine is the command that continues some jobs, which are in order.
func (p *program) resumeLine(ids []engine.ID) string {
	const mostWords, shortestRange = 12, 4
	words := []string{p.Name, "resume"}
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[0]+engine.ID(n) {
			n++
		}
		if n < shortestRange {
			words, ids = append(words, fmt.Sprint(ids[0])), ids[1:]
		} else {
			words, ids = append(words, fmt.Sprint(ids[0], "-", ids[n-1])), ids[n:]
		}
		if len(words) > 2+mostWords {
			return p.Name + " resume --all"
		}
	}
	return strings.Join(words, " ")
}

// resumeHint names the command that continues this one's unfinished jobs, if any can be.
func (s *session) resumeHint() string {
	var ids []engine.ID
	for _, job := range s.undoneJobs() {
		if job.saved {
			ids = append(ids, job.id)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return "To continue: " + s.resumeLine(ids) + "\n"
}
