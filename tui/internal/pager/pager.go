// Package pager scrolls and searches a page: a head that is already drawn, then
// a text of any size, wrapped. It holds only the part of the text that is near
// the screen, and reads in commands, so a slow disk holds up no key.
package pager

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/tui/internal/lineinput"
	"github.com/quern-tui/quern/tui/internal/paint"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/keymap"
)

const (
	sideStep  = 16 // columns that a key scrolls the head sideways
	wheelRows = 3

	// The pager holds the text within windowRadius bytes of an offset. It reads again when the screen's
	// top comes within reloadMargin of either end.
	windowRadius = 128 << 10
	reloadMargin = 64 << 10

	endOffset = math.MaxInt64 // as an offset
)

// An OpenMsg asks for a text to be shown on the full screen.
type OpenMsg struct {
	Title  string
	Source Source
}

// A window is the part of the text that is in memory.
type window struct {
	lines          []line
	from, to, size int64
}

// A Model is the pager. Call Sync after any other change.
type Model struct {
	keys          *keymap.KeyMap
	theme         *paint.Theme
	width, height int

	head    paint.Block
	source  Source // nil with no text
	trailer string // an unfinished line after the text

	window  window
	stale   bool         // the text may have changed since it was read
	reading *readRequest // the read that is under way

	top    position
	left   int
	follow bool // the end stays in view

	input  *lineinput.Model // while a search is being typed
	search *search
}

// A readRequest asks for the text around an offset.
type readRequest struct {
	offset   int64
	onLoaded func() // nil to stay in place
}

type windowMsg struct {
	readRequest *readRequest
	window      window
	err         error
}

// New returns a pager with an empty page.
func New(keys *keymap.KeyMap, theme *paint.Theme) *Model {
	return &Model{keys: keys, theme: theme, top: position{line: headLine}}
}

// SetSize sets the room for the page.
func (m *Model) SetSize(width, height int) {
	if width != m.width {
		for i := range m.window.lines {
			m.window.lines[i].rows = nil
		}
	}
	m.width, m.height = width, height
}

// SetHead sets what stands before the text, and the unfinished line that stands after it.
func (m *Model) SetHead(head paint.Block, trailer string) { m.head, m.trailer = head, trailer }

// Open shows another text, from the page's top, or else following its end.
func (m *Model) Open(source Source, follow bool) {
	m.Close()
	m.window, m.top, m.reading, m.follow = window{}, position{line: headLine}, nil, follow
	m.Refresh(source)
}

// Refresh says that the text may have changed. A source that is not nil says where it now is.
func (m *Model) Refresh(source Source) {
	if m.stale = true; source != nil {
		m.source = source
	}
}

// Close ends any search.
func (m *Model) Close() {
	if m.search != nil {
		m.search.cancel()
	}
	m.search, m.input = nil, nil
}

// Input is the search while it is being typed, and else nil.
func (m *Model) Input() *lineinput.Model { return m.input }

// Searching reports whether a search has been made and not yet closed.
func (m *Model) Searching() bool { return m.search != nil }

// Following reports whether the end stays in view.
func (m *Model) Following() bool { return m.follow }

// Hints are its keys that are most worth knowing just now.
func (m *Model) Hints() []key.Binding {
	k := m.keys
	scroll := keymap.Pair(k.Move.Down, k.Move.Up, "scroll")
	if m.search != nil {
		return []key.Binding{keymap.Hint(k.Page.NextMatch, "next"), keymap.Hint(k.Page.PreviousMatch, "previous"), scroll}
	}
	hints := []key.Binding{scroll, keymap.Hint(k.View.Filter, "search")}
	if m.source != nil {
		hints = append(hints, keymap.Hint(k.Page.Follow, "follow"))
	}
	return hints
}

// Update takes any message, and reports whether a key or a paste was its own.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	switch msg := msg.(type) {
	case windowMsg:
		if msg.readRequest == m.reading {
			return m.handleWindow(msg), false
		}
	case foundMsg:
		if msg.search == m.search {
			return m.handleMatch(msg), false
		}
	case tea.MouseWheelMsg:
		m.scroll(wheelRows * keymap.WheelDistance(msg))
	case tea.PasteMsg:
		if m.input != nil {
			m.input.Update(msg)
			return nil, true
		}
	case tea.KeyPressMsg:
		if m.input != nil {
			return m.pressInSearch(msg), true
		}
		return m.press(msg)
	}
	return nil, false
}

