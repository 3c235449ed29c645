package markup

import (
	"bytes"
	"io"
)

// windowSize bounds the memory of a Scanner, and the work between two reads.
const windowSize = 32 << 10

// A window is the part of the input that is in memory.
type window struct {
	source io.Reader
	buffer []byte
	at     int // of the next byte in buffer
	err    error
}

// peek returns the unread bytes: at least n, unless the input ends first.
func (w *window) peek(n int) []byte {
	if len(w.buffer)-w.at < n {
		w.fill(n)
	}
	return w.buffer[w.at:]
}

func (w *window) fill(n int) {
	w.buffer, w.at = w.buffer[:copy(w.buffer, w.buffer[w.at:])], 0
	for len(w.buffer) < n && w.err == nil {
		var got int
		got, w.err = w.source.Read(w.buffer[len(w.buffer):cap(w.buffer)])
		w.buffer = w.buffer[:len(w.buffer)+got]
	}
}

// take consumes prefix if it comes next.
func (w *window) take(prefix string) bool {
	next := w.peek(len(prefix))
	if len(next) < len(prefix) || string(next[:len(prefix)]) != prefix {
		return false
	}
	w.at += len(prefix)
	return true
}

// through consumes the input up to and including stop, and appends what came
// before it to kept as far as its capacity allows.
func (w *window) through(stop byte, kept []byte) []byte {
	for next := w.peek(1); len(next) > 0; next = w.peek(1) {
		if i := bytes.IndexByte(next, stop); i >= 0 {
			w.at += i + 1
			return appendWithinCap(kept, next[:i])
		}
		w.at += len(next)
		kept = appendWithinCap(kept, next)
	}
	return kept
}

// until is like through, but stops before any byte of a set.
func (w *window) until(stops byteSet, kept []byte) []byte {
	for next := w.peek(1); len(next) > 0; next = w.peek(1) {
		for i, c := range next {
			if stops.has(c) {
				w.at += i
				return appendWithinCap(kept, next[:i])
			}
		}
		w.at += len(next)
		kept = appendWithinCap(kept, next)
	}
	return kept
}

// skip consumes the bytes of a set, and returns the next one, or 0 at the end.
func (w *window) skip(skipped byteSet) byte {
	for next := w.peek(1); len(next) > 0; next = w.peek(1) {
		if !skipped.has(next[0]) {
			return next[0]
		}
		w.at++
	}
	return 0
}

func appendWithinCap(kept, more []byte) []byte {
	return append(kept, more[:min(len(more), cap(kept)-len(kept))]...)
}

// A byteSet holds bytes below 64, which is where HTML's delimiters lie.
type byteSet uint64

const (
	spaces   byteSet = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r'
	valueEnd         = spaces | 1<<'>'
	nameEnd          = valueEnd | 1<<'/'
	keyEnd           = nameEnd | 1<<'='
)

func (s byteSet) has(c byte) bool { return s>>c&1 != 0 }
