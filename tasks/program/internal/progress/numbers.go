package progress

import (
	"bytes"
	"strconv"
	"strings"
)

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

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
