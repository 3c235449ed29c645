package article

import "bytes"

// when is flags if the condition holds, and else none.
func when[Flags ~uint8 | ~uint16 | ~uint32](condition bool, flags Flags) Flags {
	if condition {
		return flags
	}
	return 0
}

func containsAny(text []byte, parts ...string) bool {
	for _, part := range parts {
		if len(part) <= len(text) && bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return false
}

// integer reads the number that begins text, as HTML does, or returns otherwise.
func integer(text []byte, otherwise int32) int32 {
	digits, negative := bytes.CutPrefix(bytes.TrimLeft(text, " +"), []byte("-"))
	var n, count int32
	for ; int(count) < min(len(digits), 9) && digits[count]-'0' < 10; count++ {
		n = 10*n + int32(digits[count]-'0')
	}
	switch {
	case count == 0:
		return otherwise
	case negative:
		return -n
	}
	return n
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isAlphanumeric(c byte) bool { return isLetter(c) || c-'0' < 10 }

func flag(condition bool) float32 { return float32(when(condition, uint8(1))) }

func ratio(part, whole uint32) float32 { return float32(part) / float32(max(whole, 1)) }
