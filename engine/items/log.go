package items

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/quern-tui/quern/engine/journal"
)

// A LogReader reads one item's log, over all its attempts. After io.EOF, a later Read finds what was added.
type LogReader struct {
	index    int
	outcomes outcomeScanner
	state    State

	file     *os.File
	frames   *journal.Reader
	attempts []span // the parts of file that are yet to be searched
	offset   int64  // all before it has been
	text     []byte // of a frame, and not yet returned
}

type span struct{ from, to int64 }

// OpenLog returns the log of an item, in a job's result directory. It must be closed.
func OpenLog(dir string, index int) *LogReader {
	return &LogReader{index: index, outcomes: outcomeScanner{dir: dir}}
}

// State is the item's, as of the last io.EOF. An item of a killed job stays Running.
func (l *LogReader) State() State { return l.state }

func (l *LogReader) Read(p []byte) (int, error) {
	if len(l.text) == 0 {
		err := l.nextFrame()
		if errors.Is(err, io.EOF) {
			if err = l.refresh(); err == nil {
				err = l.nextFrame()
			}
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, l.text)
	l.text = l.text[n:]
	return n, nil
}

func (l *LogReader) refresh() error {
	err := l.outcomes.scan(func(_ int64, stored *record) {
		if stored.Index != l.index {
			return
		}
		if l.state == Running {
			l.attempts[len(l.attempts)-1].to = stored.logSize
		}
		if l.state = stored.State; l.state == Running {
			l.attempts = append(l.attempts, span{stored.logSize, math.MaxInt64})
		}
	})
	if err == nil && l.file == nil && len(l.attempts) > 0 {
		if l.file, err = os.Open(filepath.Join(l.outcomes.dir, logsFile)); err != nil {
			l.attempts, l.state = nil, Waiting
			return err
		}
		l.frames = journal.NewReader(l.file, 64<<10)
	}
	return err
}

func (l *LogReader) nextFrame() error {
	for ; len(l.attempts) > 0; l.attempts = l.attempts[1:] {
		attempt := l.attempts[0]
		for l.offset = max(l.offset, attempt.from); l.offset < attempt.to; {
			frame, err := l.frames.At(l.offset)
			if errors.Is(err, io.EOF) && attempt.to != math.MaxInt64 {
				break // a kill tore it
			} else if err != nil {
				return err
			}
			l.offset = l.frames.Offset()
			if index, text := splitLogFrame(frame); index == l.index {
				l.text = text
				return nil
			}
		}
	}
	return io.EOF
}

// Close closes the files.
func (l *LogReader) Close() error {
	if l.file != nil {
		l.file.Close()
	}
	return l.outcomes.close()
}
