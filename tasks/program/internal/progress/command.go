package progress

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/tasks/program/internal/commandline"
)

// epochsOption returns the number in an option such as --epochs 10 or trainer.max_epochs=10, or zero.
func epochsOption(words []string) float64 {
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		switch strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name[strings.LastIndexByte(name, '.')+1:])) {
		case "epochs", "nepochs", "numepochs", "maxepochs", "numtrainepochs":
			epochs, _ := strconv.ParseUint(value, 10, 32)
			return float64(epochs)
		}
	}
	return 0
}

// transfersSeveralFiles reports whether a command is sure to draw a bar for each of several files.
func transfersSeveralFiles(words []string) bool {
	for i, place := range commandline.Places(words) {
		if filepath.Base(words[i]) != place.Program {
			continue
		}
		args := words[i+1:]
		if end := slices.IndexFunc(args, func(word string) bool { return len(word) == 1 && strings.ContainsAny(word, ";|&<>)") }); end >= 0 {
			args = args[:end]
		}
		switch place.Program {
		case "curl", "wget":
			return place.InLoop || hasSeveralURLs(place.Program, args)
		case "rsync":
			return place.InLoop || hasSeveralSources(args) && !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "progress2") })
		}
	}
	return false
}

func hasSeveralURLs(program string, args []string) bool {
	urls := 0
	for _, arg := range args {
		if strings.Contains(arg, "://") {
			urls++
		} else if program == "wget" && slices.Contains([]string{"-r", "--recursive", "-m", "--mirror", "-i"}, arg) {
			return true
		}
	}
	return urls > 1
}

// hasSeveralSources reports whether rsync is given several sources, a pattern or a directory's contents.
func hasSeveralSources(args []string) bool {
	var operands []string
	mayBeValue := false
	for _, arg := range args {
		isOption := strings.HasPrefix(arg, "-")
		if !isOption && !mayBeValue {
			operands = append(operands, arg)
		}
		mayBeValue = isOption && (strings.HasSuffix(arg, "e") || strings.HasPrefix(arg, "--") && !strings.Contains(arg, "=") && arg != "--progress")
	}
	sources := operands[:max(len(operands)-1, 0)]
	return len(sources) > 1 || len(sources) == 1 && (strings.HasSuffix(sources[0], "/") || strings.Contains(sources[0], "*"))
}
