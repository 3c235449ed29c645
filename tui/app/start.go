package app

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

const (
	againUsage = "start a job even if the same line is running"
	forceUsage = "replace output files that exist"
)

// kindCommand runs one job of a kind.
func (p *program) kindCommand(kind jobline.Kind) *cobra.Command {
	form := kind.NewForm()
	form.Catalogue = p.Catalogue
	var again bool
	command := &cobra.Command{
		Use:     strings.TrimSpace(kind.Name + " " + kind.Usage),
		Short:   kind.Summary,
		Long:    strings.TrimSpace(kind.Summary + ".\n\n" + kind.Help),
		Example: p.examples(commandExamples(kind)...),
		GroupID: groupStart,

		DisableFlagsInUseLine: kind.Verbatim,
		RunE: p.starter(func(s *session, args []string) error {
			origin := s.command.Origin()
			if origin.Stdin = os.Stdin; p.detach {
				origin.Stdin = stdinForQueue()
			}
			spec, err := form.Spec(args, origin)
			if err != nil {
				return err
			}
			s.readsInputs = kind.ReadsInputs
			return s.startOne(manager.Submission{Specs: []engine.Spec{spec}, Again: again, Stdin: origin.Stdin})
		}),
	}
	if !kind.Files && !kind.Verbatim {
		command.ValidArgsFunction = cobra.NoFileCompletions
	}

	flags := command.Flags()
	flags.SortFlags = false
	flags.SetInterspersed(!kind.Verbatim)
	flags.AddFlagSet(form.Own)
	flags.AddFlagSet(form.Common)
	flags.BoolVar(&again, "again", false, againUsage)
	flags.VisitAll(func(flag *pflag.Flag) {
		if values := jobline.Suggestions(flag); values != nil {
			// It fails only for a flag that is missing or has completions.
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	return command
}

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
		RunE: p.starter(func(s *session, lines []string) error {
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

// starter makes a command's action of a function that starts jobs.
func (p *program) starter(start func(*session, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		s := p.open()
		defer s.close()
		return start(s, args)
	}
}

// startOne runs a job that is alone on the command line. If it fails with an
// exit status of its own, the command passes that on.
func (s *session) startOne(submission manager.Submission) error {
	start := func() ([]engine.ID, error) {
		submission.HidesIDs = !s.json && !s.plain && s.command.OnEnd == ""
		return s.submit(&jobList{Submission: submission})
	}
	if s.detach {
		return s.detachJobs(start)
	}
	spec := &submission.Specs[0]
	spec.Transient = !manager.Needs(*spec).External && len(spec.After) == 0 && spec.OnEnd == ""

	var err error
	if s.json {
		err = s.showLines(start)
	} else {
		alone := &singleJobView{session: s}
		alone.connect(spec)
		err = alone.run(start)
	}
	if exit, ok := errors.AsType[*exitError](err); ok && exit.status == statusFailed {
		if jobs := s.undoneJobs(); len(jobs) == 1 && jobs[0].exitCode > 0 {
			exit.status = jobs[0].exitCode
		}
	}
	return err
}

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
