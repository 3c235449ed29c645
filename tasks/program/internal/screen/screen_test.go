package screen

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/quern-tui/quern/engine/printable"
)

// A recorder is a Watcher that notes what it is shown.
type recorder []string

func (d *recorder) Line(line Line)      { *d = append(*d, string(line.Text)) }
func (d *recorder) Command(text []byte) { *d = append(*d, "OSC "+string(text)) }

type blind struct{}

func (blind) Line(Line)      {}
func (blind) Command([]byte) {}

// clean writes output in pieces of a size, and returns all its lines.
func clean(output string, size int) []string {
	s := New(blind{})
	for piece := range slices.Chunk([]byte(output), size) {
		s.Write(piece)
	}
	s.Close()
	return s.Take()
}

var cases = []struct{ name, output, want string }{
	{"lines", "a\n\nb\r\nc", "a\n\nb\nc"},
	{"a return replaces the line", "loading 10%\rloading 100%\rdone\n", "done"},
	{"a return alone replaces nothing", "kept\r\r\nlast\r", "kept\nlast"},
	{"erasing", "gone\r\x1b[K\ngone\x1b[2Knew\nkept\x1b[K\ngone\x1b[1Gx", "\nnew\nkept\nx"},
	{"backspace", "at 10%\b\b\b20%\né\b\b\b/", "at 20%\n/"},
	{"columns", "name: 1\x1b[7G2\x1b[2Cx\x1b[1Dy", "name: 2  y"},
	{"tabs", "a\tb\n\tc", "a       b\n        c"},
	{"colours", "\x1b[1;31mred\x1b[22m thin\x1b[m plain", "\x1b[1;31mred\x1b[0m\x1b[31m thin\x1b[0m plain"},
	{"a colour is closed on each line", "\x1b[32ma\nb\x1b[39m\nc", "\x1b[32ma\x1b[0m\n\x1b[32mb\x1b[0m\nc"},
	{"rich colours", "\x1b[38;5;0;48:2::1:2:3;58;5;9;4:3mx", "\x1b[4;38;5;0;48;2;1;2;3mx\x1b[0m"},
	{"hidden text is shown", "\x1b[8;5mx\x1b[>4;2my", "xy"},
	{"titles and links", "\x1b]0;title\a\x1b]8;;file:x\x1b\\link\x1b]8;;\x1b\\", "link"},
	{"clearing the screen loses nothing", "a\x1b[2J\x1b[Hb\x1bc\x1b[?1049h\x1b[6n\x1b(0\a\x0e!", "a\nb!"},
	{"pages that differ are kept", "\x1b[2Jone\n\x1b[2Jtwo\n\x1b[2Jthree", "one\ntwo\nthree"},
	{"device strings", "\x1bP+q544e\x1b\\a\x1b_G\x1b\\b", "ab"},
	{"a sequence that never ends", "\x1b]0;title\nnext\x1b[12", "]0;title\nnext[12"},
	{"bytes that are not UTF-8", "a\xffb\xe2\x82c\x9b2J€\xf0\x9f", "a�b��c�2J€��"},
	{"controls beyond ASCII", "a\u009b\u202e\u2028\u061cb", "ab"},
	{"nested bars", "\rout 0\n\rin 0\x1b[A\n\rin 1\x1b[A\rout 1\n\r    \x1b[A\rout 2\n", "out 2"},
	{"frames", "a 0\nb 0\n\x1b[2Aa 1\nb 1\n\x1b[2A\x1b[Jend\n", "end"},
}

func TestOutputBecomesTheLinesThatATerminalEndsWith(t *testing.T) {
	for _, c := range cases {
		for _, size := range []int{1, 3, 1 << 10} {
			if got := strings.Join(clean(c.output, size), "\n"); got != c.want {
				t.Errorf("%s, in pieces of %d: got %q, want %q", c.name, size, got, c.want)
			}
		}
	}
}

func TestLongLinesAreSplitAndLoseNothing(t *testing.T) {
	for _, text := range []string{strings.Repeat("é€x", 5000), "]" + strings.Repeat("y", 3*maxSequence)} {
		lines := clean("\x1b[m"+strings.Replace(text, "]", "\x1b]", 1), 1000)
		checkSafe(t, lines)
		if strings.Join(lines, "") != text {
			t.Errorf("%.20q has changed", text)
		}
	}
}

func TestTheWatcherSeesEachDrawing(t *testing.T) {
	var seen recorder
	s := New(&seen)
	s.Write([]byte("\x1b[31m1\r2\x1b]9;4;1;50\a\n3"))
	s.Settle(time.Now())
	if want := (recorder{"1", "OSC 9;4;1;50", "2", "3"}); !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
	if lines, tail := s.Take(), s.Tail(); !slices.Equal(lines, []string{"\x1b[31m2\x1b[0m"}) || tail != "\x1b[31m3\x1b[0m" {
		t.Errorf("got %q and the tail %q", lines, tail)
	}
}

