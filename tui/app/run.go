package app

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

func (p *program) runCommand() *cobra.Command {
	var files []string
	var again, force bool
	var onEnd string
	command := &cobra.Command{
		Use:   `run "LINE"... | -f FILE`,
		Short: "Start several jobs together",
		Long: `Start several jobs together: in the dashboard on a terminal, else as plain lines.

A line is what you would type for one job, or a shell command, after an optional
"NAME: ". A job file holds one on each line, among blank lines and whole-line
# comments. Every line is checked, and stored, before any job starts.`,
		Example: p.runExamples(),
		GroupID: groupStart,

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.withSession(func(s *session, lines []string) error {
			if len(lines)+len(files) == 0 {
				return errors.New("run needs job lines, each in quotes, or -f FILE")
			}
			list, err := s.readJobs(files, lines)
			if err != nil {
				return refused(err)
			}
			for i := range list.Specs {
				list.Specs[i].Force = list.Specs[i].Force || force
			}
			list.Again, list.OnEnd = again, onEnd
			return s.showAll(func() ([]engine.ID, error) { return s.submit(list) })
		}),
	}
	command.Flags().StringArrayVarP(&files, "file", "f", nil, "read job lines from `FILE`; - is standard input")
	command.Flags().StringVar(&onEnd, "on-end", "", "run the shell `COMMAND` when they are all done, failed or cancelled")
	command.Flags().BoolVar(&force, "force", false, forceUsage)
	command.Flags().BoolVar(&again, "again", false, againUsage)
	return command
}

func (p *program) runExamples() string {
	together := []string{"run"}
	for _, kind := range p.Catalogue {
		if len(kind.Examples) > 0 && len(together) <= 2 {
			together = append(together, jobline.Quote(kind.Examples[0]))
		}
	}
	return p.examples(strings.Join(together, " "), "run -f night.jobs --detach")
}

// readJobs parses job files and lines, and reports all their errors.
func (s *session) readJobs(files, lines []string) (*jobList, error) {
	list, origin := &jobList{Submission: manager.Submission{FromFile: len(files) > 0}}, s.command.Origin()
	var errs []error
	for _, name := range files {
		entries, err := s.readJobFile(name, origin)
		list.Specs = slices.Grow(list.Specs, len(entries))
		for _, entry := range entries {
			list.Specs, list.places = append(list.Specs, entry.Spec), append(list.places, entry.Place)
		}
		errs = append(errs, err)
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
			errs = append(errs, fmt.Errorf("%s: %w", place, err))
		}
		list.Specs, list.places = append(list.Specs, spec), append(list.places, place)
	}
	return list, errors.Join(errs...)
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
