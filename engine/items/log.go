package items

import (
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/quern-tui/quern/engine/journal"
)

// A Log is one item's log, over all its attempts. It remembers where the parts
// that it has found lie, and holds no file open. Any goroutine may use it.
type Log struct {
	dir   string
	index int

	mu       sync.Mutex
	outcomes outcomeScanner
	state    State
	attempts []span // the parts of the logs' file that are yet to be searched
	searched int64  // all before it has been
	chunks   []chunk
	size     int64
}

type span struct{ from, to int64 }

// A chunk is the text of one frame.
type chunk struct {
	offset, end int64 // in the item's log
	stored      int64 // in the file
}

// NewLog returns the log of an item, in a job's result directory.
func NewLog(dir string, index int) *Log {
	return &Log{dir: dir, index: index, outcomes: outcomeScanner{dir: dir}}
}

// A LogFile is a log as it was when it was opened.
type LogFile struct {
	*io.SectionReader
	// State is the item's. One of a killed job stays Running.
	State State

	file   *os.File // nil if the item never started
	chunks []chunk
}

// Open finds what is new in the log, and returns all of it.
func (l *Log) Open() (*LogFile, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.findAttempts(); err != nil {
		return nil, err
	}
	f := &LogFile{State: l.state}
	if len(l.attempts)+len(l.chunks) > 0 {
		var err error
		if f.file, err = os.Open(filepath.Join(l.dir, logsFile)); err != nil {
			return nil, err
		}
		if err := l.findChunks(f.file); err != nil {
			f.file.Close()
			return nil, err
		}
	}
	f.chunks, f.SectionReader = l.chunks, io.NewSectionReader(readerAtFunc(f.readAt), 0, l.size)
	return f, nil
}

func (l *Log) findAttempts() error {
	defer l.outcomes.close()
	return l.outcomes.scan(func(_ int64, stored *record, _ decoder) {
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
}

func (l *Log) findChunks(file *os.File) error {
	frames := journal.NewReader(file, 64<<10)
	for ; len(l.attempts) > 0; l.attempts = l.attempts[1:] {
		attempt := l.attempts[0]
		for l.searched = max(l.searched, attempt.from); l.searched < attempt.to; {
			frame, err := frames.At(l.searched)
			if errors.Is(err, io.EOF) && attempt.to == math.MaxInt64 {
				return nil // it is still running
			}
			if errors.Is(err, io.EOF) {
				break // a kill tore the frame
			} else if err != nil {
				return err
			}
			l.searched = frames.Offset()
			if index, text := splitLogFrame(frame); index == l.index {
				length := int64(len(text))
				l.chunks, l.size = append(l.chunks, chunk{l.size, l.size + length, l.searched - length}), l.size+length
			}
		}
	}
	return nil
}

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }

// readAt is never asked for more than there is.
func (f *LogFile) readAt(p []byte, offset int64) (read int, err error) {
	i, _ := slices.BinarySearchFunc(f.chunks, offset+1, func(c chunk, end int64) int { return cmp.Compare(c.end, end) })
	for ; read < len(p) && err == nil; i++ {
		c, n := f.chunks[i], 0
		n, err = f.file.ReadAt(p[read:read+int(min(int64(len(p)-read), c.end-offset))], c.stored+offset-c.offset)
		read, offset = read+n, offset+int64(n)
	}
	return read, err
}

// Close closes the file.
func (f *LogFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}
