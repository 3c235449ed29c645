package progress

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A figure is a percentage or a count, such as 12/80, with the text around it.
type figure struct {
	done, total   float64
	percent       bool
	text          []byte
	before, after []byte
}

func (f figure) fraction() float64 { return f.done / f.total }

// nextFigure finds the first figure in line that starts at or after from, and
// stands alone: not inside a word, a path, a date or a version.
func nextFigure(line []byte, from int) (f figure, end int, found bool) {
	for start := from; start < len(line); start++ {
		if !isDigit(line[start]) || start > 0 && joinsRight(line[:start]) {
			continue
		}
		done, rest := cutQuantity(line[start:])
		f = figure{done: done, before: line[:start]}
		bare := len(rest) < len(line) && isDigit(line[len(line)-len(rest)-1]) // it has no unit
		rest = bytes.TrimLeft(rest, " ")
		if after, is := bytes.CutPrefix(rest, []byte("%")); is {
			f.total, f.percent, f.after = 100, true, after
		} else if total, is := cutDivider(rest); is {
			f.total, f.after = cutQuantity(total)
			if shared, unit := cutNumber(total); bare && bytes.HasPrefix(unit, []byte(" ")) {
				f.total = shared // as in 1.2/8.0 MB
			}
		}
		if f.total > 0 && f.done <= f.total && !joinsLeft(f.after) {
			end = len(line) - len(f.after)
			f.text = line[start:end]
			return f, end, true
		}
	}
	return f, len(line), false
}

func cutDivider(text []byte) (total []byte, found bool) {
	if total, found = bytes.CutPrefix(text, []byte("/")); !found {
		total, found = bytes.CutPrefix(text, []byte("of "))
	}
	total = bytes.TrimLeft(total, " ")
	return total, found && len(total) > 0 && isDigit(total[0])
}

// cutNumber reads a number such as 12, 1,200 or 4.5. If there is none, the rest is all of text.
func cutNumber(text []byte) (value float64, rest []byte) {
	n := 0
	for n < len(text) && (isDigit(text[n]) || (text[n] == '.' || text[n] == ',') && n+1 < len(text) && isDigit(text[n+1])) {
		n++
	}
	value, ok := parseNumber(text[:n])
	if !ok {
		return 0, text
	}
	return value, text[n:]
}

// cutQuantity is cutNumber for one that may have a unit, such as 4.5M or 4.5 MiB.
func cutQuantity(text []byte) (value float64, rest []byte) {
	if value, rest = cutNumber(text); len(rest) == len(text) {
		return 0, text
	}
	unit := bytes.TrimPrefix(rest, []byte(" "))
	size := 0
	for size < len(unit) && isLetter(unit[size]) {
		size++
	}
	prefix := bytes.TrimSuffix(bytes.TrimSuffix(unit[:size], []byte("B")), []byte("i"))
	switch {
	case string(unit[:size]) == "B":
		return value, unit[size:]
	case len(prefix) != 1:
		return value, rest
	}
	step := 1000.0
	if size > 1 && unit[1] == 'i' {
		step = 1024
	}
	power := strings.IndexByte("kKMGT", prefix[0])
	if power < 0 {
		return value, rest
	}
	for range max(power, 1) {
		value *= step
	}
	return value, unit[size:]
}

// parseNumber takes a comma for a thousands separator if three digits follow
// it, and otherwise for a decimal point.
func parseNumber(text []byte) (float64, bool) {
	var buffer [32]byte
	digits := buffer[:0]
	for i, b := range text {
		if b != ',' {
			digits = append(digits, b)
		} else if i+3 >= len(text) || !isDigit(text[i+2]) || !isDigit(text[i+3]) {
			digits = append(digits, '.')
		}
	}
	if len(digits) == 0 || !isDigit(digits[0]) || bytes.Count(digits, []byte(".")) > 1 {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(digits), 64)
	return value, err == nil
}

// joinsRight reports whether a number after text would be part of something longer.
func joinsRight(text []byte) bool {
	last := text[len(text)-1]
	if last == '.' || last == ':' || last == ',' {
		return len(text) > 1 && isDigit(text[len(text)-2]) || last == '.' && !bytes.HasSuffix(text, []byte(".."))
	}
	return isDigit(last) || isLetter(last) || strings.IndexByte(`/\-+_%$~`, last) >= 0
}

// joinsLeft reports whether a figure before text is part of something longer.
func joinsLeft(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	if text[0] == '.' || text[0] == '-' {
		return len(text) > 1 && (isDigit(text[1]) || isLetter(text[1]))
	}
	return isDigit(text[0]) || isLetter(text[0]) || strings.IndexByte(`/\_%`, text[0]) >= 0
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// label is the word before the figure, in lower case. A name such as top1 or acc@5 loses its number.
func (f figure) label() string {
	text := bytes.TrimRight(f.before, " :=#.([…")
	if name := bytes.TrimRight(text, "0123456789"); len(name) < len(text) {
		text = bytes.TrimRight(name, "@_-")
	}
	start := len(text)
	for start > 0 && isLetter(text[start-1]) {
		start--
	}
	return strings.ToLower(string(text[start:]))
}

// sequel is the word after the figure, in lower case, unless that names a number of its own.
func (f figure) sequel() string {
	text := bytes.TrimLeft(f.after, " ")
	end := 0
	for end < len(text) && isLetter(text[end]) {
		end++
	}
	word := strings.ToLower(string(text[:end]))
	if rest := bytes.TrimLeft(text[end:], " :=_@"); len(rest) > 0 && isDigit(rest[0]) && isMeasure(word) {
		return ""
	}
	return word
}

func (f figure) within(opening, closing string) bool {
	return bytes.HasSuffix(bytes.TrimRight(f.before, " "), []byte(opening)) && bytes.HasPrefix(bytes.TrimLeft(f.after, " "), []byte(closing))
}

func (f figure) first() bool { return len(bytes.TrimLeft(f.before, " [(")) == 0 }
func (f figure) last() bool  { return len(bytes.TrimRight(f.after, " ]).…")) == 0 }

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

// besideBar reports whether a drawn bar touches the figure.
func (f figure) besideBar() bool {
	after := bytes.TrimLeft(f.after, " )")
	if f.percent && bytes.HasPrefix(f.after, []byte("|")) {
		return f.opensBar()
	}
	return isBar(bytes.TrimLeft(after, "[|"), utf8.DecodeRune, func(text []byte, size int) []byte { return text[size:] }) ||
		isBar(bytes.TrimRight(f.before, " (]|"), utf8.DecodeLastRune, func(text []byte, size int) []byte { return text[:len(text)-size] })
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
