package each

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/each/internal/template"
	"github.com/quern-tui/quern/tasks/program"
)

// findProgram returns the file that a name would run, or nil.
func findProgram(origin jobline.Origin, name string) fs.FileInfo {
	path, err := program.LookPath(origin, name)
	if err != nil {
		return nil
	}
	info, _ := os.Stat(origin.Path(path))
	return info
}

// programsIn lists the programs of this machine that a command names: as the first
// word of any of its commands, or by a path anywhere, as in "nice ./sim".
func programsIn(command program.Command) (names []string) {
	add := func(words []string) {
		for i, name := range words {
			if (i == 0 && !isShellWord(command, name) || strings.Contains(name, "/")) && !slices.Contains(names, name) {
				if info := findProgram(command.Origin, name); info != nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
					names = append(names, name)
				}
			}
		}
	}
	if add(command.Words); command.Words != nil {
		return names
	}
	file, err := template.Parse(command.Script)
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = word.Lit()
			}
			add(words)
		}
	}
	return names
}

// programName is the program that a command begins with, or "" if only the shell can tell.
func programName(command program.Command) string {
	if command.Words != nil {
		return command.Words[0]
	}
	file, err := template.Parse(command.Script)
	if err != nil || len(file.Stmts) != 1 {
		return ""
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || expands(call.Args[0]) {
		return ""
	}
	if name := call.Args[0].Lit(); !isShellWord(command, name) {
		return name
	}
	return ""
}

// isShellWord reports whether the shell runs a name without looking for a program.
func isShellWord(command program.Command, name string) bool {
	return slices.Contains(strings.Fields(shellBuiltins), name) || command.Origin.Getenv("BASH_FUNC_"+name+"%%") != ""
}

// shellBuiltins are those that make sense as a whole command.
const shellBuiltins = ". : [ builtin cd command echo eval exec exit false kill printf pwd source test true type ulimit umask"
