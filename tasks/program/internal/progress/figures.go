package progress

import (
	"bytes"
	"strings"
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

// nextWord is the word after the figure, in lower case, unless that names a number of its own.
func (f figure) nextWord() string {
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

// inCell reports whether the figure is all that a cell of a table holds.
func (f figure) inCell() bool { return f.within("│", "│") || f.within("|", "|") && f.percent }

// isCompressionRatio reports whether the figure is zstd's, in "9 MiB ==> 75%" or "75% (12 MiB => 9 MiB)".
func (f figure) isCompressionRatio() bool {
	before := bytes.TrimRight(f.before, " ")
	return f.percent && (bytes.HasSuffix(before, []byte("B =>")) || bytes.HasSuffix(before, []byte("B ==>")) || bytes.Contains(f.after, []byte("B => ")))
}
