// Package output is where a job's data goes: a file that can be continued and
// appears only when it is whole, or a pipe whose reader may be slow.
package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// A Mark is how much of a file had been written at a checkpoint.
type Mark struct {
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"crc32c"`
}

// A Sink takes one run's output. Only Sync may be called beside another method.
type Sink interface {
	io.Writer
	// Mark is the point that has been written to.
	Mark() Mark
	// Sync makes what has been written durable. A failure is final.
	Sync() error
	// Release passes on any output that was held back in case of a retry.
	Release() error
	// Parts names the files that keep the output of unfinished attempts. With
	// dropRepeats it first deletes any that this attempt has written again.
	Parts(ctx context.Context, dropRepeats bool) []string
	// Commit declares the output whole.
	Commit() error
	Close() error
}

// A Kind says what another attempt would make of the output so far.
type Kind int

// The kinds of output.
const (
	Incremental  Kind = iota // it goes on from its checkpoint's mark
	Repeatable               // likewise, and what it computes again gives the same bytes
	Rewritten                // it writes all of it again
	Unrepeatable             // it may write anything
)

// Settings are what the user types to set a Target's Path, Force and Append. Errors advise in these words.
type Settings struct{ Output, Force, Append string }

// A Target says where output should go.
type Target struct {
	Path   string    // a file, a device or a named pipe
	Stdout io.Writer // used if there is no Path
	Kind   Kind
	Force  bool         // Path may be replaced
	Append bool         // each attempt's output follows the last one's
	Umask  *fs.FileMode // nil for this process's
	// OnTerminal says that Stdout is read by a person, who can tell attempts apart.
	OnTerminal bool
	Settings   Settings

	// The rest is needed only to Open.

	Owner Owner
	// PartsDir is set if the job has retries. It is where a stream's parts are kept.
	PartsDir    func() (string, error)
	LastAttempt bool
	// Sent, if set, is shared by a job's attempts, and set once one has written to Stdout.
	Sent *atomic.Bool
}

// Exists reports whether there is anywhere to write.
func (t Target) Exists() bool { return t.Path != "" || t.Stdout != nil }

// IsFile reports whether the target is a file of its own, and so can be continued.
func (t Target) IsFile() bool {
	if t.Path == "" || isDescriptor(t.Resolved()) {
		return false
	}
	info, err := os.Stat(t.Path)
	return err != nil || info.Mode().IsRegular() || info.IsDir()
}

// isDescriptor reports whether path stands for an open file, and looks like whatever that is.
func isDescriptor(path string) bool {
	inProc, _ := filepath.Match("/proc/*/fd/*", path)
	return inProc || path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/")
}

// Resolved is Path without symbolic links, dangling ones included, so that
// renaming writes through them and two names for one file compare equal.
func (t Target) Resolved() string {
	const maxLinks = 40 // as in Linux; opening the path will report a loop
	path := t.Path
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			break
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			break
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + "/" + link // Join would take a ".." after a link the wrong way
		}
	}
	return path
}

// Check says whether a new job may write about size bytes to the target.
func (t Target) Check(size uint64) error {
	var disk unix.Statfs_t
	switch stdout, _ := t.Stdout.(*os.File); {
	case t.Append && t.Kind != Unrepeatable:
		return fmt.Errorf("%s joins the attempts of a program; this job's output is whole without it", t.Settings.Append)
	case t.Append && !t.Exists() && !t.OnTerminal:
		return fmt.Errorf("%s joins the attempts' output; add %s", t.Settings.Append, t.Settings.Output)
	case t.IsFile():
		if err := t.checkReplaceable(); err != nil {
			return err
		}
		if _, err := t.partialPath(false); err != nil {
			return err
		}
		dir := filepath.Dir(t.Resolved())
		if err := unix.Access(dir, unix.W_OK); err != nil {
			return fmt.Errorf("cannot write in %s: %w", dir, err)
		}
		if unix.Statfs(dir, &disk) != nil {
			return nil
		}
	case t.Path != "" || !isRegular(stdout) || unix.Fstatfs(int(stdout.Fd()), &disk) != nil:
		return nil
	}
	return checkRoom(&disk, size)
}

// checkRoom takes a file system with no blocks at all, as FUSE often reports, to have room.
func checkRoom(disk *unix.Statfs_t, size uint64) error {
	if free := disk.Bavail * uint64(disk.Bsize); disk.Blocks > 0 && size > free {
		return fmt.Errorf("the output will be about %s, and the disk has %s free", humanize.Bytes(size), humanize.Bytes(free))
	}
	return nil
}

func (t Target) checkReplaceable() error {
	info, err := os.Stat(t.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("the output %s is a folder; name a file", t.Path)
	case !t.Force && t.Append:
		return fmt.Errorf("%s exists, and %s joins only the attempts of one job; name another file, or use %s to replace it", t.Path, t.Settings.Append, t.Settings.Force)
	case !t.Force:
		return fmt.Errorf("%s exists; use %s to replace it", t.Path, t.Settings.Force)
	}
	return nil
}

// Open starts a run's output. If the job has written to the target before,
// from is the mark to continue at; else it is nil. A write that a reader holds
// up is abandoned when ctx ends.
func (t Target) Open(ctx context.Context, from *Mark) (Sink, error) {
	if !t.IsFile() {
		return openStream(ctx, t)
	}
	f, err := openFile(ctx, t, from)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func isRegular(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}
