package progress

import (
	"bytes"
	"strconv"
	"strings"
)

const (
	// maxName is the longest name of a printed value, in bytes.
	maxName = 40
	// maxPairs is how many pairs of one line are read.
	maxPairs = 16
)

// A pair is a name and a number in a line.
type pair struct {
	name, number []byte
	value        float64
}

func mayHavePairs(line []byte) bool {
	return bytes.IndexByte(line, '=') >= 0 || bytes.IndexByte(line, ':') >= 0
}

// appendPairs finds each NAME=NUMBER and NAME: NUMBER, apart from the line's progress.
func appendPairs(pairs []pair, line []byte, shown lineProgress) []pair {
	for at := 1; at < len(line)-1 && len(pairs) < maxPairs; at++ {
		if line[at] != '=' && (line[at] != ':' || line[at+1] != ' ') {
			continue
		}
		rest := bytes.TrimLeft(line[at+1:], " ")
		if shown.found && len(line)-len(rest) == shown.start {
			continue
		}
		label := bytes.TrimRight(line[:at], " ")
		if key, quoted := bytes.CutSuffix(label, []byte("'")); quoted { // in a Python dictionary, as Transformers prints
			label, rest = key, bytes.TrimPrefix(rest, []byte("'"))
		}
		number, value, ok := cutValue(rest)
		if !ok {
			continue
		}
		if name := lastName(label); name != nil {
			pairs = append(pairs, pair{name, number, value})
		}
	}
	return pairs
}

// lastName is the name that text ends with, or nil. It has the word before it if that says which set it is of, as in "val loss".
func lastName(text []byte) []byte {
	start := len(text)
	for start > 0 && (isLetter(text[start-1]) || isDigit(text[start-1]) || strings.IndexByte("_/@-.", text[start-1]) >= 0) {
		start--
	}
	name := text[start:]
	if len(name) == 0 || len(name) > maxName || !isLetter(name[0]) || start > 0 && strings.IndexByte(" ,;[({|'\"", text[start-1]) < 0 {
		return nil
	}
	for _, set := range []string{"train ", "training ", "val ", "valid ", "validation ", "test ", "eval ", "best "} {
		if from := start - len(set); from >= 0 && strings.EqualFold(string(text[from:start]), set) && (from == 0 || !isLetter(text[from-1])) {
			return text[from:]
		}
	}
	return name
}

// cutValue reads a number that stands alone at the start of text, or before a percent sign.
func cutValue(text []byte) (number []byte, value float64, ok bool) {
	end := 0
	for end < len(text) && end <= maxName && strings.IndexByte(" ,;)]}|%'", text[end]) < 0 {
		end++
	}
	number = bytes.TrimSuffix(text[:end], []byte("."))
	digits := bytes.TrimLeft(number, "+-.")
	grouped := end+1 < len(text) && text[end] == ',' && isDigit(text[end+1])
	if len(digits) == 0 || end > maxName || grouped || bytes.ContainsAny(digits, "xX_:/") ||
		!isDigit(digits[0]) && string(digits) != "nan" && string(digits) != "inf" {
		return nil, 0, false
	}
	value, err := strconv.ParseFloat(string(number), 64)
	return number, value, err == nil
}