func (m *Model) press(msg tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	k := m.keys
	switch by, moves := k.Move.Distance(msg, m.height, 0); {
	case key.Matches(msg, k.Move.First):
		m.follow = false
		cmd = m.jump(0, func() { m.top = position{line: headLine} })
	case key.Matches(msg, k.Move.Last):
		m.follow = true
	case moves:
		m.scroll(by)
	case key.Matches(msg, k.Page.Left):
		m.left = max(m.left-sideStep, 0)
	case key.Matches(msg, k.Page.Right):
		if m.top.line == headLine && m.left+m.width < m.head.From(m.top.row).Head(m.height).Width() {
			m.left += sideStep
		}
	case key.Matches(msg, k.Page.Follow):
		m.follow = !m.follow
	case key.Matches(msg, k.View.Filter):
		m.input = lineinput.New("/", "")
	case m.search != nil && key.Matches(msg, k.Page.NextMatch):
		cmd = m.find(forward)
	case m.search != nil && key.Matches(msg, k.Page.PreviousMatch):
		cmd = m.find(backward)
	case m.search != nil && key.Matches(msg, k.View.Back):
		m.Close()
	default:
		return nil, false
	}
	return cmd, true
}

// scroll moves the page. Going past its end follows it; going up stops that.
func (m *Model) scroll(by int) {
	if last := m.lastTop(); by != 0 && last != m.firstTop() {
		m.top = m.step(m.top, by)
		m.follow = by > 0 && m.atEnd() && !m.top.before(last)
	}
}

// Sync keeps the position valid, and reads what the screen is about to need.
func (m *Model) Sync() tea.Cmd {
	m.top = m.step(m.top, 0)
	if last := m.lastTop(); m.follow || last.before(m.top) {
		m.top = last
	}
	w, offset := &m.window, m.offsetOf(m.top.line)
	nearEnd := offset > w.to-reloadMargin
	switch {
	case m.source == nil || m.reading != nil:
		return nil
	case m.follow && (m.stale || !m.atEnd()):
		return m.read(&readRequest{offset: endOffset})
	case nearEnd && (m.stale || !m.atEnd()), w.from > 0 && offset < w.from+reloadMargin:
		return m.read(&readRequest{offset: offset})
	}
	return nil
}

// jump calls onLoaded once the text at an offset is in memory.
func (m *Model) jump(offset int64, onLoaded func()) tea.Cmd {
	if w := &m.window; offset >= w.from && (offset < w.to || offset == 0) {
		if onLoaded(); m.reading != nil { // drop it, or it would move the window away
			m.reading, m.stale = nil, true
		}
		return nil
	}
	return m.read(&readRequest{offset, onLoaded})
}

func (m *Model) read(g *readRequest) tea.Cmd {
	m.reading, m.stale = g, false
	source := m.source
	return func() tea.Msg {
		msg := windowMsg{readRequest: g}
		msg.err = source.read(func(r reader) error {
			centre := min(g.offset, r.size)
			part, err := r.part(centre-windowRadius, centre+windowRadius)
			msg.window = window{part.lines(), part.from, part.to, r.size}
			return err
		})
		return msg
	}
}

func (m *Model) handleWindow(msg windowMsg) tea.Cmd {
	if m.reading = nil; msg.err != nil {
		m.window, m.top = window{}, position{line: headLine}
		return fail(fmt.Errorf("reading the text: %w", msg.err))
	}
	offset := m.offsetOf(m.top.line)
	if m.window = msg.window; m.top.line != headLine {
		m.top.line = m.lineAt(offset)
	}
	if msg.readRequest.onLoaded != nil {
		msg.readRequest.onLoaded()
	}
	return nil
}

// lineAt is the line in memory that holds an offset, or the nearest.
func (m *Model) lineAt(offset int64) int {
	i, found := slices.BinarySearchFunc(m.window.lines, offset, func(l line, offset int64) int { return cmp.Compare(l.offset, offset) })
	if found {
		return i
	}
	return max(i-1, 0)
}

func fail(err error) tea.Cmd { return func() tea.Msg { return statusbar.ErrorMsg{Err: err} } }
