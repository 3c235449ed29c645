package each

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
)

// maxInput is the longest argument that Linux passes to a program.
const maxInput = 128 << 10

var errNoInputs = errors.New("each has no inputs: list them after :::, name a file after :::: or --csv, or pipe them in")

// storeInputs reads every source into the job's directory.
func (j *job) storeInputs(dir string) error {
	w, err := items.CreateInputs(dir)
	if err != nil {
		return fmt.Errorf("storing the inputs: %w", err)
	}
	defer w.Close()

	sources := j.line.sources
	if j.csv != "" {
		if err := j.readFile(w, j.csv, j.readCSV); err != nil {
			return err
		}
	} else if len(sources) == 0 {
		sources = []source{{file: "-"}}
	}
	for _, s := range sources {
		w.List("")
		if s.file != "" {
			err = j.readFile(w, s.file, j.readLines)
		} else {
			err = readValues(w, s)
		}
		if err != nil {
			return err
		}
	}
	return w.Commit()
}

func readValues(w *items.InputWriter, s source) error {
	for value, err := range s.values {
		if err == nil {
			err = w.Add(value)
		}
		if err != nil {
			return err
		}
	}
	if w.Rows() == 0 {
		return errors.New("the words after ::: give no inputs")
	}
	return nil
}

// readFile has read add a list from a file, or from standard input if name is "-".
func (j *job) readFile(w *items.InputWriter, name string, read func(*items.InputWriter, *os.File) error) (err error) {
	file, shown := j.input.Stdin, "standard input"
	if name != "-" {
		shown = jobline.Quote(name)
		if file, err = os.Open(j.input.Path(name)); err == nil {
			defer file.Close()
		}
	} else if file == nil || term.IsTerminal(int(file.Fd())) {
		return errNoInputs
	}
	if err == nil {
		err = read(w, file)
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err // the message has the name already
	}
	switch {
	case err != nil:
		return fmt.Errorf("reading %s: %w", shown, err)
	case w.Rows() > 0:
		return nil
	case name == "-":
		return errNoInputs
	}
	return fmt.Errorf("%s has no inputs", shown)
}

// decoded follows a byte-order mark, and leaves any other bytes as they are.
func decoded(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// readLines skips blank lines. In a saved file, which may have been typed, it also
// drops spaces from the end of a line. Inputs that end in NULs are taken exactly.
func (j *job) readLines(w *items.InputWriter, file *os.File) error {
	ends, text, typed := "\x00", io.Reader(file), false
	if !j.null {
		info, err := file.Stat()
		ends, text, typed = "\r\n", decoded(file), err == nil && info.Mode().IsRegular()
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxInput)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexAny(data, ends); end >= 0 {
			return end + 1, data[:end], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		} else if !j.null && bytes.IndexByte(data, 0) >= 0 {
			return 0, nil, errNUL
		}
		return 0, nil, nil
	})
	for lines.Scan() {
		switch input := lines.Text(); {
		case strings.Contains(input, "\x00"):
			return errNUL
		case j.null || strings.TrimSpace(input) != "":
			if typed {
				input = j.withoutStraySpaces(input)
			}
			if err := w.Add(input); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("input %d is longer than 128 KiB, the most that a program can be given", w.Rows()+1)
	}
	return lines.Err()
}

// withoutStraySpaces keeps those that are part of a file's name.
func (j *job) withoutStraySpaces(line string) string {
	trimmed := strings.TrimRight(line, " \t")
	if trimmed != line {
		if _, err := os.Lstat(j.input.Path(line)); err == nil {
			return line
		}
	}
	return trimmed
}

var errNUL = errors.New("it has NUL bytes; give -0 if they end its inputs, or else save it as UTF-8 text")
