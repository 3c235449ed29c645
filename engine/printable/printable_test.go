package printable_test

import (
	"testing"
	"unicode"

	"github.com/quern-tui/quern/engine/printable"
)

func TestTextLeavesNoControl(t *testing.T) {
	for text, want := range map[string]string{
		"素数 👩‍🔬":         "素数 👩‍🔬",
		"\x1b[2Ja\r\n":   `\x1b[2Ja\r\n`,
		"\u009b1m\u202e": `\u009b1m\u202e`,
		"a\x9bb":         "a\uFFFDb",
	} {
		if got := printable.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestIsControlAgreesWithUnicode(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if want := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp); printable.IsControl(r) != want {
			t.Errorf("IsControl(%U) is not %v", r, want)
		}
	}
}
