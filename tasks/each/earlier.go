package each

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/quern-tui/quern/engine/dirsync"
)

// earlierOutput keeps what an item printed in attempts that did not finish, where
// the next attempt may not print it again. Each such item has a file, named by
// prefix and its number. The files are left for the user, unless they are joined:
// then each is the beginning of its item's next attempt.
type earlierOutput struct {
	prefix   string
	joined   bool
	mayExist atomic.Bool // some item has a file, or had a chance to get one in an earlier run
}

func (e *earlierOutput) path(index int) string { return e.prefix + strconv.Itoa(index+1) }

// keep durably adds an attempt's output to its item's file.
func (e *earlierOutput) keep(index int, output *io.SectionReader) (err error) {
	if output.Size() == 0 {
		return nil
	}
	e.mayExist.Store(true)
	file, err := os.OpenFile(e.path(index), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer file.Close()
		if e.joined { // the output begins with what the file has
			had, _ := file.Seek(0, io.SeekEnd)
			_, _ = output.Seek(had, io.SeekStart)
		}
		_, err = io.Copy(file, output)
		err = cmp.Or(err, file.Sync(), dirsync.Sync(filepath.Dir(e.prefix)))
	}
	if err != nil {
		return fmt.Errorf("keeping the output of item %d's unfinished attempt: %w", index+1, err)
	}
	return nil
}

// begin gives a new attempt the output of the earlier ones, if they are joined.
func (e *earlierOutput) begin(index int, output io.Writer) error {
	if !e.joined || !e.mayExist.Load() {
		return nil
	}
	file, err := os.Open(e.path(index))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		defer file.Close()
		_, err = io.Copy(output, file)
	}
	if err != nil {
		return fmt.Errorf("joining the output of its earlier attempts: %w", err)
	}
	return nil
}

// names lists the files that are left for the user: the first few, and how many more there are.
func (e *earlierOutput) names() (names []string) {
	const mostNamed = 5
	if e.joined || !e.mayExist.Load() {
		return nil
	}
	dir, prefix := filepath.Split(e.prefix)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, dir+entry.Name())
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprint("and ", len(names)-mostNamed, " more"))
	}
	return names
}

// lastLines returns the end of a failed attempt's output, for its log.
func lastLines(output *io.SectionReader) []byte {
	const most = 64 << 10
	var tail bytes.Buffer
	_, _ = tail.ReadFrom(io.NewSectionReader(output, max(output.Size()-most, 0), most))
	return tail.Bytes()
}
