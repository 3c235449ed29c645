package screen

import (
	"bytes"
	"time"
	"unicode/utf8"
)

const (
	// MaxLine is the most text in a line, in bytes. A longer one is split.
	MaxLine = 4096
	// maxSpans bounds the changes of colour in a line likewise.
	maxSpans = 256
)

// A row is text and its colours.
type row struct {
	text        []byte
	spans       []span
	inPlace     bool // the cursor has gone back over it
	redrawn     bool // and replaced text there
	placeholder bool // it stands for a row that was finished or erased, and is logged only if it gets text
	// heldUntil is when it may be finished. It is zero until Settle has seen it.
	heldUntil time.Time
}

// A span is a style that holds from an offset in the text up to the next span.
type span struct {
	from  int
	style style
}

func (r *row) blank() bool { return len(bytes.TrimLeft(r.text, " ")) == 0 }

// add appends as many characters as fit, and returns the others.
func (r *row) add(text []byte, with style) (rest []byte) {
	n := min(len(text), MaxLine-len(r.text))
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	var current style
	if len(r.spans) > 0 {
		current = r.spans[len(r.spans)-1].style
	}
	if with != current && n > 0 {
		if len(r.spans) == maxSpans {
			return text
		}
		r.spans = append(r.spans, span{len(r.text), with})
	}
	r.text = append(r.text, text[:n]...)
	return text[n:]
}

// erase removes the last n characters.
func (r *row) erase(n int) {
	r.inPlace, r.redrawn = true, r.redrawn || len(r.text) > 0
	if n >= len(r.text) {
		r.text = r.text[:0]
	}
	for ; n > 0 && len(r.text) > 0; n-- {
		_, size := utf8.DecodeLastRune(r.text)
		r.text = r.text[:len(r.text)-size]
	}
	for len(r.spans) > 0 && r.spans[len(r.spans)-1].from >= len(r.text) {
		r.spans = r.spans[:len(r.spans)-1]
	}
}

// render appends the row with the sequences that colour it.
func (r *row) render(to []byte) []byte {
	var current span
	for _, next := range r.spans {
		to = current.style.change(append(to, r.text[current.from:next.from]...), next.style)
		current = next
	}
	return current.style.change(append(to, r.text[current.from:]...), style{})
}
