package program

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/store"
)

// patience is meant never to run out, on however busy a machine.
const patience = time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A bench is an engine with a store, and a directory to run programs in.
type bench struct {
	*testing.T
	engine *engine.Engine
	store  *store.Store
	origin jobline.Origin
}

// newBench also makes the test parallel.
func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{T: t, origin: jobline.Origin{Dir: t.TempDir()}}
	b.store = store.Open(t.TempDir(), func(damage string) { t.Error(damage) })
	b.engine = engine.New(engine.Options{Cores: 2, Store: b.store})
	t.Cleanup(func() { b.engine.Close(); b.store.Close() })
	return b
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) write(name, text string) {
	b.Helper()
	// A file that this process writes could be busy in another test's child when it is run.
	cmd := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, b.origin.Path(name))
	cmd.Stdin = strings.NewReader(text)
	b.check(cmd.Run())
}

// read returns nothing for a file that is not there.
func (b *bench) read(name string) string {
	text, _ := os.ReadFile(b.origin.Path(name))
	return string(text)
}

func (b *bench) until(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s: %+v", what, b.engine.Jobs())
		}
	}
}

// need skips the test unless a command succeeds.
func (b *bench) need(words ...string) {
	b.Helper()
	if err := exec.Command(words[0], words[1:]...).Run(); err != nil {
		b.Skipf("%q: %v", words, err)
	}
}

// A leash is the named pipe "leash". Processes hold it open for as long as they live.
type leash struct {
	*bench
	fd int
}

func (b *bench) leash() leash {
	b.Helper()
	b.check(syscall.Mkfifo(b.origin.Path("leash"), 0o600))
	fd, err := syscall.Open(b.origin.Path("leash"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	b.check(err)
	b.Cleanup(func() { syscall.Close(fd) })
	return leash{b, fd}
}

func (l leash) held() bool {
	n, _ := syscall.Read(l.fd, make([]byte, 1))
	return n != 0
}

// A job is one on the bench.
type job struct {
	*bench
	id engine.ID
}

// start runs what follows "exec" in a job line.
func (b *bench) start(line string) job {
	b.Helper()
	spec, err := jobline.Catalogue{Kind()}.Parse("exec "+line, b.origin)
	b.check(err)
	ids, err := b.engine.Add(spec)
	b.check(err)
	return job{b, ids[0]}.do(engine.Start)
}

func (j job) do(action engine.Action) job {
	j.engine.Do(action, j.id)
	return j
}

func (j job) status() engine.Status {
	jobs := j.engine.Jobs()
	return jobs[slices.IndexFunc(jobs, func(s engine.Status) bool { return s.ID == j.id })]
}

func (j job) satisfies(what string, holds func(engine.Status) bool) (status engine.Status) {
	j.Helper()
	j.until(what, func() bool { status = j.status(); return holds(status) || !status.State.Alive() })
	if !holds(status) {
		j.Fatalf("it is %s (%s), not %s; its log:\n%.2000s", status.State, status.Reason, what, j.log())
	}
	return status
}

func (j job) becomes(state engine.State) engine.Status {
	j.Helper()
	return j.satisfies(string(state), func(s engine.Status) bool { return s.State == state })
}

func (j job) reaches(progress float64) engine.Status {
	j.Helper()
	return j.satisfies("that far", func(s engine.Status) bool { return s.HasProgress && s.Progress == progress })
}

// log leaves the time out of the mark of an attempt.
func (j job) log() string {
	file, err := j.store.OpenLog(j.id)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	j.check(err)
	return regexp.MustCompile(`(?m)^(quern: attempt \d+), at .*$`).ReplaceAllString(string(text), "$1")
}

func (j job) logs(text string) job {
	j.Helper()
	j.satisfies("logging "+text, func(engine.Status) bool { return strings.Contains(j.log(), text) })
	return j
}

// gives waits for the job to be done, with exactly this log.
func (j job) gives(log string) {
	j.Helper()
	if j.becomes(engine.Done); j.log() != log {
		j.Errorf("the log is %.2000q, want %q", j.log(), log)
	}
}

func example(name string) string {
	path, _ := filepath.Abs(filepath.Join("..", "..", "docs", "examples", name))
	return jobline.Quote(path)
}
