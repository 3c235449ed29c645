package jobline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
)

// maxRetries is far more than any back-off gets through.
const maxRetries = 1_000_000

// A Form is the flags of one job, to be parsed once and made into a Spec.
// It lets a command line add flags of its own; lines go through [Catalogue.Parse].
type Form struct {
	// Own are the kind's flags, and Common those that every line takes.
	Own, Common *pflag.FlagSet
	// Catalogue is passed on in [Input].
	Catalogue Catalogue

	kind              Kind
	build             Builder
	spec              engine.Spec
	priority, retries uint64
	noShell           bool
	implied           bool // the line names no kind
	settings          []setting
}

// A wordList is a [pflag.Value] that may be given several times.
type wordList []string

func (l *wordList) Set(word string) error { *l = append(*l, word); return nil }
func (l *wordList) String() string        { return strings.Join(*l, ",") }
func (l *wordList) Type() string          { return "stringArray" }

// NewForm returns a blank form for a job of this kind.
func (k Kind) NewForm() *Form {
	return k.newForm(newFlagSet(), newFlagSet(), func(string) bool { return true })
}

// newForm defines the kind's flags in own, and the wanted common flags in common. The two
// may be one set. Leaving flags out keeps a long job file quick, as each line has a form.
func (k Kind) newForm(own, common *pflag.FlagSet, wanted func(name string) bool) *Form {
	f := &Form{kind: k, Own: own, Common: common, priority: engine.MinPriority}
	f.build = k.Define(own)
	if k.Verbatim {
		own.BoolVar(&f.noShell, "no-shell", false, "in a job line, run exactly these words, as the command line does")
	}
	free := func(name string) bool { return wanted(name) && own.Lookup(name) == nil } // the kind's own flag wins
	text := func(to *string, name, shorthand, usage string) {
		if free(name) {
			if own.ShorthandLookup(shorthand) != nil {
				shorthand = ""
			}
			common.StringVarP(to, name, shorthand, "", usage)
		}
	}
	toggle := func(to *bool, name, usage string) {
		if free(name) {
			common.BoolVar(to, name, false, usage)
		}
	}
	value := func(to pflag.Value, name, usage string) {
		if free(name) {
			common.Var(to, name, usage)
		}
	}
	text(&f.spec.Name, "name", "", "call the job `NAME`")
	text(&f.spec.Output, "output", "o", "write the job's output to `FILE`")
	toggle(&f.spec.Force, "force", "replace the output file if it exists")
	toggle(&f.spec.Append, "append", "join the output of a program's attempts")
	value((*Number)(&f.priority), "priority", "start sooner and get more of the cores, by `N` from 1 to 100")
	value((*Duration)(&f.spec.Delay), "delay", "wait for `TIME` before starting, such as 90s, 1h30m or 2d")
	value((*StartTime)(&f.spec.At), "at", "start at `TIME`, such as 22:30 or '2027-03-01 06:00'")
	value((*Duration)(&f.spec.Timeout), "timeout", "cancel an attempt that has been active for `TIME`")
	value((*Number)(&f.retries), "retries", "try `N` more times after a failure or a timeout")
	value((*wordList)(&f.spec.After), "after", "wait until `JOB`, an ID or a name, is done (repeatable)")
	value((*wordList)(&f.spec.Uses), "uses", "hold one slot of the limit `NAME`, such as gpu (repeatable)")
	value((*Size)(&f.spec.Memory), "memory", "set `SIZE` of memory aside for it, such as 8G")
	text(&f.spec.OnEnd, "on-end", "", "run the shell `COMMAND` when it is done, failed or cancelled")

	record := func(flag *pflag.Flag) { flag.Value = recorder{flag.Value, f, flag} }
	if own.VisitAll(record); common != own {
		common.VisitAll(record)
	}
	return f
}

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return flags
}

func (f *Form) flags() *pflag.FlagSet {
	flags := f.Own
	if f.Common != f.Own {
		flags = newFlagSet()
		flags.AddFlagSet(f.Own)
		flags.AddFlagSet(f.Common)
	}
	flags.SetInterspersed(!f.kind.Verbatim)
	return flags
}

// Spec makes the job, once the flags are parsed, from the words that were left.
// Its Line parses back to the same job, except for Force.
func (f *Form) Spec(args []string, origin Origin) (engine.Spec, error) {
	return f.finish(Input{Args: args, Origin: origin})
}

func (f *Form) finish(input Input) (engine.Spec, error) {
	if err := f.check(input); err != nil {
		return engine.Spec{}, err
	}
	spec := f.spec
	spec.Uses = slices.Compact(slices.Sorted(slices.Values(spec.Uses)))
	spec.Line, spec.Dir = f.line(input), input.Dir
	spec.Name = cmp.Or(spec.Name, f.kind.Name)
	spec.Priority, spec.Retries = int(f.priority), int(f.retries)
	if input.Output = spec.Output; spec.Output != "" {
		spec.Output = input.Path(spec.Output)
	}
	spec.SettingNames = settingNames()
	spec.Umask, input.Catalogue = input.Umask, f.Catalogue
	if f.kind.PerItem {
		input.Item = ItemFlags{Retries: spec.Retries, Timeout: spec.Timeout, Memory: spec.Memory, Uses: spec.Uses, Append: spec.Append}
		spec.Retries, spec.Timeout, spec.Memory, spec.Uses, spec.Append = 0, 0, 0, nil, false
	}
	var err error
	spec.Task, err = f.build(input)
	return spec, err
}

// settingNames are the flags that set a Spec's fields, for the engine's errors to advise.
var settingNames = sync.OnceValue(func() map[string]string {
	return map[string]string{"Output": "--output FILE", "Force": "--force", "Append": "--append"}
})

func (f *Form) check(input Input) error {
	switch {
	case f.kind.Verbatim && len(input.Args) == 0 && input.Script == "":
		return fmt.Errorf("%s needs a command", f.kind.Name)
	case f.priority < engine.MinPriority || f.priority > engine.MaxPriority:
		return fmt.Errorf("--priority: %d is not between %d and %d", f.priority, engine.MinPriority, engine.MaxPriority)
	case f.retries > maxRetries:
		return fmt.Errorf("--retries: %d is above the most, %d", f.retries, maxRetries)
	case f.Common.Changed("name") && strings.TrimSpace(f.spec.Name) == "":
		return errors.New("--name is empty")
	case f.Common.Changed("output") && f.spec.Output == "":
		return errors.New("--output is empty")
	case f.spec.Output == "-":
		return errors.New("--output takes a file; a job that runs alone writes to standard output without it")
	case f.spec.Delay > 0 && !f.spec.At.IsZero():
		return errors.New("choose --at or --delay, not both")
	}
	for _, name := range f.spec.Uses {
		if err := CheckLimitName(name); err != nil {
			return fmt.Errorf("--uses: %w", err)
		}
	}
	if f.implied {
		return f.Catalogue.checkCommand(input)
	}
	return nil
}

// Explain rewords an error from parsing flags so that it names the cause.
func Explain(err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if letters := unknown.GetSpecifiedShortnames(); letters != "" && isDigit(letters[0]) {
			return fmt.Errorf("%q is negative", "-"+letters)
		}
	}
	return err
}
