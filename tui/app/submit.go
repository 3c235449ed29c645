package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

// A launch starts a command's jobs, once it is settled where they run, and returns their IDs.
type launch func() ([]engine.ID, error)

// A jobList is new jobs, with where each was written if that is worth saying in an error.
type jobList struct {
	manager.Submission
	places []string
}

// readJobs parses job files and lines, and reports every fault.
func (s *session) readJobs(files, lines []string) (*jobList, error) {
	list, origin := &jobList{Submission: manager.Submission{FromFile: len(files) > 0}}, s.command.Origin()
	var faults []error
	for _, name := range files {
		entries, err := s.readJobFile(name, origin)
		list.Specs = slices.Grow(list.Specs, len(entries))
		for _, entry := range entries {
			list.Specs, list.places = append(list.Specs, entry.Spec), append(list.places, entry.Place)
		}
		faults = append(faults, err)
	}
	for _, line := range lines {
		place := fmt.Sprintf("%q", line)
		spec, err := s.Catalogue.Parse(line, origin)
		if info, statErr := os.Stat(line); statErr == nil && !info.IsDir() && (err != nil || info.Mode()&0o111 == 0) {
			return nil, fmt.Errorf("%s is a file; a job file goes after -f", place)
		}
		if err != nil && len(lines) > 1 && !strings.Contains(strings.Join(lines, ""), " ") {
			return nil, fmt.Errorf("%s: %w (put each job line in quotes)", place, err)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", place, err))
		}
		list.Specs, list.places = append(list.Specs, spec), append(list.places, place)
	}
	return list, errors.Join(faults...)
}

func (s *session) readJobFile(name string, origin jobline.Origin) ([]jobline.Entry, error) {
	if name == "-" {
		return s.Catalogue.ParseFile("standard input", os.Stdin, origin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.Catalogue.ParseFile(name, file, origin)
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
	s.noticeTwins(receipt.Unfinished)
	return receipt.IDs, failed(err)
}

func (s *session) noticeTwins(twins []engine.ID) {
	if len(twins) > 1 {
		s.notice(fmt.Sprintf("%d unfinished jobs have the same lines; '%s' continues them", len(twins), s.resumeLine(twins)))
	} else if len(twins) == 1 {
		does := "continues it"
		if twin, err := s.jobs.Get(twins[0]); err == nil && twin.Report.Items != nil {
			does = fmt.Sprintf("runs only its items that are not done (%d)", twin.Report.Items.Total-twin.Report.Items.Done)
		}
		s.notice(fmt.Sprintf("job %d is the same line, unfinished; '%s' %s", twins[0], s.resumeLine(twins), does))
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
