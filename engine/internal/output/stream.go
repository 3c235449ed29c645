package output

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	streamChunk = 256 << 10
	// stopTimeout is how long a stopped job still waits for its reader.
	stopTimeout = 10 * time.Millisecond
)

// A stream is standard output, a device or a named pipe. Nothing can interrupt
// a write to those, so each is made from a goroutine and a copy that can be
// left behind; they end when the reader reads or goes away.
type stream struct {
	ctx    context.Context
	path   string
	to     io.Writer // for a path, nil until the first write
	direct bool      // no reader can hold a write up
	sent   *atomic.Bool
	buffer []byte
	err    error // sticky; once set, a goroutine may still own the fields above
}

func openStream(ctx context.Context, t Target) (Sink, error) {
	s := &stream{ctx: ctx, path: t.Path, sent: cmp.Or(t.Sent, new(atomic.Bool))}
	file, _ := t.Stdout.(*os.File)
	info, err := file.Stat()
	if t.Path != "" {
		info, err = os.Stat(t.Path)
	} else {
		s.to, s.direct = t.Stdout, isRegular(file) || isNull(file)
	}
	keepsNothing := t.OnTerminal || err == nil && info.Mode()&fs.ModeCharDevice != 0
	switch {
	case keepsNothing || t.Append || t.Kind == Incremental || t.Kind == Repeatable:
	case s.sent.Load():
		return nil, fmt.Errorf("an earlier attempt's output has gone to a pipe or standard output, and cannot be taken back; run the job again with %s", t.Settings.Output)
	case t.PartsDir != nil:
		return spool(s, t), nil
	}
	return s, nil
}

// ReadStdout opens for reading the regular file that is t's standard output, or returns nil.
func (t Target) ReadStdout() *os.File {
	file, _ := t.Stdout.(*os.File)
	if t.Path != "" || !isRegular(file) {
		return nil
	}
	reader, _ := os.Open(fmt.Sprint("/proc/self/fd/", file.Fd())) // only Linux has this
	return reader
}

func isNull(f *os.File) bool {
	info, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

func (s *stream) Write(p []byte) (int, error) {
	if len(p) > 0 {
		s.sent.Store(true)
	}
	if s.err == nil && s.direct {
		return s.to.Write(p)
	}
	written := 0
	for s.err == nil && written < len(p) {
		chunk := p[written:min(written+streamChunk, len(p))]
		s.buffer = append(s.buffer[:0], chunk...)
		if s.err = s.await(s.send); s.err == nil {
			written += len(chunk)
		}
	}
	return written, s.err
}

func (s *stream) send() error {
	if s.to == nil {
		file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0) // a named pipe blocks here for its reader
		if err != nil {
			return err
		}
		s.to, s.direct = file, isNull(file)
	}
	_, err := s.to.Write(s.buffer)
	return err
}

func (s *stream) await(call func() error) error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-s.ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(stopTimeout):
		return s.ctx.Err()
	}
}

func (s *stream) Mark() Mark     { return Mark{} }
func (s *stream) Sync() error    { return nil }
func (s *stream) Release() error { return nil }

func (s *stream) Parts(context.Context, bool) []string { return nil }

// Commit opens a named pipe that was never written, so that its reader sees the end.
func (s *stream) Commit() error {
	if s.err == nil && s.to == nil {
		s.buffer = nil
		s.err = s.await(s.send)
	}
	if s.err != nil {
		return s.err
	}
	if file, _ := s.to.(*os.File); isRegular(file) {
		return closeCopy(file)
	}
	return nil
}

// closeCopy has a network file system report failed writes, as it does at each close.
func closeCopy(file *os.File) error {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return os.NewFile(uintptr(fd), file.Name()).Close()
}

func (s *stream) Close() error {
	if s.path == "" || s.err == s.ctx.Err() && s.err != nil { //nolint:errorlint // the very error that await gave
		return nil // not ours, or in an abandoned write's hands until it is collected
	}
	if file, ok := s.to.(*os.File); ok {
		return file.Close()
	}
	return nil
}