// play writes each frame a period after the one before, settles as a caller
// should, and returns the lines that are finished before the screen is closed.
func play(period time.Duration, frames ...string) []string {
	s, now := New(blind{}), time.Now()
	for i, frame := range frames {
		s.Write([]byte(frame))
		next := now.Add(period)
		for due := s.Settle(now); !due.IsZero() && (due.Before(next) || i == len(frames)-1); {
			due = s.Settle(due)
		}
		now = next
	}
	return s.Take()
}

func TestADisplayIsLoggedOnce(t *testing.T) {
	rows := func(n int, format string, frame int) (text string) {
		for row := range n {
			text += fmt.Sprintf(format+"\n", row, frame)
		}
		return text
	}
	up := func(n int) string { return strings.Repeat("\x1b[A", n) }
	const last = 9
	for name, c := range map[string]struct {
		period time.Duration
		frame  func(i int) string
		want   string
	}{
		"plain rows":   {100 * time.Millisecond, func(i int) string { return up(min(i, 1)*2) + rows(2, "job %d at %d", i) }, rows(2, "job %d at %d", last)},
		"many rows":    {time.Second, func(i int) string { return up(min(i, 1)*150) + rows(150, "%d: %d%%", i) }, rows(150, "%d: %d%%", last)},
		"growing":      {200 * time.Millisecond, func(i int) string { return up(i) + rows(i+1, "%d: %d%%", i) }, rows(last+1, "%d: %d%%", last)},
		"growing late": {1500 * time.Millisecond, func(i int) string { return "\x1b[?25l" + up(3*i) + rows(3*i+3, "%d at %d", i) }, rows(3*last+3, "%d at %d", last)},
		"cleared":      {2 * time.Second, func(i int) string { return "\x1b[H\x1b[2J" + rows(3, "job %d at %d", i) }, rows(3, "job %d at %d", last)},
		"restored":     {100 * time.Millisecond, func(i int) string { return []string{"\x1b7", "\x1b8"}[min(i, 1)] + rows(2, "%d at %d", i) }, rows(2, "%d at %d", last)},
	} {
		var frames []string
		for i := range last + 1 {
			frames = append(frames, c.frame(i))
		}
		if got := strings.Join(play(c.period, append(frames, "end\n")...), "\n"); got != c.want+"end" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestALineFilledOutToTheEdgeIsNarrowed(t *testing.T) {
	fill := strings.Repeat
	for output, want := range map[string]string{
		"\r50%|" + fill("█", 123) + fill(" ", 123) + "| 1/2":  "50%|" + fill("█", 45) + fill(" ", 46) + "| 1/2",
		fill("=", 126) + "\x1b[1m ok \x1b[m" + fill("=", 126): fill("=", 48) + "\x1b[1m ok \x1b[0m" + fill("=", 48),
		"a column" + fill(" ", 150) + "that was meant":        "a column" + fill(" ", 150) + "that was meant",
	} {
		if got := clean(output, 7); len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestQuestionsAreAnswered(t *testing.T) {
	for question, want := range map[string]string{
		"a\nbc\x1b[6n": "\x1b[2;3R", "\x1b[5n": "\x1b[0n", "\x1b[?u\x1b[c": "\x1b[?62;22c", "\x1b[18t": "\x1b[8;100;256t",
		"\x1b[?2026$p": "\x1b[?2026;0$y", "\x1b]11;?\a": "\x1b]11;rgb:0000/0000/0000\a", "\x1b]52;c;?\a\x1b[21t\x1b[1;2c": "",
	} {
		s := New(blind{})
		if s.Write([]byte(question)); string(s.Answers()) != want || len(s.Answers()) > 0 {
			t.Errorf("%q was not answered once with %q", question, want)
		}
	}
}

func checkSafe(t *testing.T, lines []string) {
	t.Helper()
	colours := regexp.MustCompile("\x1b\\[[0-9;]+m")
	for _, line := range lines {
		text, used := colours.ReplaceAllString(line, ""), colours.FindAllString(line, -1)
		if !utf8.ValidString(text) || printable.Text(text) != text || len(text) > MaxLine || used != nil && used[len(used)-1] != "\x1b[0m" {
			t.Fatalf("unsafe line %q", line)
		}
	}
}

func FuzzLinesAreSafeHoweverTheOutputIsCut(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.output), uint8(2))
	}
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		whole := clean(string(output), len(output)+1)
		checkSafe(t, whole)
		if cut := clean(string(output), int(size)+1); !slices.Equal(cut, whole) {
			t.Fatalf("in pieces %q, whole %q", cut, whole)
		}
		s := New(blind{})
		for piece := range slices.Chunk(output, int(size)+1) {
			s.Write(piece)
			s.Settle(time.Now())
			if held := len(s.rows) + len(s.spare); held > 2*maxHeight {
				t.Fatalf("%d rows are held", held)
			}
		}
		checkSafe(t, append(s.Take(), s.Tail()))
	})
}

func BenchmarkWrite(b *testing.B) {
	output, s := bytes.Repeat([]byte("a line of \x1b[32mordinary\x1b[0m output, 12345\n"), 1000), New(blind{})
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		s.Write(output)
		s.Take()
	}
}
