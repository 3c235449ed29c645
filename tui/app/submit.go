package app

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
)

// A jobList is new jobs. For error messages, places may say where each was written.
type jobList struct {
	manager.Submission
	places []string
}

// submit stores and starts new jobs, all or none. It empties the list, which may be large.
func (s *session) submit(list *jobList) ([]engine.ID, error) {
	submission, places := list.Submission, list.places
	*list = jobList{}
	refuse := func(index int, err error) error {
		if places != nil {
			err = fmt.Errorf("%s: %w", places[index], err)
		}
		return refused(err)
	}
	for i, spec := range submission.Specs {
		if spec.Stdout == nil && isStdout(spec.Output) {
			return nil, refuse(i, errors.New("standard output is taken; give --output a file"))
		}
	}

	submission.MustStore = submission.MustStore || s.detach
	receipt, err := s.jobs.Submit(submission)
	if refusal, ok := errors.AsType[*engine.SpecError](err); ok {
		if _, duplicate := errors.AsType[*manager.DuplicateError](err); duplicate {
			err = fmt.Errorf("%w; watch it with '%s', or add --again for a second copy", err, s.Name)
		}
		return nil, refuse(refusal.Index, err)
	}
	s.noticeDuplicates(receipt.Unfinished)
	return receipt.IDs, failed(err)
}

func (s *session) noticeDuplicates(duplicates []engine.ID) {
	if len(duplicates) > 1 {
		s.notice(fmt.Sprintf("%d unfinished jobs have the same lines; '%s' continues them", len(duplicates), s.resumeLine(duplicates)))
	} else if len(duplicates) == 1 {
		does := "continues it"
		if duplicate, err := s.jobs.Get(duplicates[0]); err == nil && duplicate.Report.Items != nil {
			does = fmt.Sprintf("runs only its items that are not done (%d)", duplicate.Report.Items.Total-duplicate.Report.Items.Done)
		}
		s.notice(fmt.Sprintf("job %d is the same line, unfinished; '%s' %s", duplicates[0], s.resumeLine(duplicates), does))
	}
}

// isStdout reports whether writing to path would mix with this process's own output.
func isStdout(path string) bool {
	if path == "" || path == os.DevNull {
		return false
	}
	file, err := os.Stat(path)
	stdout, stdoutErr := os.Stdout.Stat()
	return err == nil && stdoutErr == nil && os.SameFile(file, stdout)
}

// stdinForQueue is standard input for a job that outlives the command, or nil
// if it is a terminal or a device. A file is opened anew where that is possible,
// so that the job does not move the place at which a calling script reads it.
func stdinForQueue() *os.File {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&os.ModeDevice != 0 || term.IsTerminal(0) {
		return nil
	}
	if offset, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil && info.Mode().IsRegular() {
		if file, err := os.Open("/dev/stdin"); err == nil {
			_, _ = file.Seek(offset, io.SeekStart) // it is a regular file
			return file
		}
	}
	return os.Stdin
}
