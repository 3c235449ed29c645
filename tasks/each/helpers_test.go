package each

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/store"
	"github.com/quern-tui/quern/tasks/extract"
	"github.com/quern-tui/quern/tasks/primes"
	"github.com/quern-tui/quern/tasks/program"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func catalogue() jobline.Catalogue {
	return jobline.Catalogue{Kind(), primes.Kind(), extract.Kind(), program.Kind()}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A folder is the directory that lines are typed in.
type folder struct {
	t *testing.T
	jobline.Origin
}

// newFolder takes the names and contents of files, in turn.
func newFolder(t *testing.T, files ...string) folder {
	f := folder{t, jobline.Origin{Dir: t.TempDir()}}
	for i := 0; i < len(files); i += 2 {
		f.write(files[i], files[i+1])
	}
	return f
}

func (f folder) write(name, content string) {
	check(f.t, os.MkdirAll(filepath.Dir(f.Path(name)), 0o700))
	check(f.t, os.WriteFile(f.Path(name), []byte(content), 0o700))
}

func (f folder) read(name string) string {
	content, _ := os.ReadFile(f.Path(name))
	return string(content)
}

// piping returns the folder with a standard input.
func (f folder) piping(text string) folder {
	r, w, err := os.Pipe()
	check(f.t, err)
	f.t.Cleanup(func() { r.Close() })
	go func() {
		defer w.Close()
		_, _ = io.WriteString(w, text) // a reader that refuses it need not read it all
	}()
	f.Stdin = r
	return f
}

// commands are what a line would run, joined by " / ", or else why it is refused.
func (f folder) commands(line string) string {
	spec, err := catalogue().Parse(line, f.Origin)
	if err != nil {
		return "refused: " + err.Error()
	}
	j, dir := spec.Task.(*job), f.t.TempDir()
	if err := j.Prepare(dir); err != nil {
		return "refused: " + err.Error()
	}
	inputs, c, err := j.open(dir)
	check(f.t, err)
	defer inputs.Close()
	texts := make([]string, inputs.Len())
	for i := range texts {
		item, err := itemAt(inputs, i)
		check(f.t, err)
		texts[i] = c.text(item)
	}
	return strings.Join(texts, " / ")
}

// expect takes "refused: WORDS" for an error that holds those words.
func (f folder) expect(line, want string) {
	f.t.Helper()
	got := f.commands(line)
	if words, refused := strings.CutPrefix(want, "refused: "); got != want && (!refused || !strings.HasPrefix(got, "refused: ") || !strings.Contains(got, words)) {
		f.t.Errorf("%s\n got %s\nwant %s", line, got, want)
	}
}

// A sweep is a job in an engine of its own.
type sweep struct {
	*job
	t      *testing.T
	engine *engine.Engine
	id     engine.ID
	dir    string

	mu     sync.Mutex
	stdout bytes.Buffer
}

func (s *sweep) Prepare(dir string) error {
	s.dir = dir
	return s.job.Prepare(dir)
}

func (s *sweep) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stdout.Write(p)
}

func (s *sweep) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stdout.String()
}

// Whether a job has a standard output.
const (
	redirected = true
	logged     = false
)

func (f folder) start(line string, hasStdout bool) *sweep {
	return f.startIn(engine.Options{Cores: 2}, line, hasStdout)
}

func (f folder) startIn(options engine.Options, line string, hasStdout bool) *sweep {
	f.t.Helper()
	spec, err := catalogue().Parse(line, f.Origin)
	check(f.t, err)
	stored := store.Open(f.t.TempDir(), func(string) {})
	f.t.Cleanup(stored.Close)
	options.Store = stored
	s := &sweep{job: spec.Task.(*job), t: f.t, engine: engine.New(options)}
	f.t.Cleanup(s.engine.Close)
	if spec.Task = s; hasStdout {
		spec.Stdout = s
	}
	ids, err := s.engine.Add(spec)
	check(f.t, err)
	s.id = ids[0]
	s.do(engine.Start)
	return s
}

func (s *sweep) do(action engine.Action) { s.engine.Do(action, s.id) }

func (s *sweep) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never saw %s; the items are %s: %+v", what, s.states(), s.engine.Jobs()[0])
		}
	}
}

func (s *sweep) awaitStates(want string) {
	s.t.Helper()
	s.await(want, func() bool { return s.states() == want })
}

func (s *sweep) awaitEnd(want engine.State) engine.Status {
	s.t.Helper()
	s.await("its end", func() bool { return !s.engine.Jobs()[0].State.Alive() })
	status := s.engine.Jobs()[0]
	if status.State != want {
		s.t.Fatalf("it is %s: %s", status.State, status.Reason)
	}
	return status
}

func (s *sweep) outcomes() []items.Outcome {
	results, err := items.OpenResults(s.dir)
	check(s.t, err)
	defer results.Close()
	_, err = results.Refresh(true)
	check(s.t, err)
	outcomes := make([]items.Outcome, results.Len())
	for i := range outcomes {
		outcomes[i], err = results.Outcome(i)
		check(s.t, err)
	}
	return outcomes
}

func (s *sweep) states() string {
	var words []string
	for _, outcome := range s.outcomes() {
		words = append(words, outcome.State.String())
	}
	return strings.Join(words, " ")
}

func (s *sweep) log(number int) string {
	file, err := items.NewLog(s.dir, number-1).Open()
	check(s.t, err)
	defer file.Close()
	text, err := io.ReadAll(file)
	check(s.t, err)
	return string(text)
}

func (s *sweep) send(message string) {
	s.engine.Apply(engine.Command{Action: engine.Send, IDs: []engine.ID{s.id}, Message: message})
}
