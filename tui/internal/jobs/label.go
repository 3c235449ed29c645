package jobs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
)

// maxTitleBytes is more than any screen shows. The line of a sweep may have megabytes of inputs.
const maxTitleBytes = 1000

// Title is the start of a job's line, or its name if it has none. It leaves out
// the --no-shell that a command gets when it comes from the user's own shell.
func Title(job *engine.Status) string {
	line := cmp.Or(job.Line, job.Name)
	if len(line) > maxTitleBytes {
		line = strings.ToValidUTF8(line[:maxTitleBytes], "") + "…"
	}
	return strings.Replace(line, " --no-shell ", " ", 1)
}

// A Labeller chooses what to call jobs. It is not safe for concurrent use.
type Labeller struct {
	catalogue jobline.Catalogue
	forms     map[string]*jobline.Form // by kind, to tell which flags take a value
}

// NewLabeller returns a labeller for the jobs of a catalogue.
func NewLabeller(catalogue jobline.Catalogue) *Labeller {
	return &Labeller{catalogue, map[string]*jobline.Form{}}
}

// Label is a job's name, or its line if it has no name of its own. The line of a
// kind that runs a command is cut down to that command, without flags or inputs.
func (l *Labeller) Label(job *engine.Status) string {
	name, rest, _ := strings.Cut(job.Line, " ")
	if name != job.Name {
		return job.Name
	}
	i := slices.IndexFunc(l.catalogue, func(kind jobline.Kind) bool { return kind.Name == name })
	if i < 0 || !l.catalogue[i].Verbatim {
		return job.Line
	}
	command := l.afterFlags(l.catalogue[i], rest)
	if l.catalogue[i].ReadsInputs {
		command = withoutInputs(command)
	}
	if name == "exec" { // a line may leave it out too
		return command
	}
	return name + " " + command
}

// afterFlags drops the flags at the start of a kind's words.
func (l *Labeller) afterFlags(kind jobline.Kind, words string) string {
	if l.forms[kind.Name] == nil {
		l.forms[kind.Name] = kind.NewForm()
	}
	for form := l.forms[kind.Name]; strings.HasPrefix(words, "--"); {
		name, _, _ := strings.Cut(words[len("--"):], " ")
		if words = afterWord(words); name == "" {
			break
		}
		if flag := cmp.Or(form.Own.Lookup(name), form.Common.Lookup(name)); flag != nil && flag.NoOptDefVal == "" {
			words = afterWord(words)
		}
	}
	return words
}

// withoutInputs cuts a command before its first list of inputs, and drops the quotes around placeholders.
func withoutInputs(command string) string {
	var words []string
	for command != "" {
		rest := afterWord(command)
		word := strings.TrimSpace(command[:len(command)-len(rest)])
		if word == ":::" || word == "::::" {
			break
		}
		if bare := strings.Trim(word, "'"); strings.Contains(bare, "{") && !strings.ContainsAny(bare, " '") {
			word = bare
		}
		words, command = append(words, word), rest
	}
	return strings.Join(words, " ")
}

// afterWord drops the first word of a line that [jobline.Quote] has written.
func afterWord(line string) string {
	var quoted, escapes bool
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && (!quoted || escapes):
			i++
		case c == '\'':
			quoted, escapes = !quoted, i > 0 && line[i-1] == '$'
		case c == ' ' && !quoted:
			return line[i+1:]
		}
	}
	return ""
}
