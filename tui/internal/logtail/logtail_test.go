package logtail

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAFloodStaysWithinTheLimits(t *testing.T) {
	for _, line := range []string{"", "short", strings.Repeat("長", 4000)} {
		var tail Tail
		for range 3 * MaxLines {
			tail.Append([]string{line})
		}
		lines := tail.Lines()
		if size := len(strings.Join(lines, "")); len(lines) > MaxLines || size > MaxBytes || cap(lines) > 2*MaxLines {
			t.Errorf("it holds %d lines of %d bytes, with room for %d", len(lines), size, cap(lines))
		}
		if tail.Dropped()+len(lines) != 3*MaxLines || !utf8.ValidString(lines[0]) {
			t.Errorf("%d lines from number %d, the first of them %q", len(lines), tail.Dropped(), lines[0])
		}
	}
}

func TestALongLineIsNotCutInsideAColour(t *testing.T) {
	var tail Tail
	tail.Append([]string{strings.Repeat("\x1b[31mx", MaxLineBytes)})
	if line := tail.Lines()[0]; !strings.HasSuffix(line, "x…") {
		t.Errorf("it ends in %q", line[len(line)-10:])
	}
}
