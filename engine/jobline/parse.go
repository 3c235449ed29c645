package jobline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
)

// Parse reads one job line. The Spec's Line parses back to the same job,
// except for Force, and its Output is absolute if origin.Dir is. A line that
// begins with no kind is a command, if the catalogue has exec.
func (c Catalogue) Parse(line string, origin Origin) (engine.Spec, error) {
	return c.ParseWith(nil, line, origin)
}

// ParseWith is Parse with some flags, as words, in front of the line's own.
func (c Catalogue) ParseWith(leading []string, line string, origin Origin) (engine.Spec, error) {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return engine.Spec{}, errors.New("the line is not UTF-8 text")
	}
	name, line := c.cutName(line)
	words, quoting := split(line)
	if len(words) == 0 {
		return engine.Spec{}, fmt.Errorf("the line has no job; begin with %s", oneOf(c.names()))
	}
	form, implied, err := c.formFor(words[0].text, slices.Concat(leading, texts(words)))
	if err != nil {
		return engine.Spec{}, err
	}
	if quoting != nil && !form.kind.Verbatim {
		return engine.Spec{}, quoting
	}
	if !implied {
		words = words[1:]
	}

	flags := form.flags()
	if err := form.parse(flags, slices.Concat(leading, texts(words))); err != nil {
		return engine.Spec{}, err
	}
	if name != "" && flags.Changed("name") {
		return engine.Spec{}, fmt.Errorf("the job has two names, %q and %q", name, form.spec.Name)
	}
	form.spec.Name = cmp.Or(name, form.spec.Name)

	if form.kind.Verbatim && !form.noShell && flags.NArg() > 0 { // the shell will check its quoting
		return form.finish(Input{Script: trimScript(line[words[len(words)-flags.NArg()].start:]), Origin: origin})
	}
	if quoting != nil {
		return engine.Spec{}, quoting
	}
	spec, err := form.Spec(flags.Args(), origin)
	if err != nil {
		err = cmp.Or(explainShellSyntax(line, words), err)
	}
	return spec, err
}

// ParseWords is ParseWith for words that a shell has split, of which there must be at least one.
// The flags of extra are parsed too, and are no part of the job.
func (c Catalogue) ParseWords(leading, words []string, extra *pflag.FlagSet, origin Origin) (engine.Spec, error) {
	if name, rest := c.cutName(words[0]); name != "" && rest == "" && len(words) > 1 {
		leading, words = append([]string{"--name", name}, leading...), words[1:]
	}
	form, implied, err := c.formFor(words[0], slices.Concat(leading, words))
	if err != nil {
		return engine.Spec{}, err
	}
	if !implied {
		words = words[1:]
	}
	flags := form.flags()
	flags.AddFlagSet(extra)
	if err := form.parse(flags, slices.Concat(leading, words)); err != nil {
		return engine.Spec{}, err
	}
	return form.Spec(flags.Args(), origin)
}

// formFor returns the form for a line with that first word. It has only the common flags that
// words may name. implied says that the line names no kind, and so is a command.
func (c Catalogue) formFor(first string, words []string) (form *Form, implied bool, err error) {
	kind, implied, err := c.kindOf(first)
	if err != nil {
		return nil, false, err
	}
	flags := newFlagSet()
	form = kind.newForm(flags, flags, func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			long, isLong := strings.CutPrefix(word, "--")
			return isLong && strings.HasPrefix(long, name) || !isLong && strings.HasPrefix(word, "-") && name == "output"
		})
	})
	form.Catalogue, form.implied = c, implied
	return form, implied, nil
}

func (f *Form) parse(flags *pflag.FlagSet, words []string) error {
	err := flags.Parse(words)
	if errors.Is(err, pflag.ErrHelp) {
		return fmt.Errorf("usage: %s %s", f.kind.Name, f.kind.Usage)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		return fmt.Errorf("unknown flag in a job line: --%s", unknown.GetSpecifiedName())
	}
	return Explain(err)
}

// explainShellSyntax explains the first unquoted word that only a shell would understand, if there is one.
func explainShellSyntax(line string, words []word) error {
	for _, w := range words {
		switch line[w.start] {
		case '#':
			return errors.New("a # comment needs a line of its own")
		case '>':
			return errors.New("no shell reads this line; in place of >, use --output FILE")
		case '|', '&', ';', '<':
			return fmt.Errorf("no shell reads this line, so %q means nothing in it", w.text)
		}
	}
	return nil
}

// trimScript drops trailing space, unless a backslash escapes it.
func trimScript(script string) string {
	trimmed := strings.TrimRightFunc(script, unicode.IsSpace)
	if strings.HasSuffix(trimmed, `\`) {
		return script
	}
	return trimmed
}

func isNameRune(r rune) bool {
	return !unicode.IsSpace(r) && !isUnprintable(r) && !strings.ContainsRune(`:'"\#`, r)
}

// cutName takes "NAME:" off the front of a line, if it is there.
func (c Catalogue) cutName(line string) (name, rest string) {
	name, rest, found := strings.Cut(line, ":")
	if name = strings.TrimSpace(name); !found || name == "" || strings.HasPrefix(rest, "::") || strings.TrimFunc(name, isNameRune) != "" {
		return "", line
	}
	// In PATH=a:b make, and in a&&b:c, the colon is the command's.
	if words := strings.Fields(rest); strings.ContainsAny(name, "=$&|;<>(){}") && len(words) > 0 && strings.HasPrefix(rest, words[0]) {
		if _, err := c.find(words[0]); err != nil {
			return "", line
		}
	}
	return name, rest
}
