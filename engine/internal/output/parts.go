package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/quern-tui/quern/engine/dirsync"
)

// A part is the output of an attempt that did not finish, kept under a name of its own.

// parts lists the parts of a job's output at path, and names the next.
func (t Target) parts(path string) (kept []string, next string) {
	for {
		next = fmt.Sprintf("%s.job%d.part%d", path, t.Owner.ID, len(kept)+1)
		if _, err := os.Lstat(next); err != nil {
			return kept, next
		}
		kept = append(kept, next)
	}
}

// setAside makes a part of the partial file.
func (f *file) setAside() error {
	_, next := f.target.parts(f.path)
	if err := os.Rename(f.file.Name(), next); err != nil {
		return err
	}
	_ = os.Remove(ownerPath(f.file.Name()))
	return dirsync.Sync(filepath.Dir(next))
}

// dropRepeated deletes the parts that whole begins with, and returns the others.
func dropRepeated(ctx context.Context, parts []string, whole *os.File) (kept []string) {
	for _, part := range parts {
		if !beginsWith(ctx, whole, part) || os.Remove(part) != nil {
			kept = append(kept, part)
		}
	}
	return kept
}

func beginsWith(ctx context.Context, whole *os.File, path string) bool {
	part, err := os.Open(path)
	if err != nil {
		return false
	}
	defer part.Close()
	want, got := make([]byte, 256<<10), make([]byte, 256<<10)
	for offset := int64(0); ctx.Err() == nil; offset += int64(len(want)) {
		n, err := part.ReadAt(want, offset)
		if m, _ := whole.ReadAt(got[:n], offset); !bytes.Equal(want[:n], got[:m]) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF)
		}
	}
	return false
}
