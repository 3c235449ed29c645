package progress

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// opensBar reports whether the figure is tqdm's percentage. Its bar starts out blank, and a table has more rules.
func (f figure) opensBar() bool {
	return f.percent && bytes.HasPrefix(f.after, []byte("|")) && bytes.Count(f.after, []byte("|")) > 1 &&
		(!bytes.Contains(f.before, []byte("|")) || hasTiming(f.after))
}

// hasTiming reports whether text has tqdm's bracket, which begins with the time taken: "[01:23<" or "[01:23, ".
func hasTiming(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte(" ["))
		if !found {
			return false
		}
		text = bytes.TrimLeft(rest, "0123456789:")
		if len(rest)-len(text) >= len("00:00") && rest[len(rest)-len(text)-3] == ':' && (bytes.HasPrefix(text, []byte("<")) || bytes.HasPrefix(text, []byte(", "))) {
			return true
		}
	}
}

// precedesTiming reports whether tqdm's times taken and left come straight after the figure.
func (f figure) precedesTiming() bool {
	rest, bracketed := bytes.CutPrefix(f.after, []byte(" ["))
	return bracketed && bytes.HasPrefix(bytes.TrimLeft(rest, "0123456789:"), []byte("<"))
}

// besideBar reports whether a drawn bar touches the figure.
func (f figure) besideBar() bool {
	if f.inHeading() {
		return false
	}
	after := bytes.TrimLeft(f.after, " )")
	if f.percent && bytes.HasPrefix(f.after, []byte("|")) {
		return f.opensBar()
	}
	return isBar(bytes.TrimLeft(after, "[|"), utf8.DecodeRune, func(text []byte, size int) []byte { return text[size:] }) ||
		isBar(bytes.TrimRight(f.before, " (]|"), utf8.DecodeLastRune, func(text []byte, size int) []byte { return text[:len(text)-size] })
}

// inHeading reports whether the figure stands between two rules, as in "=== Epoch 1/3 ===".
func (f figure) inHeading() bool {
	before := bytes.TrimLeft(f.before, " ")
	return len(before) > 0 && strings.IndexByte("=#-", before[0]) >= 0 && f.label() != "" && bytes.HasSuffix(bytes.TrimRight(f.after, " "), before[:1])
}

// isBar reports whether text, read from one end, begins with a few cells of a bar.
func isBar(text []byte, decode func([]byte) (rune, int), advance func([]byte, int) []byte) bool {
	const shortest = 5
	filled := false
	for range shortest {
		r, size := decode(text)
		switch {
		case unicode.In(r, &barCells):
			filled = true
		case r != '.' && r != '-' && r != ' ':
			return false
		}
		text = advance(text, size)
	}
	return filled
}

// isBarCell reports whether r may be part of a bar, or of the room around it.
func isBarCell(r rune) bool { return strings.ContainsRune(" .-[]|(", r) || unicode.In(r, &barCells) }

var barCells = unicode.RangeTable{LatinOffset: 2, R16: []unicode.Range16{
	{Lo: '#', Hi: '#', Stride: 1},
	{Lo: '=', Hi: '>', Stride: 1},
	{Lo: '━', Hi: '━', Stride: 1},
	{Lo: '╸', Hi: '╺', Stride: 2},
	{Lo: '█', Hi: '▓', Stride: 1},
	{Lo: '■', Hi: '□', Stride: 1},
	{Lo: '▰', Hi: '▱', Stride: 1},
}}
