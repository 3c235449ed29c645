package pager

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/internal/paint"
)

// searchStep is how much of the text a search holds at a time.
const searchStep = 512 << 10

type direction int

const (
	forward  direction = 1
	backward direction = -1
)

// inHead is the offset of a match in the head.
const inHead = -1

// A match is the index-th match in the line at offset. If offset is inHead, index is a row of the
// head.
type match struct {
	offset int64
	index  int
}

// A search is for text in any case, and goes round the page.
type search struct {
	query   string
	pattern *regexp.Regexp
	ctx     context.Context
	cancel  context.CancelFunc

	current match
	running bool
	queued  []direction // keys that came while it was running
}

type foundMsg struct {
	search *search
	match  *match // nil if there is none
	err    error
}

func (m *Model) pressInSearch(msg tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(msg, m.keys.Input.Abandon):
		m.input = nil
	case key.Matches(msg, m.keys.Input.Accept):
		return m.beginSearch(m.input.Text())
	default:
		m.input.Update(msg)
	}
	return nil
}

// beginSearch finds the last match while following, and else the first from the top row.
func (m *Model) beginSearch(query string) tea.Cmd {
	if m.Close(); query == "" {
		return nil
	}
	s := &search{query: query, pattern: regexp.MustCompile("(?i)" + regexp.QuoteMeta(query))}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	m.search = s
	switch {
	case m.follow:
		s.current = match{offset: endOffset}
		return m.find(backward)
	case m.top.line == headLine:
		s.current = match{inHead, m.top.row - 1}
	default:
		s.current = match{m.offsetOf(m.top.line), -1}
	}
	return m.find(forward)
}

// find goes to the match after or before the current one.
func (m *Model) find(dir direction) tea.Cmd {
	s, source := m.search, m.source
	if s.running {
		s.queued = append(s.queued, dir)
		return nil
	}
	if source == nil {
		source = Text("")
	}
	var headRows []int
	for row := range m.head.Height() {
		if s.pattern.MatchString(ansi.Strip(m.head.Line(row).String())) {
			headRows = append(headRows, row)
		}
	}
	s.running = true
	from := s.current
	return func() tea.Msg {
		msg := foundMsg{search: s}
		msg.err = source.read(func(r reader) (err error) {
			if msg.match, err = s.nearest(from, dir, r, headRows); msg.match != nil || err != nil {
				return err
			}
			if from = (match{inHead, -1}); dir == backward {
				from = match{offset: endOffset}
			}
			msg.match, err = s.nearest(from, dir, r, headRows)
			return err
		})
		return msg
	}
}

// nearest returns the nearest match between a place and the page's start or end, or nil.
func (s *search) nearest(from match, dir direction, r reader, headRows []int) (*match, error) {
	if dir == forward {
		if i, _ := slices.BinarySearch(headRows, from.index+1); from.offset == inHead && i < len(headRows) {
			return &match{inHead, headRows[i]}, nil
		}
		return s.scan(from, dir, r)
	}
	above := len(headRows)
	if from.offset == inHead {
		above, _ = slices.BinarySearch(headRows, from.index)
	} else if found, err := s.scan(from, dir, r); found != nil || err != nil {
		return found, err
	}
	if above == 0 {
		return nil, nil
	}
	return &match{inHead, headRows[above-1]}, nil
}

// scan is like nearest, but ignores the head.
func (s *search) scan(from match, dir direction, r reader) (*match, error) {
	lower, start := []byte(strings.ToLower(s.query)), max(from.offset, 0)
	if dir == backward {
		start = min(from.offset, r.size) + 1 - searchStep
	}
	for ; start < r.size && start+searchStep > 0; start += int64(dir) * searchStep {
		part, err := r.part(start, start+searchStep)
		if err != nil || s.ctx.Err() != nil {
			return nil, err
		}
		if !part.mayContain(lower) {
			continue
		}
		lines := part.lines()
		if dir == backward {
			slices.Reverse(lines)
		}
		for _, l := range lines {
			n, index := s.count(l), 0
			if l.offset == from.offset {
				index = from.index + int(dir)
			} else if dir == backward {
				index = n - 1
			}
			if index >= 0 && index < n {
				return &match{l.offset, index}, nil
			}
		}
	}
	return nil, nil
}

