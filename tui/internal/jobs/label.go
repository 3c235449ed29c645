package jobs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
)

// A labeller finds what to call jobs.
type labeller struct {
	catalogue jobline.Catalogue
	forms     map[string]*jobline.Form // by kind, to tell which flags take a value
}

// label is a job's name, unless that is only its kind. Then it is its line,
// and for a kind that runs a command, the line without the flags before that.
func (l *labeller) label(job *engine.Status) string {
	kind, rest, _ := strings.Cut(job.Line, " ")
	if kind != job.Name {
		return job.Name
	}
	i := slices.IndexFunc(l.catalogue, func(k jobline.Kind) bool { return k.Name == kind })
	if i < 0 || !l.catalogue[i].Verbatim {
		return job.Line
	}
	if l.forms[kind] == nil {
		l.forms[kind] = l.catalogue[i].NewForm()
	}
	for form := l.forms[kind]; strings.HasPrefix(rest, "--"); {
		name, _, _ := strings.Cut(rest[len("--"):], " ")
		rest = afterWord(rest)
		if name == "" {
			break
		}
		if flag := cmp.Or(form.Own.Lookup(name), form.Common.Lookup(name)); flag != nil && flag.NoOptDefVal == "" {
			rest = afterWord(rest)
		}
	}
	if kind == "exec" { // a line may leave it out too
		return rest
	}
	return kind + " " + rest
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
