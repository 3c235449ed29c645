package app

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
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
			origin := jobline.Origin{Dir: s.dir}
			if !p.detach {
				origin.Stdin = os.Stdin
			}
			spec, err := form.Spec(args, origin)
			if err != nil {
				return err
			}
			return s.startOne(spec, again)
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
	command := &cobra.Command{
		Use:   `run "LINE"... | -f FILE`,
		Short: "Start several jobs together",
		Long: `Start several jobs together: in the dashboard on a terminal, else as plain lines.

A line is what you would type for one job, after an optional "NAME: ". A job file
holds one on each line, among blank lines and whole-line # comments. Every line
is checked before any job starts.`,
		Example: p.runExamples(),
		GroupID: groupStart,

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.starter(func(s *session, lines []string) error {
			if len(lines)+len(files) == 0 {
				return errors.New("run needs job lines, each in quotes, or -f FILE")
			}
			entries, err := s.readJobs(files, lines)
			if err != nil {
				return refused(err)
			}
			for i := range entries {
				entries[i].Spec.Force = entries[i].Spec.Force || force
			}
			ids, err := s.add(entries, again)
			if err != nil {
				return err
			}
			return s.showAll(ids)
		}),
	}
	command.Flags().StringArrayVarP(&files, "file", "f", nil, "read job lines from `FILE`; - is standard input")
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

// starter makes a command's action of a function that starts jobs, here or in a detached process.
func (p *program) starter(start func(*session, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		if p.detach && !isDetached() {
			return p.spawnDetached()
		}
		s, err := p.open()
		if err != nil {
			return err
		}
		defer s.close()
		return start(s, args)
	}
}

// startOne runs a job that is alone on the command line.
func (s *session) startOne(spec engine.Spec, again bool) error {
	spec.Transient = !s.detach
	show := s.showAll
	if s.json && !s.detach {
		show = s.showAlone(s.showLines)
	} else if !s.detach {
		show = s.showAlone(s.newLone(&spec).show)
	}
	ids, err := s.add([]jobline.Entry{{Spec: spec}}, again)
	if err != nil {
		return err
	}
	return show(ids)
}

// showAlone has a job that failed with an exit status of its own pass it on.
func (s *session) showAlone(show func([]engine.ID) error) func([]engine.ID) error {
	return func(ids []engine.ID) error {
		err := show(ids)
		if exit, ok := errors.AsType[*exitError](err); ok && exit.status == statusFailed {
			if jobs := s.engine.Jobs(); len(jobs) == 1 && jobs[0].State == engine.Failed && jobs[0].ExitCode > 0 {
				exit.status = jobs[0].ExitCode
			}
		}
		return err
	}
}

// showAll starts jobs, and shows them in the way that the flags and the terminal call for.
func (s *session) showAll(ids []engine.ID) error {
	switch {
	case s.detach:
		return s.showDetached(ids)
	case s.wantsDashboard():
		return s.showDashboard(ids, false)
	}
	return s.showLines(ids)
}
