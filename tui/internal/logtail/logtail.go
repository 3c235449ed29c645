// Package logtail keeps the end of a log in bounded memory.
package logtail

import (
	"slices"
	"strings"
)

// What a Tail keeps, at most.
const (
	MaxLines     = 5000
	MaxBytes     = 512 << 10
	MaxLineBytes = 4000
)

// A Tail is the latest lines of a log. The zero Tail is empty.
type Tail struct {
	lines   []string
	bytes   int
	dropped int
}

// Lines returns the lines, oldest first. They are valid until the next change.
func (t *Tail) Lines() []string { return t.lines }

// Dropped is how many lines came before those that it holds.
func (t *Tail) Dropped() int { return t.dropped }

// Append adds lines. It copies them, since each may be part of a far larger string.
func (t *Tail) Append(lines []string) {
	for _, line := range lines {
		if len(line) > MaxLineBytes {
			line = shorten(line)
		}
		t.lines = append(t.lines, strings.Clone(line))
		t.bytes += len(line)
		for len(t.lines) > MaxLines || t.bytes > MaxBytes {
			t.dropOldest()
		}
	}
}

// Shrink keeps only the latest n lines, and frees the memory of the rest.
func (t *Tail) Shrink(n int) {
	for len(t.lines) > n {
		t.dropOldest()
	}
	t.lines = slices.Clone(t.lines)
}

// shorten cuts a line between two characters, and outside any colour sequence.
func shorten(line string) string {
	line = line[:MaxLineBytes-len("…")]
	if i := strings.LastIndexByte(line, '\x1b'); i >= 0 && !strings.Contains(line[i:], "m") {
		line = line[:i]
	}
	return strings.ToValidUTF8(line, "") + "…"
}

func (t *Tail) dropOldest() {
	t.bytes -= len(t.lines[0])
	t.lines[0] = ""
	t.lines = t.lines[1:]
	t.dropped++
}