// count is how many matches begin in a line.
func (s *search) count(l line) (n int) {
	text := withoutColours([]byte(l.text))
	for _, found := range s.pattern.FindAllIndex(append(text, withoutColours([]byte(l.lookahead))...), -1) {
		if found[0] < len(text) {
			n++
		}
	}
	return n
}

// withoutColours drops SGR sequences. It returns text itself if that has none.
func withoutColours(text []byte) []byte {
	before, after, found := bytes.Cut(text, []byte("\x1b["))
	if !found {
		return text
	}
	plain := make([]byte, 0, len(text))
	for found {
		plain = append(plain, before...)
		if rest, isColour := bytes.CutPrefix(bytes.TrimLeft(after, "0123456789;:"), []byte("m")); isColour {
			after = rest
		}
		before, after, found = bytes.Cut(after, []byte("\x1b["))
	}
	return append(plain, before...)
}

func (m *Model) handleMatch(msg foundMsg) tea.Cmd {
	s := m.search
	s.running = false
	if msg.match == nil && msg.err == nil && s.pattern.MatchString(ansi.Strip(m.trailer)) {
		m.follow, s.queued = true, nil // the only match is in the unfinished last line
		return nil
	}
	if msg.match == nil {
		m.Close()
		if msg.err != nil {
			return fail(fmt.Errorf("searching: %w", msg.err))
		}
		return fail(fmt.Errorf("%q not found", s.query))
	}
	found := *msg.match
	s.current, m.follow = found, false
	cmd := m.jump(max(found.offset, 0), func() { m.reveal(s, found) })
	if len(s.queued) == 0 {
		return cmd
	}
	dir := s.queued[0]
	s.queued = s.queued[1:]
	return tea.Batch(cmd, m.find(dir))
}

// reveal brings a match to the middle of the screen, unless it is in view.
func (m *Model) reveal(s *search, found match) {
	at := position{headLine, found.index}
	if found.offset != inHead && len(m.window.lines) > 0 {
		at.line = m.lineAt(found.offset)
		text := ansi.Strip(m.theme.Plain.Paragraph(m.window.lines[at.line].text).String())
		if all := s.pattern.FindAllStringIndex(text, -1); found.index < len(all) {
			text = text[:all[found.index][1]]
		}
		at.row = len(m.theme.Plain.Paragraph(text).Wrap(m.width)) - 1
	}
	if at.before(m.top) || !at.before(m.step(m.top, m.height-1)) {
		m.top = m.step(at, -m.height/2)
	}
}

// markedRows are a line's rows, with what the search finds in them marked.
func (m *Model) markedRows(i int) []paint.Text {
	s := m.search
	if s != nil && i == len(m.window.lines) {
		return m.theme.Marked(m.theme.Plain.Coloured(m.trailer), s.pattern, -1).Wrap(m.width)
	}
	if s == nil || s.count(m.window.lines[i]) == 0 {
		return m.rows(i)
	}
	l, current := m.window.lines[i], -1
	if l.offset == s.current.offset {
		current = s.current.index
	}
	return m.theme.Marked(m.theme.Plain.Paragraph(l.text), s.pattern, current).Wrap(m.width)
}

func (m *Model) markedHead(row int) paint.Text {
	s, text := m.search, m.head.Line(row)
	switch {
	case s == nil:
		return text
	case s.current == match{inHead, row}:
		return m.theme.Marked(text, s.pattern, 0)
	}
	return m.theme.Marked(text, s.pattern, -1)
}
