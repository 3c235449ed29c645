// Package screen turns what a program writes to a terminal into lines of text
// that are safe to show on another.
//
// Colours are kept, and every other control is acted on or dropped. A line that
// is drawn again, after a carriage return or a move of the cursor, replaces the
// one before. Memory is bounded whatever the input.
package screen

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The size of the terminal that a program is told it has. Programs cut their
// bars to fit it, so it leaves room for a long label and for many bars.
const (
	Columns = 256
	Rows    = 100
)

// maxHeight is the most rows that a program can go back over.
const maxHeight = 256

// An Ending is why a [Line] is being shown to a [Watcher].
type Ending int

// The endings.
const (
	Newline    Ending = iota // the cursor went down
	Return                   // the line is about to be drawn again
	Up                       // the cursor went back to an earlier row
	Split                    // the line is too long, and goes on in the next Line
	Unfinished               // the program has paused in it; it will be shown again
)

// A Line is a row as it was drawn once.
type Line struct {
	// Text has no colours or controls. It is valid only during the call.
	Text   []byte
	Ending Ending
	// Row counts from the start of the output.
	Row int
	// InPlace is set if the row is of the sort that is drawn over and over.
	InPlace bool
	// Stacked is set while the program is redrawing several rows, of which Top is the first.
	Stacked bool
	Top     int
}

// A Watcher sees all that is drawn, even what is later drawn over.
type Watcher interface {
	Line(Line)
	// Command is given the text of each operating system command (OSC).
	Command(text []byte)
}

// A Screen is the last few rows of a terminal, and the lines that have left it.
type Screen struct {
	watcher Watcher
	decoder decoder
	style   style

	rows   []*row // never empty
	spare  []*row
	first  int // the number of rows[0]
	cursor int // an index into rows
	// overwrite is how many characters the next text replaces; wholeRow after a return.
	overwrite int
	unseen    bool // the cursor's row has text that the watcher has not seen

	saved   position
	display display
	pages   pages
	answers []byte // to the program's questions

	finished []byte // lines that await Take, each with its newline
	last     []byte // the text of the last of them that was not blank
}

const wholeRow = 1 << 30

// A position is where the cursor was saved.
type position struct {
	row, column int
	valid       bool
}

// New returns a blank screen.
func New(watcher Watcher) *Screen { return &Screen{watcher: watcher, rows: []*row{{}}} }

// Backlog is the size in bytes of the lines that await Take.
func (s *Screen) Backlog() int { return len(s.finished) }

// Take returns the lines that have been finished since the last call. Each
// begins and ends in the default colours.
func (s *Screen) Take() []string {
	if len(s.finished) == 0 {
		return nil
	}
	lines := strings.Split(string(s.finished[:len(s.finished)-1]), "\n")
	s.finished = s.finished[:0]
	return lines
}

// Close finishes every row. Nothing more may be written.
func (s *Screen) Close() {
	s.abandonSequence()
	s.notify(Newline)
	s.dropRepeatedPage()
	n := len(s.rows)
	for n > 0 && s.rows[n-1].blank() {
		n--
	}
	s.rows = append(s.rows[:n], &row{})
	s.cursor = n
	s.finish(n)
}

// Tail is the unfinished line that says most: the cursor's, or else the first with any text.
func (s *Screen) Tail() string {
	tail := s.rows[s.cursor]
	if i := slices.IndexFunc(s.rows, func(r *row) bool { return !r.blank() }); tail.blank() && i >= 0 {
		tail = s.rows[i]
	}
	return string(tail.narrowed().render(nil))
}

// Last is the last finished line that is not blank, without its colours.
func (s *Screen) Last() string { return strings.TrimSpace(string(s.last)) }

// finish moves the first n rows, all above the cursor, off the screen.
func (s *Screen) finish(n int) {
	var last *row
	for _, r := range s.rows[:n] {
		if !r.placeholder || !r.blank() {
			s.finished = append(r.narrowed().render(s.finished), '\n')
		}
		if !r.blank() {
			last = r
		}
	}
	if last != nil {
		s.last = append(s.last[:0], last.narrowed().text...)
	}
	s.spare = append(s.spare, s.rows[:n]...)
	s.rows = slices.Delete(s.rows, 0, n)
	s.first, s.cursor = s.first+n, s.cursor-n
}

