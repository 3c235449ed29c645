package screen

import (
	"bytes"
	"time"
	"unicode"
)

// pages are what a program prints each time it clears the screen or goes to its
// top. A page replaces the one before only if they begin alike.
type pages struct {
	held              bool
	previous, current int       // their first rows; the same if there is only one
	until             time.Time // zero until Settle has seen the current one
}

// beginPage expects the cursor on a blank last row.
func (s *Screen) beginPage() {
	row := s.first + s.cursor
	if s.pages.held && s.pages.current == row {
		return
	}
	s.dropRepeatedPage()
	previous := row
	if s.pages.held {
		previous = s.pages.current
	}
	s.pages = pages{held: true, previous: previous, current: row}
}

// settlePages returns the index of the first row that is held as a page.
func (s *Screen) settlePages(now time.Time) (first int, until time.Time, held bool) {
	switch p := &s.pages; {
	case !p.held:
	case p.until.IsZero():
		p.until = now.Add(holdPage)
	case !now.Before(p.until):
		s.dropRepeatedPage()
		*p = pages{}
	}
	return max(s.pages.previous-s.first, 0), s.pages.until, s.pages.held
}

func (s *Screen) dropRepeatedPage() {
	previous, current := s.pages.previous-s.first, s.pages.current-s.first
	if !s.pages.held || previous < 0 || previous == current || current >= len(s.rows) ||
		!bytes.Equal(firstWords(s.rows[previous:current]), firstWords(s.rows[current:])) {
		return
	}
	for _, r := range s.rows[previous:current] {
		r.erase(wholeRow)
		r.placeholder = true
	}
	s.pages.previous = s.pages.current
}

// firstWords is the letters of the first row that has any.
func firstWords(rows []*row) (letters []byte) {
	for _, r := range rows {
		if letters = bytes.Join(bytes.FieldsFunc(r.text, func(c rune) bool { return !unicode.IsLetter(c) }), nil); len(letters) > 0 {
			break
		}
	}
	return letters
}
