package progress

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/commandline"
)

// ffmpegStatus reads ffmpeg's progress: the time of its output against the duration of its inputs.
type ffmpegStatus struct {
	words   []string // the command, whose options may shorten the output
	longest float64  // of the inputs' durations, in seconds
	length  float64  // of the output; zero if it is unknown
	begun   bool     // there has been a time since the last duration
	runs    int
}

// see returns a new status if the line is ffmpeg's status.
func (t *ffmpegStatus) see(line []byte) (s status, changed bool) {
	if text, is := bytes.CutPrefix(line, []byte("  Duration: ")); is {
		if t.begun {
			t.longest, t.begun = 0, false
		}
		clock, _, _ := bytes.Cut(text, []byte(","))
		t.longest = max(t.longest, parseTime(string(clock)))
		return s, false
	}
	if !bytes.HasPrefix(line, []byte("frame=")) && !bytes.HasPrefix(line, []byte("size=")) && !bytes.HasPrefix(line, []byte("out_time=")) {
		return s, false
	}
	_, text, found := bytes.Cut(line, []byte("time="))
	if !found {
		return s, false
	}
	if !t.begun {
		t.begun, t.length, t.runs = true, outputLength(t.longest, t.words), t.runs+1
	}
	clock, _, _ := bytes.Cut(text, []byte(" "))
	reached := parseTime(string(clock))
	// After a first run that was not the last, or past the expected end, the whole is unknown.
	if t.length <= 0 || reached > 1.02*t.length+1 || t.runs > 1 {
		return status{}, true
	}
	return status{known: true, fraction: min(reached/t.length, 1)}, true
}

// outputLength applies ffmpeg's options to the duration of its input. It is zero if they make that unknown.
func outputLength(input float64, words []string) float64 {
	first := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, "ffmpeg") })
	if first < 0 {
		return input
	}
	for i, place := range commandline.Places(words) {
		if strings.HasSuffix(words[i], "ffmpeg") && place.Program == "ffmpeg" && (i > first || place.InLoop) { // it is one run of several
			return 0
		}
	}
	var start, limit, end float64
	var seek float64 // the part of start that was given for an input; the output's times count from there
	for i := first + 1; i+1 < len(words); i++ {
		switch option, value := words[i], words[i+1]; {
		case option == "-ss":
			start += parseTime(value)
		case option == "-i":
			seek = start
		case option == "-t":
			if limit = parseTime(value); limit == 0 {
				return 0
			}
		case option == "-to":
			if end = parseTime(value); end == 0 {
				return 0
			}
			end += seek
		case strings.HasPrefix(option, "-frames"), option == "-vframes", option == "-sseof", option == "-fs", option == "-shortest":
			return 0
		case option == "-stream_loop", option == "-loop",
			slices.ContainsFunc([]string{"setpts=", "atempo=", "trim=", "concat="}, func(filter string) bool { return strings.Contains(option, filter) }):
			input = 0
		}
	}
	if end > 0 && (input == 0 || end < input) {
		input = end
	}
	if input -= start; limit > 0 && (input <= 0 || limit < input) {
		return limit
	}
	return max(input, 0)
}

// parseTime reads seconds from [[HH:]MM:]SS[.m], or from a number with a unit. It is zero for anything else.
func parseTime(text string) (seconds float64) {
	if d, err := time.ParseDuration(text); err == nil {
		return max(d.Seconds(), 0)
	}
	for field := range strings.SplitSeq(text, ":") {
		value, err := strconv.ParseFloat(field, 64)
		if err != nil || !isDigit(field[0]) {
			return 0
		}
		seconds = 60*seconds + value
	}
	return seconds
}
