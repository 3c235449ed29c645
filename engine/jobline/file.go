package jobline

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quern-tui/quern/engine"
)

// maxFileLine is the longest line of a job file, in bytes.
const maxFileLine = 128 << 10

// An Entry is a job from a job file.
type Entry struct {
	Spec engine.Spec
	// Place is where it stands, such as "night.jobs:3".
	Place string
}

// ParseFile reads a job file: a job on each line, among blank lines and
// whole-line # comments. The error names every faulty line, as name:LINE.
func (c Catalogue) ParseFile(name string, file io.Reader, origin Origin) ([]Entry, error) {
	const maxErrors = 10
	var entries []Entry
	var errs []error

	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxFileLine)
	lines.Split(scanLines)
	number := 1
	for ; len(errs) < maxErrors && lines.Scan(); number++ {
		if text := strings.TrimSpace(lines.Text()); text == "" || text[0] == '#' {
			continue
		}
		place := fmt.Sprintf("%s:%d", name, number)
		spec, err := c.Parse(lines.Text(), origin)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", place, err))
		}
		entries = append(entries, Entry{spec, place})
	}

	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		errs = append(errs, fmt.Errorf("%s:%d: the line is longer than %d KiB", name, number, maxFileLine>>10))
	case err != nil:
		errs = append(errs, err)
	case len(entries) == 0:
		errs = append(errs, fmt.Errorf("%s holds no job", name))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return entries, nil
}

// scanLines is bufio.ScanLines, for which a lone carriage return ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for i := 0; i+1 < len(data) && data[i] != '\n'; i++ {
		if data[i] == '\r' && data[i+1] != '\n' {
			return i + 1, data[:i], nil
		}
	}
	return bufio.ScanLines(data, atEOF)
}
