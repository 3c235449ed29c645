package jobline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// commandKind runs a line that begins with no kind, in a catalogue that has it.
const commandKind = "exec"

// Commands are the front end's own. A line that begins with one is refused, since
// `rm 3` could mean either a job or a file.
var Commands = []string{
	"add", "attach", "cancel", "completion", "config", "help", "jobs", "limit", "log", "man", "pause",
	"priority", "results", "resume", "rm", "run", "show", "start", "wait", "worker",
}

// shellWords begin a command without being programs.
var shellWords = []string{
	"!", ".", ":", "[", "[[", "case", "cd", "command", "declare", "echo", "eval", "exit", "export", "false", "for", "function",
	"if", "kill", "printf", "pushd", "read", "set", "shopt", "source", "test", "time", "trap", "true", "type", "ulimit",
	"umask", "unset", "until", "while",
}

// kindOf returns the kind of a line with that first word. A line that names none is a command.
func (c Catalogue) kindOf(first string) (kind Kind, implied bool, err error) {
	if kind, err = c.find(first); err != nil {
		if program, missing := c.find(commandKind); missing == nil && program.Verbatim {
			return program, true, nil
		}
	}
	return kind, false, err
}

// checkCommand refuses the command of a line that names no kind, unless something could run it.
func (c Catalogue) checkCommand(input Input) error {
	var first string
	if input.Script == "" {
		first = input.Args[0]
	} else {
		first = strings.Fields(input.Script)[0]
		if slices.Contains(shellWords, first) || strings.ContainsAny(first, "=$`(){}<>|&;*?~'\"\\") {
			return nil
		}
	}
	switch {
	case slices.Contains(Commands, first):
		return fmt.Errorf("%s is a command and not a job; for a program of that name, begin with %s", first, commandKind)
	case strings.Contains(first, "/") || input.inPath(first):
		return nil
	}
	if info, err := os.Stat(input.Path(first)); err == nil && !info.IsDir() {
		return fmt.Errorf("%q is no kind of job, and no program in PATH; for the file here, write ./%[1]s", first)
	}
	nearest := slices.MinFunc(c.names(), func(a, b string) int { return editDistance(first, a) - editDistance(first, b) })
	if editDistance(first, nearest) <= len(nearest)/2 {
		return fmt.Errorf("%q is no kind of job, and no program in PATH; did you mean %s?", first, nearest)
	}
	return fmt.Errorf("%q is no kind of job, and no program in PATH; begin with a program, or with %s", first, oneOf(c.names()))
}

func (o Origin) inPath(name string) bool {
	return slices.ContainsFunc(filepath.SplitList(o.Getenv("PATH")), func(dir string) bool {
		info, err := os.Stat(o.Path(filepath.Join(dir, name)))
		return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
	})
}

// editDistance counts the bytes to insert, delete or replace to make b of a.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for k := range row {
		row[k] = k
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for k := range len(b) {
			if a[i] != b[k] {
				diagonal++
			}
			diagonal, row[k+1] = row[k+1], min(diagonal, row[k]+1, row[k+1]+1)
		}
	}
	return row[len(b)]
}
