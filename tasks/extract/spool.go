package extract

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/extract/internal/saved"
)

const spoolChunk = 256 << 10

// A spool holds what came down a pipe, in chunks so that it never needs copying.
type spool struct {
	chunks []*[spoolChunk]byte
	size   int64
}

// ReadAt is for bytes that the spool has.
func (s *spool) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		n += copy(p[n:], s.chunks[at/spoolChunk][at%spoolChunk:])
	}
	return n, nil
}

// fill reads pipe to its end. It waits for data without a slot.
func (s *spool) fill(w *engine.Worker, pipe *os.File) error {
	wakeReader, wakeWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer wakeReader.Close()
	defer wakeWriter.Close()
	fd, wakeFD := int(pipe.Fd()), int(wakeReader.Fd())

	for s.size <= saved.MaxSize {
		err := w.Wait(func(ctx context.Context) error {
			defer context.AfterFunc(ctx, func() { wakeWriter.Close() })()
			return awaitEither(fd, wakeFD)
		})
		if err == nil {
			err = w.Yield()
		}
		if err == nil {
			err = s.read(w, fd)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) {
			return err
		}
	}
	return saved.ErrTooLarge
}

func (s *spool) read(w *engine.Worker, fd int) error {
	if s.size == int64(len(s.chunks))*spoolChunk {
		s.chunks = append(s.chunks, new([spoolChunk]byte))
	}
	n, err := unix.Read(fd, s.chunks[s.size/spoolChunk][s.size%spoolChunk:])
	switch {
	case err != nil:
		return err
	case n == 0:
		return io.EOF
	}
	s.size += int64(n)
	w.Count(uint64(n))
	return nil
}

// awaitEither blocks until one of two files can be read. It uses select,
// since on macOS poll and Go's own poller miss the end of a named pipe.
func awaitEither(a, b int) error {
	if max(a, b) >= unix.FD_SETSIZE {
		return unix.EMFILE
	}
	var files unix.FdSet
	files.Set(a)
	files.Set(b)
	_, err := unix.Select(max(a, b)+1, &files, nil, nil, nil)
	return err
}
