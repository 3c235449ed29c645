package paint

import (
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/tui/style"
)

// asciiGlyphs holds each glyph of one cell, followed by the ASCII that stands for it.
const asciiGlyphs = "━=╸>─-╌-│|┊:╭+╮+╰+╯+┤|┼+›>•*·-…~⋮:×x✓+✗x■_◆*○o◌.‖=▰#▱.↑^↓v←<→>▲^▼vµu" +
	"▁_▂_▃.▄o▅o▆#▇#█#▀\"" + `⣾|⣽/⣻-⢿\⡿|⣟/⣯-⣷\`

// toASCII replaces the glyphs in a drawn frame, and keeps every column where it is.
func toASCII(frame string, charset style.Charset, method ansi.Method) string {
	var out strings.Builder
	out.Grow(len(frame))
	for frame != "" {
		if frame[0] < utf8.RuneSelf {
			out.WriteByte(frame[0])
			frame = frame[1:]
			continue
		}
		cluster, width := ansi.FirstGraphemeCluster(frame, method)
		frame = frame[len(cluster):]
		if ascii, found := substitute(cluster); found {
			out.WriteByte(ascii)
		} else if charset == style.ASCIIOnly {
			out.WriteString(strings.Repeat("?", width))
		} else {
			out.WriteString(cluster)
		}
	}
	return out.String()
}

func substitute(glyph string) (ascii byte, found bool) {
	if _, after, found := strings.Cut(asciiGlyphs, glyph); found && utf8.ValidString(glyph) {
		return after[0], true
	}
	switch r, size := utf8.DecodeRuneInString(glyph); {
	case size < len(glyph):
		return 0, false
	case r >= '⠀' && r <= '⣿': // braille, by its number of dots
		return " ..:*****"[bits.OnesCount8(uint8(r))], true
	case r >= '─' && r <= '╿':
		return '+', true
	case r >= '▀' && r <= '◿':
		return '#', true
	}
	return 0, false
}
