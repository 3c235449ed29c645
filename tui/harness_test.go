package tui

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/inspect"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/statusbar"
	"github.com/quern-tui/quern/tui/internal/tuitest"
)

var update = flag.Bool("update", false, "rewrite the golden views")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

// A fakeManager records what it is told, and gives the updates that the test sends.
type fakeManager struct {
	updates chan updateMsg
	logs    string // the folder of the stored logs, or "" for no store

	mu         sync.Mutex
	calls      []string
	inspection inspect.Snapshot
	history    []engine.Status
	changed    map[engine.ID]bool // their environment has
	notOwned   engine.ID
	receipt    manager.Receipt
}

// newID is the ID of any job that a fakeManager makes.
const newID = 99

func newFakeManager() *fakeManager {
	return &fakeManager{
		updates: make(chan updateMsg), receipt: manager.Receipt{IDs: []engine.ID{newID}},
		inspection: inspect.Snapshot{Limits: inspect.Limits{Cores: 2, Memory: 8e9}, Slots: []int{1, 2}},
	}
}

func (m *fakeManager) record(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, fmt.Sprintf(format, args...))
}

func (m *fakeManager) Watch(manager.Scope) manager.Watch { return m }
func (m *fakeManager) Close()                            {}
func (m *fakeManager) Owns(id engine.ID) bool            { return id != m.notOwned }
func (m *fakeManager) Dir(engine.ID) string              { return m.logs }
func (m *fakeManager) List(manager.Scope) ([]engine.Status, error) {
	return slices.Clone(m.history), nil
}

func (m *fakeManager) OpenLog(id engine.ID) (*os.File, error) {
	return os.Open(filepath.Join(m.logs, fmt.Sprint(id)))
}

func (m *fakeManager) Next(ctx context.Context) (manager.Update, error) {
	select {
	case msg := <-m.updates:
		return msg.Update, msg.err
	case <-ctx.Done():
		return manager.Update{}, ctx.Err()
	}
}

func (m *fakeManager) Do(request manager.Request) <-chan error {
	answer := make(chan error, 1)
	defer close(answer)
	if i := slices.IndexFunc(request.IDs, func(id engine.ID) bool { return m.changed[id] }); i >= 0 && !request.AcceptEnv {
		answer <- &manager.EnvError{ID: request.IDs[i], Missing: []string{"API_TOKEN"}}
	} else {
		m.record("%s %v", request.Action, request.IDs)
	}
	return answer
}

func (m *fakeManager) Submit(submission manager.Submission) (manager.Receipt, error) {
	for _, spec := range submission.Specs {
		verb := "submit"
		if submission.Again {
			verb = "again"
		}
		m.record("%s %s", verb, strings.TrimSpace(spec.Line+" "+spec.Dir))
	}
	return m.receipt, nil
}

func (m *fakeManager) Inspect() inspect.Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.inspection
}

func (m *fakeManager) setInspection(inspection inspect.Snapshot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inspection = inspection
}

func testOptions() Options {
	define := func(flags *pflag.FlagSet) jobline.Builder {
		flags.String("every", "", "")
		return func(input jobline.Input) (engine.Task, error) {
			if slices.Contains(input.Args, "1.5") {
				return nil, errors.New("primes: 1.5 is not a whole number")
			}
			return engine.TaskFunc(func(*engine.Worker) error { return nil }), nil
		}
	}
	return Options{Name: "quern", Environ: []string{"TERM=xterm", "WT_SESSION=1"}, CanDetach: true, Catalogue: jobline.Catalogue{
		{Name: "primes", Define: define, Examples: []string{"primes 1e12", "primes 15M --every 5M"}},
		{Name: "polyominoes", Define: define, Examples: []string{"polyominoes 30", "polyominoes 1.5"}},
		{Name: "exec", Define: define, Verbatim: true},
	}}
}

// A session runs a Screen as Bubble Tea would, in a bubble of fake time.
type session struct {
	*fakeManager
	t       *testing.T
	model   *Screen
	inbox   chan tea.Msg
	handled []tea.Msg // what commands have returned
}

// dashboard runs test on an 80x24 screen that lists jobs.
func dashboard(t *testing.T, jobs []engine.Status, test func(*session)) {
	t.Helper()
	dashboardWith(t, testOptions(), jobs, test)
}

