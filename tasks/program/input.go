package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// inputNote is a file that tells later runs, in any process, that the job has
	// a standard input. For a regular file it holds "OFFSET SIZE MODIFIED\nPATH".
	inputNote = "had-input"
	// idleWait is how long a pipe that was handed over gets to show that it is empty.
	idleWait = time.Second
)

var errInputGone = errors.New("it cannot run again without the standard input that it had; start it as a new job, with < /dev/null if it reads none")

// standardInput is what a program that is alone on the command line reads.
type standardInput struct {
	file *os.File // nil for any other, and for a job that was continued from the store

	noted    bool
	regular  bool
	start    int64    // where a regular file is read from
	spent    bool     // a program has had a stream
	reopened *os.File // for the present run
}

// note writes the inputNote in dir, unless the input is empty.
func (in *standardInput) note(dir string) error {
	if in.noted || isEmpty(in.file) {
		return nil
	}
	var text string
	if info, err := in.file.Stat(); err == nil && info.Mode().IsRegular() {
		in.start, err = in.file.Seek(0, io.SeekCurrent)
		in.regular = err == nil
		text = fmt.Sprintf("%d %s\n%s", in.start, version(info), pathOf(in.file))
	}
	note, err := os.OpenFile(filepath.Join(dir, inputNote), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		_, err = note.WriteString(text)
		err = errors.Join(err, note.Sync(), note.Close())
	}
	if err != nil {
		return fmt.Errorf("noting that it has standard input: %w", err)
	}
	in.noted = true
	return nil
}

// version changes when a file does.
func version(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

// open returns the input from its beginning, or nil if it is empty. The note is
// in dir; jobs of store format 1 have it in workDir.
func (in *standardInput) open(ctx context.Context, dir, workDir string) (*os.File, error) {
	if in.file != nil {
		if err := in.note(dir); err != nil {
			return nil, err
		}
	}
	switch {
	case !in.noted:
		return in.reopen(dir, workDir)
	case in.regular:
		return rewind(in.file, in.start)
	case in.spent:
		return nil, errInputGone
	case in.endsEmpty(ctx):
		in.noted = false
		return nil, os.Remove(filepath.Join(dir, inputNote))
	}
	in.spent = ctx.Err() == nil
	return in.file, ctx.Err()
}

// endsEmpty reports whether a stream has ended with nothing in it. One that was
// handed over by another process gets a moment to do so: under ssh it is an idle
// pipe, which ends when that process does.
func (in *standardInput) endsEmpty(ctx context.Context) bool {
	const step = 20 * time.Millisecond
	for waited := time.Duration(0); in.file.Fd() != 0 && waited < idleWait && ctx.Err() == nil; waited += step {
		if isReadable(in.file, step) {
			break
		}
	}
	return isEmpty(in.file)
}

// reopen finds the file that a note names, if there is a note.
func (in *standardInput) reopen(dirs ...string) (*os.File, error) {
	for _, dir := range dirs {
		note, err := os.ReadFile(filepath.Join(dir, inputNote))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		figures, path, _ := strings.Cut(string(note), "\n")
		var start int64
		if _, err := fmt.Sscan(figures, &start); err != nil || path == "" {
			return nil, errInputGone
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || figures != fmt.Sprint(start, " ", version(info)) {
			return nil, fmt.Errorf("%s has changed or gone, and %w", path, errInputGone)
		}
		if in.reopened, err = os.Open(path); err != nil {
			return nil, fmt.Errorf("opening its standard input: %w", err)
		}
		return rewind(in.reopened, start)
	}
	return nil, nil
}

// close ends a run.
func (in *standardInput) close() {
	if in.reopened != nil {
		in.reopened.Close()
		in.reopened = nil
	}
}

func rewind(file *os.File, to int64) (*os.File, error) {
	if _, err := file.Seek(to, io.SeekStart); err != nil {
		return nil, fmt.Errorf("rewinding standard input: %w", err)
	}
	return file, nil
}

// isEmpty reports whether file is closed, a terminal, the null device or a stream that has ended.
func isEmpty(file *os.File) bool {
	info, err := file.Stat()
	if err != nil {
		return true
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		// Systems differ in the events of a stream that has ended, but a read would not wait.
		if !isReadable(file, 0) {
			return false
		}
		unread, err := unix.IoctlGetInt(int(file.Fd()), countUnread)
		return err == nil && unread == 0
	}
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null) || term.IsTerminal(int(file.Fd()))
}

// isReadable waits for a time until a read of file would not.
func isReadable(file *os.File, within time.Duration) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}, int(within.Milliseconds()))
	return n > 0
}
