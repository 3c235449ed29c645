package detail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/format"
	"github.com/quern-tui/quern/tui/internal/pager"
)

func (m *Model) readLogEnd() tea.Cmd {
	if m.reading || m.logVersion == m.job.LogVersion || m.job.State == engine.Ready || m.manager.Dir(m.job.ID) == "" {
		return nil
	}
	m.reading, m.logVersion = true, m.job.LogVersion
	log := m.storedLog()
	return func() tea.Msg {
		lines, err := log.Tail(logEndLines)
		return logEndMsg{m, lines, err}
	}
}

// text is what the pager reads.
func (m *Model) text() pager.Source {
	switch j := m.job; {
	case m.showsOutput:
		return outputFile(j.Output, j.State == engine.Done)
	case j.Suggested() || m.manager.Dir(j.ID) == "":
		var text strings.Builder
		if n := j.Log.Dropped(); n > 0 {
			fmt.Fprintf(&text, "[%s earlier lines were not kept, as this program stores no logs]\n", format.Count(n))
		}
		for _, line := range j.Log.Lines() {
			text.WriteString(line + "\n")
		}
		return pager.Text(text.String())
	}
	return m.storedLog()
}

func (m *Model) storedLog() pager.Source {
	jobManager, id := m.manager, m.job.ID
	return func() (pager.File, error) { return jobManager.OpenLog(id) }
}

// outputFile is what a job has written. Until it is done, that is the partial
// file, and never an older one that it will replace.
func outputFile(path string, done bool) pager.Source {
	return func() (pager.File, error) {
		path := path
		if !done {
			target, _ := filepath.EvalSymlinks(path) // empty if there is no such file yet
			path = cmp.Or(target, path) + ".partial"
		}
		// Reading a pipe or a device would take what is meant for another reader.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", path)
		} else if done && errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s has been moved or deleted", path)
		}
		return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
}