func dashboardWith(t *testing.T, options Options, jobs []engine.Status, test func(*session)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		fake := newFakeManager()
		s := &session{fakeManager: fake, t: t, model: NewScreen(fake, options), inbox: make(chan tea.Msg, 1024)}
		defer time.Sleep(statusbar.NoticeTime) // until the last timer has fired
		defer s.model.Close()
		s.run(s.model.Init())
		s.resize(80, 24)
		if jobs != nil {
			s.report(jobs...)
		}
		test(s)
	})
}

func (s *session) run(cmd tea.Cmd) {
	if cmd != nil {
		go func() { s.inbox <- cmd() }()
	}
}

// send gives the model messages, all before any command has answered, and
// returns when nothing more can happen without time passing.
func (s *session) send(msgs ...tea.Msg) {
	var cmds []tea.Cmd
	for _, msg := range msgs {
		_, cmd := s.model.Update(msg)
		s.model.View()
		cmds = append(cmds, cmd)
	}
	for _, cmd := range cmds {
		s.run(cmd)
	}
	for synctest.Wait(); len(s.inbox) > 0; synctest.Wait() {
		msg := <-s.inbox
		if batch, isBatch := msg.(tea.BatchMsg); isBatch {
			for _, cmd := range batch {
				s.run(cmd)
			}
			continue
		}
		if msg == nil {
			continue
		}
		s.handled = append(s.handled, msg)
		_, cmd := s.model.Update(msg)
		s.run(cmd)
	}
}

func (s *session) pass(d time.Duration) {
	time.Sleep(d)
	s.send()
}

func (s *session) resize(width, height int) { s.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// The bytes of some keys.
const (
	esc   = "\x1b[27u"
	up    = "\x1b[A"
	down  = "\x1b[B"
	right = "\x1b[C"
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

// press types keys as one read from the terminal.
func (s *session) press(keys string) { s.send(tuitest.Keys(keys)...) }

func (s *session) publish(events ...engine.Event) {
	s.updates <- updateMsg{Update: manager.Update{Events: events}}
	s.send()
}

func (s *session) report(jobs ...engine.Status) { s.publish(stateEvents(jobs)...) }

func (s *session) log(job engine.Status, lines ...string) {
	if s.logs != "" {
		s.store(job.ID, lines...)
	}
	s.publish(engine.Event{Type: engine.Logged, Job: &job, Lines: lines}, engine.Event{Type: engine.Progressed, Job: &job})
}

// store appends to a job's log on disk, and gives the manager a store if it has none.
func (s *session) store(id engine.ID, lines ...string) {
	if s.logs == "" {
		s.logs = s.t.TempDir()
	}
	path := filepath.Join(s.logs, fmt.Sprint(id))
	earlier, _ := os.ReadFile(path)
	if err := os.WriteFile(path, append(earlier, strings.Join(lines, "\n")+"\n"...), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func stateEvents(jobs []engine.Status) (events []engine.Event) {
	for _, job := range jobs {
		events = append(events, engine.Event{Type: engine.StateChanged, Job: &job})
	}
	return events
}

// screen is the view without its colours.
func (s *session) screen() string {
	lines := strings.Split(ansi.Strip(s.model.View().Content), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s *session) shows(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(s.screen(), text) {
			s.t.Errorf("the screen lacks %q:\n%s", text, s.screen())
		}
	}
}

func (s *session) hides(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if strings.Contains(s.screen(), text) {
			s.t.Errorf("the screen has %q:\n%s", text, s.screen())
		}
	}
}

// did checks what the manager has been told since the last check.
func (s *session) did(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.calls, want) {
		s.t.Errorf("the manager was told %q, want %q", s.calls, want)
	}
	s.calls = nil
}

// count is how often a command has returned what cmd does.
func (s *session) count(cmd tea.Cmd) (n int) {
	want := fmt.Sprintf("%#v", cmd())
	for _, msg := range s.handled {
		if fmt.Sprintf("%#v", msg) == want {
			n++
		}
	}
	return n
}

func (s *session) matchesGolden(name string) {
	s.t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(s.screen()), 0o644); err != nil {
			s.t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		s.t.Fatal(err)
	}
	if s.screen() != string(want) {
		s.t.Errorf("the screen differs from %s (go test -update rewrites it):\n%s\nwant:\n%s", path, s.screen(), want)
	}
}
