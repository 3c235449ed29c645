package each

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/quern-tui/quern/engine/printable"
)

// longestLine is where a line is broken, so that the log's lines stay small.
const longestLine = 16 << 10

// A textLog turns output into the lines of a log, which hold no controls.
type textLog struct {
	mu   sync.Mutex
	to   io.Writer // nil once it is closed, as a write may outlast its item
	held []byte    // the start of a line
}

func (t *textLog) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(p), t.add(p)
}

func (t *textLog) add(p []byte) error {
	if t.to == nil {
		return os.ErrClosed
	}
	var lines []byte
	text := append(t.held, p...) //nolint:gocritic // the rest goes back to held
	for {
		end := bytes.IndexByte(text[:min(len(text), longestLine)], '\n')
		next := end + 1
		if end < 0 && len(text) <= longestLine {
			break
		} else if end < 0 {
			for end = longestLine; end > longestLine-utf8.UTFMax && !utf8.RuneStart(text[end]); {
				end--
			}
			next = end
		}
		line := strings.ReplaceAll(strings.TrimSuffix(string(text[:end]), "\r"), "\t", "    ")
		lines, text = append(append(lines, printable.Text(line)...), '\n'), text[next:]
	}
	if t.held = append(t.held[:0], text...); len(lines) == 0 {
		return nil
	}
	_, err := t.to.Write(lines)
	return err
}

func (t *textLog) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.held) > 0 {
		_ = t.add([]byte{'\n'}) // the recorder keeps the error
	}
	t.to = nil
}