func (s *Screen) newRow() *row {
	if len(s.spare) == 0 {
		return &row{}
	}
	r := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	*r = row{text: r.text[:0], spans: r.spans[:0]}
	return r
}

func (s *Screen) line(ending Ending) Line {
	r := s.rows[s.cursor]
	inPlace := r.inPlace || ending == Return || ending == Up || ending == Unfinished && s.overwrite > 0
	return Line{
		Text: r.text, Ending: ending, Row: s.first + s.cursor, InPlace: inPlace,
		Stacked: s.display.height > 0, Top: s.first + len(s.rows) - 1 - s.display.height,
	}
}

func (s *Screen) notify(ending Ending) {
	if s.unseen {
		s.unseen = false
		s.watcher.Line(s.line(ending))
	}
}

// print draws whole characters at the cursor.
func (s *Screen) print(text []byte) {
	s.eraseRight()
	for {
		text = s.rows[s.cursor].add(text, s.style)
		s.unseen = true
		if len(text) == 0 {
			return
		}
		s.down(Split)
		s.eraseRight()
	}
}

// eraseRight erases from the cursor to the end of its row.
func (s *Screen) eraseRight() {
	if s.overwrite > 0 {
		s.notify(Return)
		s.rows[s.cursor].erase(s.overwrite)
		s.overwrite = 0
	}
}

func (s *Screen) left(n int) { s.overwrite = min(s.overwrite+n, wholeRow) }

func (s *Screen) down(ending Ending) {
	s.notify(ending)
	s.cursor, s.overwrite = s.cursor+1, wholeRow
	if s.cursor < len(s.rows) {
		return
	}
	s.rows, s.overwrite = append(s.rows, s.newRow()), 0
	s.display.added++
	if len(s.rows) >= 2*maxHeight {
		s.finish(maxHeight)
	}
}

// up moves the cursor up. Rows on its way that are finished already get placeholders.
func (s *Screen) up(n int) {
	below := len(s.rows) - 1 - s.cursor
	n = min(n, max(maxHeight-1-below, 0))
	s.display.goBack(s.first+s.cursor-n, below+n)
	s.notify(Up)
	for ; s.cursor < n; s.cursor++ {
		r := s.newRow()
		r.placeholder = true
		s.rows, s.first = slices.Insert(s.rows, 0, r), s.first-1
	}
	s.cursor, s.overwrite = s.cursor-n, wholeRow
}

// eraseBelow erases from the cursor to the end of the screen.
func (s *Screen) eraseBelow() {
	s.eraseRight()
	for _, r := range s.rows[s.cursor+1:] {
		r.erase(wholeRow)
		r.placeholder = true
	}
}

// moveToNewLine is done for any move to a fixed place, which the log cannot show.
func (s *Screen) moveToNewLine() {
	s.saved.valid = false
	for s.cursor < len(s.rows)-1 || !s.rows[s.cursor].blank() {
		s.down(Newline)
	}
}

// column is the cursor's, from 0.
func (s *Screen) column() int { return max(utf8.RuneCount(s.rows[s.cursor].text)-s.overwrite, 0) }

func (s *Screen) saveCursor() { s.saved = position{s.first + s.cursor, s.column(), true} }

func (s *Screen) restoreCursor() {
	above := s.first + s.cursor - s.saved.row
	if !s.saved.valid || above >= maxHeight {
		s.moveToNewLine()
		return
	}
	if above > 0 {
		s.up(above)
	}
	for range -above {
		s.down(Newline)
	}
	s.left(wholeRow)
	s.right(s.saved.column)
}

// right moves the cursor over the row's text, and adds spaces beyond it.
func (s *Screen) right(n int) {
	if n == 0 {
		return
	}
	s.overwrite = min(s.overwrite, utf8.RuneCount(s.rows[s.cursor].text))
	over := min(n, s.overwrite)
	s.overwrite -= over
	for range min(n-over, Columns) {
		s.print([]byte{' '})
	}
}
