package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine/jobline"
)

// Help is wrapped at helpWidth. A term longer than longestTerm gets a line of its own.
const (
	helpWidth   = 80
	longestTerm = 22
)

// An entry is a command or a flag, as help lists it.
type entry struct{ term, meaning string }

// printHelp writes a command's description and usage.
func printHelp(command *cobra.Command, _ []string) {
	fmt.Fprintf(command.OutOrStdout(), "%s\n\n", reflow(strings.TrimSpace(cmp.Or(command.Long, command.Short+"."))))
	_ = printUsage(command) // cobra takes no error from here
}

// reflow wraps each paragraph that has a line wider than helpWidth, unless it has indented lines.
func reflow(text string) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		tooWide := slices.ContainsFunc(strings.Split(paragraph, "\n"), func(line string) bool { return len(line) > helpWidth })
		if tooWide && !strings.Contains("\n"+paragraph, "\n ") {
			paragraphs[i] = wrap(strings.ReplaceAll(paragraph, "\n", " "), helpWidth)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// wrap breaks text at spaces alone. The library would also break a flag at its hyphens, so they are hidden from it.
func wrap(text string, width int) string {
	const hardHyphen = "\u2011"
	return strings.ReplaceAll(ansi.Wordwrap(strings.ReplaceAll(text, "-", hardHyphen), width, ""), hardHyphen, "-")
}

// printUsage writes the part of a command's help that follows its description.
func printUsage(command *cobra.Command) error {
	var text strings.Builder
	usage := command.UseLine()
	if command.HasAvailableSubCommands() {
		usage = command.CommandPath() + " [COMMAND] [flags]"
	}
	fmt.Fprintf(&text, "Usage:\n  %s\n", usage)
	if command.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", command.Example)
	}
	for _, group := range append(slices.Clip(command.Groups()), &cobra.Group{Title: "Other commands:"}) {
		var entries []entry
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				entries = append(entries, entry{sub.Name(), sub.Short})
			}
		}
		listEntries(&text, group.Title, entries)
	}
	listEntries(&text, "Flags:", flagEntries(command.LocalNonPersistentFlags()))
	listEntries(&text, "Global flags:", globalEntries(command))
	_, err := fmt.Fprint(command.OutOrStdout(), text.String())
	return err
}

// globalEntries are the global flags that matter to a command. Most matter only where jobs are run.
func globalEntries(command *cobra.Command) []entry {
	entries := flagEntries(command.Root().PersistentFlags())
	if !command.HasParent() || command.GroupID == groupStart || slices.Contains([]string{"resume", "start", "worker"}, command.Name()) {
		return entries
	}
	printsJobs := command.GroupID == groupHistory && command.Name() != "rm" || command.Name() == "limit"
	return slices.DeleteFunc(entries, func(e entry) bool { return !printsJobs || strings.TrimSpace(e.term) != "--json" })
}

func flagEntries(flags *pflag.FlagSet) (entries []entry) {
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		term := "    --" + flag.Name
		if flag.Shorthand != "" {
			term = "-" + flag.Shorthand + ", --" + flag.Name
		}
		if flag.NoOptDefVal == "" {
			term += " " + value
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
			meaning += " (default " + flag.DefValue + ")"
		}
		entries = append(entries, entry{term, meaning})
	})
	return entries
}

func listEntries(text *strings.Builder, title string, entries []entry) {
	if len(entries) == 0 {
		return
	}
	width := 0
	for _, e := range entries {
		if len(e.term) <= longestTerm {
			width = max(width, len(e.term))
		}
	}
	fmt.Fprintf(text, "\n%s\n", title)
	for _, e := range entries {
		if len(e.term) > width {
			fmt.Fprintf(text, "  %s\n", e.term)
			e.term = ""
		}
		for line := range strings.SplitSeq(wrap(e.meaning, helpWidth-width-4), "\n") {
			fmt.Fprintf(text, "  %-*s  %s\n", width, e.term, line)
			e.term = ""
		}
	}
}

func (p *program) rootExamples() string {
	lines := []string{""}
	for _, kind := range p.Catalogue {
		lines = append(lines, commandExamples(kind)[:min(1, len(kind.Examples))]...)
	}
	return p.examples(append(lines, p.Examples...)...)
}

// commandExamples returns a kind's examples as they are typed in a shell. One that has shell syntax,
// or names no kind, is quoted and given to run.
func commandExamples(kind jobline.Kind) (lines []string) {
	for _, line := range kind.Examples {
		if !strings.HasPrefix(line, kind.Name) || kind.Verbatim && hasShellSyntax(line) {
			line = "run " + jobline.Quote(line)
		}
		lines = append(lines, line)
	}
	return lines
}

// hasShellSyntax reports whether a line has a pipe, a list or a redirection outside single quotes.
func hasShellSyntax(line string) bool {
	for i, part := range strings.Split(line, "'") {
		if i%2 == 0 && strings.ContainsAny(part, "|&;<>") {
			return true
		}
	}
	return false
}

// examples lays out commands for help.
func (p *program) examples(commands ...string) string {
	lines := make([]string, len(commands))
	for i, command := range commands {
		lines[i] = "  " + strings.TrimSpace(p.Name+" "+command)
	}
	return strings.Join(lines, "\n")
}
