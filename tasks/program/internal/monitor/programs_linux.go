package monitor

import (
	"path/filepath"
	"slices"
	"strings"
)

// This file holds what is known of how common programs read their files.

// readsAllFirst reports whether a program's work mostly comes after its reading.
func readsAllFirst(p process) bool { return p.name == "sort" || p.name == "shuf" || p.name == "tac" }

// copies reports whether a program may have the kernel copy its input to its output.
func copies(p process) bool { return p.name == "cp" || p.name == "mv" || p.name == "cat" }

// runsOthers reports whether a program is one whose children each do a small part of its work.
func runsOthers(p process) bool {
	switch p.name {
	case "make", "gmake", "ninja", "go", "cargo", "xargs", "parallel", "find", "npm", "pytest", "ctest":
		return true
	}
	return false
}

// readsEachOperand reports whether a program reads a file once for each time that it is named.
func readsEachOperand(program string) bool {
	switch program {
	case "cat", "zcat", "pv", "gzip", "bzip2", "xz", "zstd", "wc", "grep":
		return true
	}
	return strings.HasSuffix(program, "sum")
}

// readsNoFiles reports whether a program never reads the files that it is given.
func readsNoFiles(program string) bool {
	switch program {
	case "rm", "ls", "stat", "du", "touch", "chmod", "chown", "ln", "test", "[", "[[", "echo", "printf", "basename", "dirname":
		return true
	}
	return false
}

// isNotOnePass reports whether a program stops before the end of its input, or goes through it several times.
func isNotOnePass(program string, args []string) bool {
	afterInput := false
	return program == "head" || slices.ContainsFunc(args, func(arg string) bool {
		switch program {
		case "dd":
			return strings.HasPrefix(arg, "count=")
		case "ffmpeg":
			afterInput = afterInput || arg == "-i"
			return arg == "-t" || arg == "-to" || arg == "-ss" && afterInput || arg == "-stream_loop" || arg == "-pass" || strings.Contains(arg, "frames")
		}
		option, isOption := strings.CutPrefix(arg, "-")
		option, _, _ = strings.Cut(strings.TrimPrefix(option, "-"), "=")
		return isOption && (strings.Contains(option, "epoch") || option == "passes" || option == "iter")
	})
}

// isScript reports whether a word is likely to name the program, and not its input.
func isScript(word string) bool {
	return slices.Contains([]string{".py", ".sh", ".js", ".pl", ".rb", ".R", ".jl", ".awk"}, filepath.Ext(word))
}
