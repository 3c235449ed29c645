package app

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
)

// The groups in which help lists the commands.
const (
	groupStart   = "start"
	groupControl = "control"
	groupHistory = "history"
)

// rootCommand has the commands that args may need.
func (p *program) rootCommand(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:     p.Name,
		Short:   cmp.Or(p.Summary, "Run long computations side by side"),
		Version: cmp.Or(p.Version, builtVersion()),
		Example: p.rootExamples(),
		Args:    p.unknownCommand,

		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,

		PersistentPreRunE: func(*cobra.Command, []string) error { return p.check() },
		RunE:              func(*cobra.Command, []string) error { return p.openDashboard() },
	}
	root.Long = root.Short + ".\n\n" +
		"Each job shows true progress, stops the moment you ask, and continues where it\n" +
		"stopped. With no command, " + p.Name + " opens its dashboard."
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return jobline.Explain(err) })
	root.SetHelpFunc(printHelp)
	root.SetUsageFunc(printUsage)
	root.PersistentFlags().SortFlags = false
	p.define(root.PersistentFlags())

	root.AddGroup(&cobra.Group{ID: groupStart, Title: "Start jobs:"}, &cobra.Group{ID: groupControl, Title: "Control them:"}, &cobra.Group{ID: groupHistory, Title: "Come back to them:"})
	hasKind := func(name string) bool {
		return slices.ContainsFunc(p.Catalogue, func(kind jobline.Kind) bool { return kind.Name == name })
	}
	// Scripts call add in loops, and making the other commands takes a twentieth of its time.
	if len(args) > 0 && args[0] == "add" && !hasKind("add") {
		root.AddCommand(p.addCommand())
		return root
	}
	for _, kind := range p.Catalogue {
		root.AddCommand(p.kindCommand(kind))
	}
	commands := []*cobra.Command{
		p.addCommand(), p.runCommand(), p.waitCommand(),
		p.controlCommand(engine.Cancel, "Stop jobs; start or resume continues them"),
		p.controlCommand(engine.Pause, "Pause jobs, and free their cores"),
		p.controlCommand(engine.Start, "Let paused jobs go on, and queue stopped ones again"),
		p.priorityCommand(), p.limitCommand(), p.attachCommand(),
		p.resumeCommand(), p.jobsCommand(), p.showCommand(), p.logCommand(), p.resultsCommand(), p.removeCommand(),
	}
	if len(p.kernels()) > 0 || p.receiver() != nil {
		commands = append(commands, p.workerCommand())
	}
	for _, command := range append(commands, p.configCommand(), manCommand()) {
		if !hasKind(command.Name()) { // the program's own kinds win
			root.AddCommand(command)
		}
	}
	return root
}

func (p *program) unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var advice string
	switch alike := root.SuggestionsFor(args[0]); args[0] {
	case "ls", "list", "ps", "status", "history":
		advice = "; did you mean jobs?"
	case "delete", "remove":
		advice = "; did you mean rm?"
	case "version":
		advice = "; did you mean --version?"
	case "stop", "kill":
		advice = "; did you mean cancel?"
	default:
		_, notFound := exec.LookPath(args[0])
		switch {
		case strings.Contains(args[0], " "):
			advice = "; a quoted job line goes after run"
		case notFound == nil && slices.ContainsFunc(p.Catalogue, func(kind jobline.Kind) bool { return kind.Name == "exec" }):
			advice = "; a program goes after add, to queue it, or after exec, to run it now"
		case len(alike) > 0:
			advice = "; did you mean " + alike[0] + "?"
		}
	}
	return fmt.Errorf("%q is no command%s", args[0], advice)
}

// noArgs is cobra.NoArgs, which would call a stray word an unknown command.
func noArgs(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and not %q", command.Name(), args[0])
	}
	return nil
}

// builtVersion is the version that go install fetched, or that go build derived from the checkout.
func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
