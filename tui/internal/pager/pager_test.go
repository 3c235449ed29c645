package pager

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/internal/tuitest"
	"github.com/quern-tui/quern/tui/keymap"
)

const pageUp, pageDown, right = "\x1b[5~", "\x1b[6~", "\x1b[C"

// A session is a pager of 40x10 whose commands run at once.
type session struct {
	*Model
	t   *testing.T
	err error
}

func open(t *testing.T, source Source, head ...string) *session {
	s := &session{Model: New(new(keymap.Default()), tuitest.Theme()), t: t}
	s.SetSize(40, 10)
	s.SetHead(paint.Lazy(len(head), func(i int) paint.Text { return s.theme.Plain.Text(head[i]) }), "")
	s.Open(source, false)
	s.send(nil)
	return s
}

func (s *session) update(msg tea.Msg) tea.Cmd {
	if failure, is := msg.(statusbar.ErrorMsg); is {
		s.err = failure.Err
	}
	cmd, _ := s.Update(msg)
	return tea.Batch(cmd, s.Sync())
}

func (s *session) send(msg tea.Msg) { tuitest.Run(s.update(msg), s.update) }

func (s *session) press(keys string) *session {
	for _, msg := range tuitest.Keys(keys) {
		s.send(msg)
	}
	return s
}

func (s *session) shows(text string) *session {
	s.t.Helper()
	if screen := tuitest.Text(s.View()); !strings.Contains(screen, text) {
		s.t.Fatalf("the page lacks %q:\n%s", text, screen)
	}
	return s
}

// novel has numbered words in paragraphs of every length, some of them far above a stride.
func novel(words int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for i := 0; i < words; {
		for n := 1 + random.IntN(1+random.IntN(1+random.IntN(15_000))); n > 0 && i < words; n, i = n-1, i+1 {
			fmt.Fprintf(&text, "é%d. ", i)
		}
		text.WriteString("\n\n")
	}
	return text.String()
}

func TestPagingShowsEveryWordOnceInBothDirections(t *testing.T) {
	text := novel(60_000)
	want := strings.Fields(text)
	s := open(t, Text(text))
	s.SetSize(200, 50)
	var read []string
	for !s.Following() {
		read = append(read, strings.Fields(tuitest.Text(s.View()))...)
		s.press(pageDown)
	}
	last := strings.Fields(tuitest.Text(s.View()))
	if len(read)+len(last) < len(want) || !slices.Equal(read, want[:len(read)]) || !slices.Equal(last, want[len(want)-len(last):]) {
		t.Fatalf("going down read %d and %d words of %d, or others", len(read), len(last), len(want))
	}
	for end := len(want); ; s.press(pageUp) {
		page := strings.Fields(tuitest.Text(s.View()))
		if page[0] == want[0] && len(page) >= end {
			break
		}
		if end < len(page) || !slices.Equal(page, want[end-len(page):end]) {
			t.Fatalf("going up, the page before %s is from %s to %s", want[end], page[0], page[len(page)-1])
		}
		end -= len(page)
	}
}

func TestLinesAreTheSameWhereverReadingBegins(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, filler := range []string{"x", "素", "a b", "\x1b[31mred"} {
		var text strings.Builder
		for range 12 {
			text.WriteString(strings.Repeat(filler, random.IntN(4*stride)/len(filler)) + "\n")
		}
		r := reader{strings.NewReader(text.String()), int64(text.Len())}
		var whole, pieces []string
		all, _ := r.part(0, r.size)
		for _, l := range all.lines() {
			if whole = append(whole, l.text); len(l.text) > 2*stride+slack || !utf8.ValidString(l.text) || strings.Contains(string(withoutColours([]byte(l.text))), "1m") {
				t.Fatalf("a line of %q has %d bytes, or is cut inside a character or a colour", filler, len(l.text))
			}
		}
		for from := int64(0); from < r.size; {
			piece, _ := r.part(from, from+1+random.Int64N(stride))
			for _, l := range piece.lines() {
				pieces = append(pieces, l.text)
			}
			from = piece.to
		}
		if !slices.Equal(pieces, whole) || strings.Join(whole, "") != strings.ReplaceAll(text.String(), "\n", "") {
			t.Errorf("of %q, %d lines were read whole and %d in pieces, or they differ", filler, len(whole), len(pieces))
		}
	}
}

// huge is a terabyte of numbered lines of 16 bytes, which counts what is read of it.
type huge struct{ read *int }

