package jobline

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// Complete returns line with each possible ending of its last word: a kind, a flag,
// a flag's value, or a path from the working directory. A folder's path ends in a
// slash. names are the jobs to offer for --after.
func (c Catalogue) Complete(line string, names ...string) (lines []string) {
	_, job := c.cutName(line)
	words, err := split(job + "_") // so that there is a last word, after a space too
	if err != nil {
		return nil
	}
	last := len(words) - 1
	typed := job[words[last].start:]
	offered := map[string]bool{}
	for _, candidate := range c.candidates(texts(words[:last]), typed, names) {
		if ending, ok := strings.CutPrefix(candidate, typed); ok && !offered[ending] {
			offered[ending] = true
			lines = append(lines, line+ending)
		}
	}
	return lines
}

// candidates returns what may follow some words, given how the next begins.
func (c Catalogue) candidates(before []string, typed string, names []string) (words []string) {
	if len(before) == 0 {
		return c.names()
	}
	kind, err := c.find(before[0])
	if err != nil {
		return nil
	}
	flags := kind.NewForm().flags()
	err = flags.Parse(before[1:])
	files := func() []string {
		if !kind.Files {
			return nil
		}
		return paths(typed)
	}
	if kind.Verbatim && flags.NArg() > 0 || flags.ArgsLenAtDash() >= 0 {
		return files()
	}

	name, _, joined := strings.Cut(typed, "=")
	prefix := name + "="
	if !joined {
		name, prefix = before[len(before)-1], ""
	}
	switch flag := flags.Lookup(strings.TrimPrefix(name, "--")); {
	case flag != nil && (joined || err != nil):
		values := Suggestions(flag)
		if flag.Name == "after" {
			values = names
		}
		for _, value := range values {
			words = append(words, prefix+Quote(value))
		}
	case strings.HasPrefix(typed, "-"):
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				words = append(words, "--"+flag.Name)
			}
		})
	case !kind.Verbatim || strings.Contains(typed, "/"): // a bare command is looked up in PATH
		return files()
	}
	return words
}

// paths returns the ways to finish a word, as it is typed, into a path.
func paths(typed string) (words []string) {
	text, _, err := cutWord(typed)
	if err != nil {
		return nil
	}
	dir, prefix := filepath.Split(text)
	entries, _ := os.ReadDir(dir + ".") // a folder that is not there offers nothing
	for _, entry := range entries {
		rest, found := strings.CutPrefix(entry.Name(), prefix)
		if !found || prefix == "" && rest[0] == '.' {
			continue
		}
		if rest != "" {
			rest = Quote(rest)
		}
		if entry.IsDir() {
			rest += "/"
		}
		words = append(words, typed+rest)
	}
	return words
}
