package each

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/each/internal/template"
	"github.com/quern-tui/quern/tasks/program"
)

// The words that begin a list of values, and of files that hold them.
const (
	valuesMark = ":::"
	filesMark  = "::::"
)

// A line is what follows the flags.
type line struct {
	command typedCommand
	sources []source
}

// A typedCommand is exact words, or else a script for the shell, with its placeholders.
type typedCommand struct {
	Words  []string
	Script string
}

// A source is one list of inputs: a file's lines, or else some values.
type source struct {
	file   string
	values iter.Seq2[string, error]
}

var errNoCommand = errors.New("each needs a command before its inputs, as in: each gzip ::: *.log")

func splitLine(input jobline.Input) (l line, err error) {
	words := input.Args
	if input.Script != "" {
		var text, rest string
		if text, rest = cutAtMark(input.Script); strings.TrimSpace(text) == "" {
			return l, errNoCommand
		}
		if l.sources, err = expandSources(rest, input.Origin); err != nil {
			return l, err
		}
		if words = lineWords(text, input); words == nil {
			l.command.Script = text
			return l, nil
		}
	} else if i := slices.IndexFunc(words, isMark); i >= 0 {
		if l.sources, err = sourcesOf(words[i:], func(w string) string { return w }, exactly); err != nil {
			return l, err
		}
		words = words[:i]
	}
	switch {
	case len(words) == 0 || strings.TrimSpace(words[0]) == "":
		return l, errNoCommand
	case len(words) > 1:
		l.command.Words = words
	default:
		l.command = oneWordCommand(words[0], input)
	}
	return l, nil
}

func isMark(word string) bool {
	word = strings.TrimSuffix(word, "+")
	return word == valuesMark || word == filesMark
}

func exactly(words []string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, word := range words {
			if !yield(word, nil) {
				return
			}
		}
	}
}

// sourcesOf splits words, of which the first is a mark, into lists.
func sourcesOf[W any](words []W, text func(W) string, values func([]W) iter.Seq2[string, error]) (sources []source, err error) {
	for len(words) > 0 {
		mark, rest := text(words[0]), words[1:]
		n := slices.IndexFunc(rest, func(w W) bool { return isMark(text(w)) })
		if n < 0 {
			n = len(rest)
		}
		words = rest[n:]
		switch {
		case strings.HasSuffix(mark, "+"):
			return nil, fmt.Errorf("each has no %s; give inputs that belong together as the columns of --csv FILE", mark)
		case n == 0:
			return nil, fmt.Errorf("there are no inputs after %s", mark)
		case mark == valuesMark:
			sources = append(sources, source{values: values(rest[:n])})
			continue
		}
		for file, err := range values(rest[:n]) {
			if err == nil && file == "" {
				err = errors.New("the name of a file after :::: is empty")
			}
			if err != nil {
				return nil, err
			}
			sources = append(sources, source{file: file})
		}
	}
	return sources, nil
}

// cutAtMark splits a job line before the first mark that is outside the command's quotes.
func cutAtMark(script string) (command, rest string) {
	at, cut := 0, len(script)
	for word := range strings.FieldsSeq(script) {
		at += strings.Index(script[at:], word)
		if isMark(word) {
			if _, err := template.Parse(template.Masked(script[:at])); err == nil {
				cut = at
				break
			}
		}
		at += len(word)
	}
	return strings.TrimRightFunc(script[:cut], unicode.IsSpace), script[cut:]
}

// expandSources reads the inputs of a job line as a shell would, but runs no command.
// Files are matched only when the values are asked for.
func expandSources(text string, origin jobline.Origin) ([]source, error) {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, fmt.Errorf("only inputs can follow :::, so quote any that has a shell's signs, and put a redirection before it: %w", err)
		}
		words = append(words, word)
		for node := range syntax.Preorder(word) {
			switch node.(type) {
			case *syntax.CmdSubst, *syntax.ProcSubst:
				return nil, errors.New("a job line runs no command for its inputs; save them in a file, and give :::: FILE")
			}
		}
	}
	return sourcesOf(words, (*syntax.Word).Lit, func(words []*syntax.Word) iter.Seq2[string, error] {
		return func(yield func(string, error) bool) {
			config := shellConfig(origin)
			config.ReadDir2 = func(dir string) ([]fs.DirEntry, error) { return os.ReadDir(origin.Path(dir)) }
			for _, word := range words { // one at a time, since the limits are for each call
				for value, err := range expand.FieldsSeq(config, word) {
					if err != nil {
						err = fmt.Errorf("expanding %s: %w", text[word.Pos().Offset():word.End().Offset()], err)
					}
					if !yield(value, err) || err != nil {
						return
					}
				}
			}
		}
	})
}

func shellConfig(origin jobline.Origin) *expand.Config {
	return &expand.Config{Env: expand.ListEnviron(append(slices.Clip(origin.Environ()), "PWD="+origin.Dir)...)}
}

// lineWords returns the words of a job line's command, or nil if it needs a shell.
func lineWords(text string, input jobline.Input) []string {
	call := simpleCall(text)
	if call == nil {
		return nil
	}
	_, builtIn := findKind(input.Catalogue, call.Args[0].Lit())
	if len(call.Args) > 1 && !builtIn && slices.ContainsFunc(call.Args, expands) {
		return nil
	}
	words, err := expand.Fields(shellConfig(input.Origin), call.Args...)
	if err != nil || len(words) == 0 {
		return nil
	}
	return words
}

// oneWordCommand is a script, unless it is only a kind of job and its words, or a program's name.
func oneWordCommand(text string, input jobline.Input) typedCommand {
	if call := simpleCall(text); call != nil && !slices.ContainsFunc(call.Args, expands) {
		if kind, builtIn := findKind(input.Catalogue, call.Args[0].Lit()); builtIn && !kind.Verbatim {
			if words, err := expand.Fields(nil, call.Args...); err == nil {
				return typedCommand{Words: words}
			}
		}
		// A shell would take longer than many programs do.
		if name := programName(program.Command{Script: text, Origin: input.Origin}); name == text && !strings.Contains(name, "{") {
			if _, err := program.LookPath(input.Origin, name); err == nil {
				return typedCommand{Words: []string{name}}
			}
		}
	}
	return typedCommand{Script: text}
}

// simpleCall returns a script's one command, if it is nothing but words.
func simpleCall(script string) *syntax.CallExpr {
	file, err := template.Parse(script)
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns)+len(statement.Redirs) > 0 || statement.Negated || statement.Semicolon.IsValid() {
		return nil
	}
	return call
}

// expands reports whether a shell would do more with a word than take its quotes off.
func expands(word *syntax.Word) bool {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `*?[~\`) || strings.Contains(part.Value, "{") && (strings.Contains(part.Value, ",") || strings.Contains(part.Value, "..")) {
				return true
			}
		case *syntax.DblQuoted:
			if slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool { _, plain := inner.(*syntax.Lit); return !plain }) {
				return true
			}
		default:
			return true
		}
	}
	return false
}

func findKind(catalogue jobline.Catalogue, name string) (kind jobline.Kind, found bool) {
	i := slices.IndexFunc(catalogue, func(k jobline.Kind) bool { return k.Name == name })
	if i < 0 {
		return kind, false
	}
	return catalogue[i], true
}
