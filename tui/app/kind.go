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
	var command *cobra.Command
	command = &cobra.Command{
		Use:     strings.TrimSpace(kind.Name + " " + kind.Usage),
		Short:   kind.Summary,
		Long:    strings.TrimSpace(kind.Summary + ".\n\n" + kind.Help),
		Example: p.examples(commandExamples(kind)...),
		GroupID: groupStart,

		DisableFlagsInUseLine: kind.Verbatim,
		RunE: p.withSession(func(s *session, args []string) error {
			origin := s.command.Origin()
			if origin.Stdin = os.Stdin; p.detach {
				origin.Stdin = stdinForQueue()
			}
			spec, err := form.Spec(args, origin)
			if err != nil {
				return err
			}
			if asksOnlyForValues(command, form) {
				if values := s.instantValues(spec.Task); values != nil {
					return write(values.Lines())
				}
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

// asksOnlyForValues reports whether each flag is the kind's own, or --cores. Any other may ask for more.
func asksOnlyForValues(command *cobra.Command, form *jobline.Form) bool {
	only := true
	command.Flags().Visit(func(flag *pflag.Flag) {
		only = only && (flag.Name == "cores" || form.Own.Lookup(flag.Name) != nil)
	})
	return only
}

// instantValues returns the result of a task that needs no engine, or else nil.
// Starting one would take several times as long as such a task does.
func (s *session) instantValues(task engine.Task) engine.Values {
	instant, ok := task.(jobline.Instant)
	if !ok {
		return nil
	}
	values := instant.Instantly()
	if values == nil || s.finishCommand() != nil || s.command.OnEnd != "" { // startOne reports the error, and runs the hook
		return nil
	}
	return values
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
	if spec.Transient && s.exiting {
		manager.PostponeFirstCollection()
	}

	var err error
	if s.json {
		err = s.showLines(start)
	} else {
		alone := &singleJobView{session: s}
		alone.connect(spec)
		err = alone.run(start)
	}
	if exit, ok := errors.AsType[*exitError](err); ok && exit.status == statusFailed {
		if jobs := s.unfinishedJobs(); len(jobs) == 1 && jobs[0].exitCode > 0 {
			exit.status = jobs[0].exitCode
		}
	}
	return err
}
