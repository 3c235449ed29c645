package app

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

func (p *program) addCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add [FLAGS] WORDS...",
		Short: "Queue one job, and print its ID",
		Long: `Queue one job, print its ID, and return once it is on disk.

The words are a job, as on the command line, or else a program with its arguments.
One quoted word is a job line. The job runs in the background, in its turn, with
this command's directory, environment and umask.`,
		Example: p.examples("add python3 train.py --epochs 10", "add --after 7 --uses gpu 'eval: ./eval.sh > scores.txt'"),
		GroupID: groupStart,

		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return nil }, // the flags are yet to be read
	}
	// These show in help. They are read again, as words, by the job's own kind.
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		command.Flags().AddFlagSet(p.leadingFlags())
		printHelp(command, args)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		leading, words, err := p.cutLeadingFlags(args, command.Root().PersistentFlags())
		switch {
		case errors.Is(err, pflag.ErrHelp):
			return command.Help()
		case err != nil:
			return jobline.Explain(err)
		case len(words) == 0:
			return errors.New("add needs a job: a kind with its words, a program with its arguments, or one quoted job line")
		}
		s := p.open()
		defer s.close()
		return s.add(leading, words, command.Root().PersistentFlags())
	}
	return command
}

// leadingFlags are those of a job that may come before its words: every job's, and a program's.
func (p *program) leadingFlags() *pflag.FlagSet {
	kind := jobline.Kind{Define: func(*pflag.FlagSet) jobline.Builder { return nil }}
	for _, other := range p.Catalogue {
		if other.Name == "exec" {
			kind = other
		}
	}
	form := kind.NewForm()
	form.Common.AddFlagSet(form.Own)
	return form.Common
}

// cutLeadingFlags reads the global flags in front of a job's words, and returns the job's own as words.
func (p *program) cutLeadingFlags(args []string, global *pflag.FlagSet) (leading, words []string, err error) {
	flags := p.leadingFlags()
	flags.AddFlagSet(global)
	flags.SetInterspersed(false)
	err = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if global.Lookup(flag.Name) == flag {
			return flags.Set(flag.Name, value)
		}
		leading = append(leading, "--"+flag.Name+"="+value)
		return nil
	})
	return leading, flags.Args(), err
}

func (s *session) add(leading, words []string, global *pflag.FlagSet) error {
	origin := s.command.Origin()
	parse := func() (engine.Spec, error) {
		if len(words) == 1 {
			return s.Catalogue.ParseWith(leading, words[0], origin)
		}
		return s.Catalogue.ParseWords(leading, words, global, origin)
	}
	// Only a kind that takes its inputs from there may read standard input.
	for _, kind := range s.Catalogue {
		if first := strings.Fields(strings.Join(words[:min(len(words), 2)], " ")); kind.ReadsInputs && beginsWithKind(first, kind.Name) {
			origin.Stdin = stdinForQueue()
		}
	}
	spec, err := parse()
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return err
	}
	if err := s.runInQueue(); err != nil {
		return err
	}
	ids, err := s.submit(&jobList{Submission: manager.Submission{Specs: []engine.Spec{spec}, Again: true, MustStore: true, Stdin: origin.Stdin}})
	if err != nil {
		return err
	}
	return write(fmt.Sprintln(ids[0]))
}

// beginsWithKind reports whether a line's words are those of a kind, after any name.
func beginsWithKind(words []string, kind string) bool {
	if len(words) > 1 && strings.HasSuffix(words[0], ":") {
		return words[1] == kind
	}
	return len(words) > 0 && (words[0] == kind || strings.HasSuffix(words[0], ":"+kind))
}
