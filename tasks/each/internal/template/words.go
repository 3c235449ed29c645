package template

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// A Word is one word of a command that no shell reads.
type Word struct {
	// Text is the word as it was typed.
	Text         string
	placeholders []placeholder
}

// Words are such a command.
type Words []Word

// ParseWords finds the placeholders of a command, and adds {} if it has none.
// Columns has the name of each input, or "" for one that has none.
func ParseWords(texts, columns []string) (Words, error) {
	words := make(Words, len(texts))
	for i, text := range texts {
		placeholders, err := find(text, columns)
		if err != nil {
			return nil, err
		}
		words[i] = Word{text, placeholders}
	}
	if !slices.ContainsFunc(words, Word.Varies) {
		words = append(words, Word{"{}", []placeholder{{end: 2, source: allInputs}}})
	}
	arguments := make([]argument, len(words))
	for i, word := range words {
		arguments[i] = argument{word.Text, slices.ContainsFunc(word.placeholders, placeholder.isInput)}
	}
	return words, checkArguments(arguments)
}

// Varies reports whether the word has a placeholder.
func (w Word) Varies() bool { return len(w.placeholders) > 0 }

// Fixed is the word up to its first placeholder.
func (w Word) Fixed() string {
	if !w.Varies() {
		return w.Text
	}
	return w.Text[:w.placeholders[0].start]
}

// Expand returns the word for an item, as one word.
func (w Word) Expand(item Item) string {
	if !w.Varies() {
		return w.Text
	}
	var text strings.Builder
	at := 0
	for _, p := range w.placeholders {
		text.WriteString(w.Text[at:p.start])
		text.WriteString(p.text(item))
		at = p.end
	}
	text.WriteString(w.Text[at:])
	return text.String()
}

// Expand returns the command for an item. A word that is only {} becomes a word for each input.
func (ws Words) Expand(item Item) []string {
	words := make([]string, 0, len(ws)+len(item.Inputs)-1)
	for _, w := range ws {
		if w.Varies() && w.placeholders[0].end-w.placeholders[0].start == len(w.Text) {
			words = append(words, w.placeholders[0].values(item)...)
		} else {
			words = append(words, w.Expand(item))
		}
	}
	return words
}

// An argument is a word of a simple command, without its quotes.
type argument struct {
	text     string
	hasInput bool
}

func hasInput(a argument) bool { return a.hasInput }

var errInnerShell = errors.New(`a placeholder in the script of sh -c would run the input as code; ` +
	`quote the script as the whole command, or pass the input after it: sh -c 'wc "$1"' sh {}`)

// checkArguments refuses a command that would hand an input to a shell as code.
func checkArguments(arguments []argument) error {
	for i, a := range arguments { // the shell may come after env, sudo or xargs
		switch rest := arguments[i+1:]; path.Base(a.text) {
		case "sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", "fish", "csh", "tcsh", "$SHELL", "$BASH":
			if inlineScript(rest).hasInput {
				return errInnerShell
			}
		case "su", "runuser", "flock", "script", "sg":
			if c := slices.IndexFunc(rest, func(a argument) bool { return a.text == "-c" || a.text == "--command" }); c >= 0 && c+1 < len(rest) && rest[c+1].hasInput {
				return errInnerShell
			}
		}
	}
	return checkBuiltin(arguments)
}

// inlineScript returns what a shell with these arguments would run because of -c, if anything.
func inlineScript(arguments []argument) argument {
	inline := false
	for i := 0; i < len(arguments); i++ {
		switch text := arguments[i].text; {
		case !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+") || arguments[i].hasInput:
			if inline {
				return arguments[i]
			}
			return argument{}
		case text == "--rcfile" || text == "--init-file":
			i++
		case strings.HasPrefix(text, "--"):
			inline = inline || text == "--command"
		default:
			inline = inline || strings.Contains(text, "c")
			i += strings.Count(strings.ToLower(text), "o") // each takes the name of an option
		}
	}
	return argument{}
}

// checkBuiltin refuses an input that one of the shell's own commands would take
// for code, or for a variable's name, in which bash evaluates a subscript.
func checkBuiltin(arguments []argument) error {
	for len(arguments) > 0 && (arguments[0].text == "command" || arguments[0].text == "builtin" || strings.HasPrefix(arguments[0].text, "-")) {
		arguments = arguments[1:]
	}
	if len(arguments) == 0 {
		return nil
	}
	name, evaluated := arguments[0].text, arguments[1:]
	switch name {
	case "eval", "trap", "alias", "let", "unset", "read", "mapfile", "readarray", "getopts", "wait", "compgen", "complete",
		"declare", "typeset", "local", "export", "readonly":
	case "printf", "test", "[":
		v := slices.IndexFunc(evaluated, func(a argument) bool { return strings.HasPrefix(a.text, "-v") })
		if v < 0 {
			return nil
		}
		name, evaluated = name+" -v", evaluated[v:min(v+2, len(evaluated))]
	default:
		return nil
	}
	if slices.ContainsFunc(evaluated, hasInput) {
		return unsafeIn(name)
	}
	return nil
}

func unsafeIn(place string) error {
	return errors.New("a placeholder in " + place + " could run the input as code")
}
