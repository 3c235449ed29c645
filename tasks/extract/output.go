package extract

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
)

const previewSize = 2000

// A preview keeps the start of the text.
type preview struct {
	start []byte
	size  uint64 // of all the text
}

func (p *preview) add(chunk []byte) {
	p.start = append(p.start, chunk[:min(len(chunk), previewSize-len(p.start))]...)
	p.size += uint64(len(chunk))
}

// String marks where the text goes on.
func (p *preview) String() string {
	if rest := p.size - uint64(len(p.start)); rest > 0 {
		return displayable(p.start) + "…\n\n[" + humanize.Bytes(rest) + " more]\n"
	}
	return displayable(p.start)
}

// displayable is text without tabs, or a character that was cut in two.
func displayable(text []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(text), ""), "\t", "    ")
}

// longestLogLine is where a paragraph is broken, so that the log's lines stay small.
const longestLogLine = 16 << 10

// An outputWriter takes the text to the job's output, or else to its log.
type outputWriter struct {
	w    *engine.Worker
	held []byte // the start of a line of the log
}

func (o *outputWriter) write(chunk []byte) error {
	if o.w.HasOutput() {
		_, err := o.w.Write(chunk)
		return err
	}
	var lines []string
	text := append(o.held, chunk...) //nolint:gocritic // the rest goes back to held
	for {
		line, _, ended := bytes.Cut(text[:min(len(text), longestLogLine)], []byte{'\n'})
		if !ended && len(text) <= longestLogLine {
			break
		}
		if ended {
			text = text[len(line)+1:]
		} else {
			line = text[:breakPoint(text)]
			text = text[len(line):]
		}
		lines = append(lines, displayable(line))
	}
	o.held = append(o.held[:0], text...)
	o.w.Log(lines...)
	return nil
}

// breakPoint is the end of the last word, or else character, that fits a line of the log.
func breakPoint(text []byte) int {
	if space := bytes.LastIndexByte(text[:longestLogLine], ' '); space >= 0 {
		return space + 1
	}
	n := longestLogLine
	for !utf8.RuneStart(text[n]) {
		n--
	}
	return n
}
