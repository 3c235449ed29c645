package extract

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/extract/internal/saved"
)

var (
	errFolder   = errors.New("it is a folder; name the page's file")
	errTerminal = errors.New("it is a terminal; pipe a page in, or name a file")
)

// A source is where a page comes from.
type source interface {
	// expectedSize is the page's size once unpacked, or 0 if that is unknown or over the limit.
	expectedSize() uint64
	open(w *engine.Worker) (page, error)
	// release is called when the page will not be opened again.
	release()
}

// A page can be read again, as it must be if it proves not to be UTF-8.
type page struct {
	*io.SectionReader
	io.Closer
}

// A namedFile is a path.
type namedFile string

func (path namedFile) expectedSize() uint64 {
	// Opening a named pipe, even for a moment, would disturb its writer.
	if info, err := os.Stat(string(path)); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	file, err := os.Open(string(path))
	if err != nil {
		return 0
	}
	defer file.Close()
	return sizeOf(file)
}

func (path namedFile) release() {}

func (path namedFile) open(w *engine.Worker) (page, error) {
	// Opening a named pipe would otherwise wait for its writer, beyond reach of a cancel.
	file, err := os.OpenFile(string(path), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return page{}, err
	}
	content, err := load(w, file, &spool{})
	if err != nil {
		file.Close()
		return page{}, err
	}
	return page{content, file}, nil
}

// standardInput keeps what it has read, so that another run sees the whole page.
type standardInput struct {
	file  *os.File
	spool spool
}

func (s *standardInput) expectedSize() uint64 { return sizeOf(s.file) }

func (s *standardInput) release() { s.spool = spool{} }

func (s *standardInput) open(w *engine.Worker) (page, error) {
	content, err := load(w, s.file, &s.spool)
	return page{content, io.NopCloser(nil)}, err
}

func sizeOf(file *os.File) uint64 {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	if size := saved.UnpackedSize(io.NewSectionReader(file, 0, info.Size())); size <= saved.MaxSize {
		return uint64(size)
	}
	return 0
}

// load returns the rest of a file: in place if it is a regular one, else from the spool.
func load(w *engine.Worker, file *os.File, spool *spool) (*io.SectionReader, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular():
		if term.IsTerminal(int(file.Fd())) {
			return nil, errTerminal
		}
		err := spool.fill(w, file)
		return io.NewSectionReader(spool, 0, spool.size), err
	}
	start, err := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(file, start, max(0, info.Size()-start)), err
}
