package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/quern-tui/quern/cmd/internal/ptytest"
	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

// The tests drive two programs: quern as it is built, and the rig of rig_test.go.
var quernPath, rigPath string

const builtAs = "v0.0.0-test"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "rig" {
		os.Exit(runRig())
	}
	_ = flag.Set("test.parallel", "8") // they mostly wait; the command line overrides it
	dir, err := os.MkdirTemp("", "quern-test")
	if err == nil {
		err = build(dir)
	}
	status := 1
	if err == nil {
		status = max(m.Run(), reportRaces())
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

func build(dir string) error {
	quernPath, rigPath = filepath.Join(dir, "quern"), filepath.Join(dir, "rig")
	if out, err := exec.Command("go", "build", raceFlag(), "-ldflags", "-s -X main.version="+builtAs, "-o", quernPath, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("building quern: %w\n%s", err, out)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return os.Symlink(self, rigPath)
}

// A user has a working directory and a store of their own, and runs one of the programs.
type user struct {
	*testing.T
	program   string
	dir, home string
	runtime   string // for sockets, whose paths must be short
	env       []string
}

// newUser also makes the test parallel.
func newUser(t *testing.T, program string) *user {
	t.Parallel()
	u := &user{T: t, program: program, dir: t.TempDir(), home: filepath.Join(t.TempDir(), "home")}
	var err error
	u.runtime, err = os.MkdirTemp("/tmp", "quern-test-") //nolint:usetesting // t.TempDir is too long
	u.check(err)
	t.Cleanup(func() { u.check(errors.Join(queuetest.Stop(u.runtime), os.RemoveAll(u.runtime))) })
	return u
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) write(name, text string) {
	u.Helper()
	u.check(os.WriteFile(u.path(name)+".new", []byte(text), 0o600))
	u.check(os.Rename(u.path(name)+".new", u.path(name)))
}

// read returns nothing for a file that is not there.
func (u *user) read(name string) string {
	text, _ := os.ReadFile(u.path(name))
	return string(text)
}

func (u *user) prepare(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = u.dir
	cmd.Env = append([]string{
		"PATH=" + filepath.Dir(u.program) + ":" + os.Getenv("PATH"), "HOME=" + u.dir, "QUERN_HOME=" + u.home,
		"QUERN_RUNTIME_DIR=" + u.runtime, "TERM=xterm-256color", "LANG=C.UTF-8", raceOptions(),
	}, u.env...)
	return cmd
}

func (u *user) command(args ...string) *exec.Cmd { return u.prepare(exec.Command(u.program, args...)) }

// shell is a script, in which the program is on the PATH.
func (u *user) shell(script string) *exec.Cmd { return u.prepare(exec.Command("sh", "-c", script)) }

// until polls for a condition.
func (u *user) until(what string, holds func() bool) {
	u.Helper()
	ctx, cancel := context.WithTimeout(u.Context(), ptytest.Patience)
	defer cancel()
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		select {
		case <-ctx.Done():
			u.Fatalf("gave up waiting for %s", what)
		case <-time.After(pause):
		}
	}
}

// A transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// A process runs with no terminal.
type process struct {
	user           *user
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

func (u *user) launch(cmd *exec.Cmd) *process {
	u.Helper()
	p := &process{user: u, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &p.stdout, &p.stderr, &syscall.SysProcAttr{Setsid: true}, ptytest.Patience
	u.check(cmd.Start())
	go func() { _ = cmd.Wait(); close(p.exited) }()
	u.Cleanup(func() { p.signal(syscall.SIGKILL); <-p.exited })
	return p
}

func (u *user) start(args ...string) *process {
	u.Helper()
	return u.launch(u.command(args...))
}

// run runs a command to its end, which must have a certain status.
func (u *user) run(status int, args ...string) *process {
	u.Helper()
	return u.start(args...).exits(status)
}

func (p *process) signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) wait() int {
	p.user.Helper()
	select {
	case <-p.exited:
	case <-time.After(ptytest.Patience):
		p.user.Fatalf("it is still running: %v", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) exits(status int) *process {
	p.user.Helper()
	if got := p.wait(); got != status {
		p.user.Fatalf("status %d, want %d: %v", got, status, p)
	}
	return p
}

func (p *process) String() string {
	return fmt.Sprintf("%q\nstdout:\n%.3000s\nstderr:\n%.3000s", p.cmd.Args[1:], &p.stdout, &p.stderr)
}

// prints waits for texts on standard output, and says on standard error.
func (p *process) prints(texts ...string) *process { p.user.Helper(); return p.await(&p.stdout, texts) }
func (p *process) says(texts ...string) *process   { p.user.Helper(); return p.await(&p.stderr, texts) }

func (p *process) await(stream *transcript, texts []string) *process {
	p.user.Helper()
	p.user.until(fmt.Sprintf("%q from %q", texts, p.cmd.Args[1:]), func() bool { return p.hasExited() || hasAll(stream.String(), texts) })
	if !hasAll(stream.String(), texts) {
		p.user.Fatalf("want %q from %v", texts, p)
	}
	return p
}

func hasAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// An object is a line of JSON output.
type object struct {
	Type, Name, State, Reason, Line string
	Host                            string
	Batch                           int
	EstimatedETA                    float64 `json:"estimated_eta"`
	ID, PID                         int
	Progress, Elapsed, ETA          float64
	Values                          map[string]json.RawMessage
	Saved                           time.Time
}

// value returns one that must be a string.
func (o object) value(name string) (text string) {
	_ = json.Unmarshal(o.Values[name], &text)
	return text
}

// objects parses the whole lines of standard output so far.
func (p *process) objects() (objects []object) {
	p.user.Helper()
	for line := range strings.Lines(p.stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			var o object
			p.user.check(json.Unmarshal([]byte(line), &o))
			objects = append(objects, o)
		}
	}
	return objects
}

func (u *user) jobs() []object {
	u.Helper()
	return u.run(0, "jobs", "--json").objects()
}

// awaitJob waits until the store has a job of that name in that state.
func (u *user) awaitJob(name, state string) (job object) {
	u.Helper()
	u.until(name+" to be stored as "+state, func() bool {
		return slices.ContainsFunc(u.jobs(), func(o object) bool { job = o; return o.Name == name && o.State == state })
	})
	return job
}

// interrupt leaves a run's jobs unfinished, once its output has shown some text.
func (u *user) interrupt(text string, lines ...string) {
	u.Helper()
	p := u.start(append([]string{"run"}, lines...)...).prints(text)
	p.signal(syscall.SIGTERM)
	p.exits(128 + int(syscall.SIGTERM))
}

// A window is a process on a terminal.
type window struct {
	*ptytest.Terminal
	user *user
}

func (u *user) openWith(cmd *exec.Cmd) window {
	u.Helper()
	terminal, err := ptytest.Start(cmd, 100, 30)
	u.check(err)
	u.Cleanup(terminal.Close)
	return window{terminal, u}
}

func (u *user) open(args ...string) window {
	u.Helper()
	return u.openWith(u.command(args...))
}

func (w window) press(keys string) window {
	w.user.Helper()
	w.user.check(w.Type(keys))
	return w
}

func (w window) satisfies(what string, holds func(screen string) bool) window {
	w.user.Helper()
	if _, err := w.Await(holds); err != nil {
		w.user.Fatalf("waiting for %s: %v", what, err)
	}
	return w
}

func (w window) shows(texts ...string) window {
	w.user.Helper()
	return w.satisfies(fmt.Sprintf("%q", texts), func(screen string) bool { return hasAll(screen, texts) })
}

// showsRow waits for one line that holds all the texts.
func (w window) showsRow(texts ...string) window {
	w.user.Helper()
	return w.satisfies(fmt.Sprintf("a row with %q", texts), func(screen string) bool { return findRow(screen, texts...) != "" })
}

func findRow(screen string, texts ...string) string {
	for line := range strings.Lines(screen) {
		if hasAll(line, texts) {
			return line
		}
	}
	return ""
}

// ends waits for a status, whatever has become of the terminal.
func (w window) ends(status int) {
	w.user.Helper()
	state, err := w.Wait()
	w.user.check(err)
	if state.ExitCode() != status {
		w.user.Fatalf("%v, want status %d; the screen:\n%s", state, status, w.Screen())
	}
}

// exits is ends, with the terminal left as it was found.
func (w window) exits(status int) window {
	w.user.Helper()
	w.ends(status)
	w.user.check(w.Drain())
	w.user.check(w.Untidiness())
	return w
}
