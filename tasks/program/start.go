package program

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/program/internal/session"
)

// defaultPath is searched if there is no PATH, as under cron or env -i.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// ownUmask is this process's. It can only be read by setting it, so that is done once.
var ownUmask = sync.OnceValue(func() fs.FileMode {
	mask := unix.Umask(0o077)
	unix.Umask(mask)
	return fs.FileMode(mask)
})

// start runs the command as p, which lacks only its Path, Args and Dir.
func (c Command) start(p session.Program) (*session.Session, error) {
	words := c.Words
	if len(words) == 0 {
		// Starting a shell costs more than many programs do. If this fails, the shell says why.
		if plain := plainWords(c.Script); plain != nil {
			if s, err := c.startWords(p, plain); err == nil {
				return s, nil
			}
		}
		// Without the trap, bash would go on to the next command when one handles a cancel.
		words = c.shellWords("trap 'exit 130' INT; " + c.Script)
	}
	s, err := c.startWords(p, words)
	if err != nil {
		return nil, c.explainStart(words[0], err)
	}
	return s, nil
}

func (c Command) startWords(p session.Program, words []string) (s *session.Session, err error) {
	p.Args, p.Dir = words, c.Origin.Dir
	if p.Path, err = LookPath(c.Origin, words[0]); err != nil {
		return nil, err
	}
	// A new process gets the umask of this one, which other jobs share, so a shell must change it.
	var setUmask string
	if mask := c.Origin.Umask; mask != nil && *mask != ownUmask() {
		setUmask = fmt.Sprintf("umask %03o; ", uint32(*mask))
	}
	script := `exec "$0" "$@"`
	switch {
	case p.Held:
		script = session.HolderScript
	case setUmask == "":
		s, err = session.Start(p)
		if !errors.Is(err, syscall.ENOEXEC) || !isText(c.Origin.Path(p.Path)) { // a shell runs a script that has no #! line
			return s, err
		}
	}
	if err := unix.Access(c.Origin.Path(p.Path), unix.X_OK); err != nil {
		return nil, err
	}
	return c.startShell(p, setUmask+script, words)
}

// startShell runs a script of quern's own, with words as its $0 and arguments.
func (c Command) startShell(p session.Program, script string, words []string) (*session.Session, error) {
	p.Path = c.shell()
	p.Args = slices.Concat([]string{filepath.Base(p.Path), "-c", script}, words)
	return session.Start(p)
}

// shell prefers bash, since many a /bin/sh lacks pipefail and drops variables with odd names.
func (c Command) shell() string {
	if path, err := LookPath(c.Origin, "bash"); err == nil {
		return path
	}
	return "/bin/sh"
}

func (c Command) shellWords(script string) []string {
	if c.shell() == "/bin/sh" {
		return []string{"/bin/sh", "-c", "(set -o pipefail) 2>/dev/null && set -o pipefail; " + script}
	}
	return []string{"bash", "-o", "pipefail", "-c", script}
}

// LookPath is [exec.LookPath] on the origin's PATH. The result may be relative to its directory.
func LookPath(origin jobline.Origin, name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for dir := range strings.SplitSeq(cmp.Or(origin.Getenv("PATH"), defaultPath), ":") {
		path := cmp.Or(dir, ".") + "/" + name
		var info unix.Stat_t
		if unix.Stat(origin.Path(path), &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFREG && unix.Access(origin.Path(path), unix.X_OK) == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

// isText tells a script from a binary for another machine, as shells do.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [128]byte
	n, _ := file.Read(start[:])
	line, _, _ := bytes.Cut(start[:n], []byte("\n"))
	return bytes.IndexByte(line, 0) < 0
}

// plainWords splits a script that a shell would only split and run, and returns nil for any other.
func plainWords(script string) []string {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(" _-+./,:=@", r)
	}
	words := strings.Fields(script)
	if len(words) == 0 || strings.ContainsFunc(script, special) || strings.Contains(words[0], "=") || words[0] == "time" {
		return nil
	}
	return words
}

// explainStart gives a failure to start the status that a shell would.
func (c Command) explainStart(name string, err error) error {
	if _, missing := os.Stat(c.Origin.Dir); c.Origin.Dir != "" && missing != nil {
		return fmt.Errorf("entering its directory: %w", missing)
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return &exitError{statusNotFound, name + ": command not found"}
	case errors.Is(err, fs.ErrNotExist):
		return &exitError{statusNotFound, name + ": no such file, or no such interpreter in its #! line"}
	case errors.Is(err, syscall.EINVAL):
		return &exitError{statusCannotRun, name + ": an argument or a variable has a zero byte in it"}
	}
	return &exitError{statusCannotRun, fmt.Sprintf("%s: %v", name, err)}
}