func (h huge) ReadAt(p []byte, offset int64) (int, error) {
	*h.read += len(p)
	var text []byte
	for line := offset / 16; len(text) < len(p)+16; line++ {
		text = fmt.Appendf(text, "%015d\n", line)
	}
	return copy(p, text[offset%16:]), nil
}
func (huge) Seek(int64, int) (int64, error) { return 16e10, nil }
func (huge) Close() error                   { return nil }

func TestAnySizeCostsOnlyWhatIsNearTheScreen(t *testing.T) {
	read := 0
	s := open(t, func() (File, error) { return huge{&read}, nil }, "the head")
	s.shows("the head\n\n000000000000000").press("G").shows("000009999999999").press("kk").shows("000009999999988")
	s.press("g").shows("the head").press("/000000000030000\r").shows("000000000030001")
	if read > 4<<20 || len(s.window.lines) > 2*windowRadius/16 {
		t.Errorf("it read %d bytes, and holds %d lines", read, len(s.window.lines))
	}
}

func TestSearchVisitsEveryMatchInOrderAndGoesRound(t *testing.T) {
	filler := novel(100_000)
	s := open(t, Text("one \x1b[31mCHAP\x1b[mter\n"+filler+"two chapter "+strings.Repeat("word ", 500)+"three_Chapter\n"+filler), "head chapter")
	visited := []string{"head chapter", "one CHAPter", "two chapter", "three_Chapter"}
	s.press("/chapter\r")
	for _, text := range append(visited[1:], visited[0]) {
		s.press("n").shows(text)
	}
	for _, text := range slices.Backward(visited) {
		s.press("N").shows(text)
	}
	if s.press("/absent\r"); s.err == nil || !strings.Contains(s.err.Error(), `"absent" not found`) {
		t.Errorf("the error is %v", s.err)
	}
}

func TestSearchSeesAcrossTheBreakInAVeryLongLine(t *testing.T) {
	open(t, Text(strings.Repeat("x", stride)+"the needle "+strings.Repeat("y", stride))).press("/the needle\r").shows("needle")
}

func TestKeysThatComeDuringASearchAllCount(t *testing.T) {
	gap := strings.Repeat("\n", 30)
	s := open(t, Text("a hit"+gap+"b hit"+gap+"c hit"+gap+"d hit"))
	var cmds []tea.Cmd
	for _, msg := range tuitest.Keys("/hit\rnn") {
		cmds = append(cmds, s.update(msg))
	}
	tuitest.Run(tea.Batch(cmds...), s.update)
	s.shows("c hit")
}

func TestTheEndIsFollowedUntilThePageIsScrolled(t *testing.T) {
	text := strings.Repeat("old\n", 30)
	s := open(t, func() (File, error) { return Text(text)() }).press("G")
	grow := func(more string) {
		text += more
		s.Refresh(nil)
		s.send(nil)
	}
	grow("new\n")
	s.shows("old\nnew").press("k")
	if grow(strings.Repeat("newer\n", 100_000) + "newest\n"); strings.Contains(tuitest.Text(s.View()), "new") {
		t.Error("it moved")
	}
	s.press("G").shows("newest")
	text = ""
	grow("replaced\n")
	s.shows("replaced")
}

func TestAColourGoesOnOverWrappedRowsAndEndsWithItsLine(t *testing.T) {
	view := open(t, Text("\x1b[31m"+strings.Repeat("red ", 20)+"\nplain\x1b[2J")).View()
	if second, third := view.Line(1).String(), view.Line(2).String(); !strings.HasPrefix(second, "\x1b[31mred") || !strings.HasPrefix(third, `plain\x1b[2J`) {
		t.Errorf("the rows are %q and %q", second, third)
	}
}

func TestAWideHeadScrollsSideways(t *testing.T) {
	s := open(t, nil, strings.Repeat("-", 100)+"the end").press(strings.Repeat(right, 20))
	if line := tuitest.Lines(s.View())[0]; !strings.HasSuffix(line, "-the end") || len(line) > 40 {
		t.Errorf("the row is %q", line)
	}
}

func TestAFailedReadIsReportedOnce(t *testing.T) {
	opened := 0
	if s := open(t, func() (File, error) { opened++; return nil, io.ErrNoProgress }); !errors.Is(s.err, io.ErrNoProgress) || opened != 1 {
		t.Errorf("%d tries gave %v", opened, s.err)
	}
}
