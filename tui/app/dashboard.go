package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui"
	"github.com/quern-tui/quern/tui/app/internal/printer"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

// framesPerSecond is Bubble Tea's highest rate. It draws a key's effect at once only if its last frame
// is a period old.
const framesPerSecond = 120

func (p *program) wantsDashboard() bool {
	if p.plain || p.json || p.detach || !terminal.CanDraw(os.Stdout) || terminal.InBackground(os.Stdout) {
		return false
	}
	_, err := keyboardFile()
	return err == nil
}

// keyboardFile is where keys come from, also when standard input holds a job file.
var keyboardFile = sync.OnceValues(func() (*os.File, error) {
	if terminal.CanDraw(os.Stdin) {
		return os.Stdin, nil
	}
	return os.Open("/dev/tty")
})

// A keyboard calls gone when its terminal is closed, which Bubble Tea would ignore.
type keyboard struct {
	*os.File
	gone func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.EIO) {
		k.gone()
		err = io.EOF
	}
	return n, err
}

// openDashboard shows the opening jobs, ready, and every unfinished one.
func (p *program) openDashboard() error {
	if p.detach {
		return fmt.Errorf("--detach needs jobs to run, as in '%s resume --detach'", p.Name)
	}
	if !p.wantsDashboard() {
		return fmt.Errorf("the dashboard needs a terminal to itself; name a job to run, or list them with '%s jobs'", p.Name)
	}
	s := p.open()
	defer s.close()
	return s.showDashboard(nil)
}

// A watchedManager gives the dashboard a Watch that began before its jobs did, so that it misses no milestone.
type watchedManager struct {
	manager.Manager
	watch recordedWatch
}

func (m watchedManager) Watch(manager.Scope) manager.Watch { return m.watch }

// A recordedWatch tells its session of deleted jobs, which a list at the end would miss.
type recordedWatch struct {
	manager.Watch
	session *session
}

func (w recordedWatch) Next(ctx context.Context) (manager.Update, error) {
	update, err := w.Watch.Next(ctx)
	for _, event := range update.Events {
		if event.Type == engine.Removed {
			w.session.record(event)
		}
	}
	return update, err
}

// showDashboard runs the dashboard until the user leaves. It shows the jobs that start launches, or
// every unfinished job if start is nil.
func (s *session) showDashboard(start launch) error {
	keys, err := keyboardFile()
	if err != nil {
		return failed(err)
	}
	if err := s.runInQueueOrHere(); err != nil {
		return err
	}
	options := tui.Options{
		Name: s.Name, Catalogue: s.Catalogue, Origin: s.command.Origin(), CanDetach: s.local == nil,
		Keys: &s.settings.Keys, Theme: s.settings.Theme, ASCII: s.settings.ASCII, Attach: s.attachTo,
	}
	if start == nil {
		options.Scope, options.Ready = manager.Unfinished, s.Opening
		start = func() ([]engine.ID, error) { return nil, nil }
	}
	watch := s.jobs.Watch(options.Scope)
	defer watch.Close()
	ids, err := s.launch(start)
	if err != nil {
		return err
	}

	model := tui.NewScreen(watchedManager{s.jobs, recordedWatch{watch, s}}, options)
	defer model.Close()
	model.Mouse = s.settings.Mouse
	var released atomic.Bool // Bubble Tea has let go of the terminal, and sends SIGTSTP
	screen := tea.NewProgram(model, tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler(),
		tea.WithEnvironment(terminal.Environ(os.Environ()).ForColours()),
		tea.WithInput(keyboard{keys, s.loseTerminal}),
		tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
			switch msg.(type) {
			case tea.QuitMsg: // before Bubble Tea restores the terminal, which may block
				if model.KeepRunning() {
					s.leave()
				}
				s.quit()
			case tea.SuspendMsg:
				if !terminal.HasJobControl() {
					return tea.ResumeMsg{}
				}
				released.Store(true)
			}
			return msg
		}))
	context.AfterFunc(s.quitting, func() { screen.Send(tea.QuitMsg{}) })
	show := func(text string) { go screen.Send(tui.NoticeMsg(text)) } // ends with the program
	printed := s.divertNotices(show)
	for _, text := range printed { // the dashboard is about to cover them
		show(text)
	}

	modes, modesErr := term.GetState(int(os.Stdout.Fd()))
	return s.run(view{
		staysOpen: true,
		show: func() error {
			_, err := screen.Run()
			if err != nil && s.isTerminalLoss(syscall.EIO) {
				err = nil
			} else {
				s.quit()
			}
			for _, text := range s.divertNotices(s.noticesTo(os.Stderr))[len(printed):] {
				s.printNotice(text)
			}
			return errors.Join(err, s.printFinalResults())
		},
		suspend: func() {
			if released.Swap(false) {
				s.suspend(nil)
			} else {
				go screen.Send(tea.Suspend()) // ends with the program
			}
		},
		abandon: func() {
			if modesErr == nil {
				_ = term.Restore(int(os.Stdout.Fd()), modes)
			}
		},
	}, ids)
}

// printFinalResults waits for the command's jobs to stop, and prints how each ended.
func (s *session) printFinalResults() error {
	select {
	case <-s.stopped:
	case <-time.After(viewTimeout):
		s.notice("waiting for the jobs to stop and be saved; Ctrl-C kills programs")
		<-s.stopped
	}

	jobs, _ := s.jobs.List(manager.Own) // the dashboard has told of a store that fails
	var results strings.Builder
	var alive int
	for i := range jobs {
		job := &jobs[i]
		s.record(engine.Event{Job: job})
		s.warnIfUnsaved(job)
		if job.State.Alive() {
			alive++
		} else {
			results.WriteString(printer.Results(s.labelled(job)))
		}
	}
	results.WriteString(s.resumeHint())
	if s.local == nil { // other commands' jobs go on too
		queue := s.jobs.Inspect()
		alive = max(alive, queue.Running+queue.Paused+queue.Waiting)
	}
	if alive > 0 {
		fmt.Fprintf(&results, "%s in the queue. To watch: %s\n", english.Plural(alive, "job goes on", "jobs go on"), s.Name)
	}
	if _, err := os.Stdout.WriteString(results.String()); err != nil && !s.isTerminalLoss(err) {
		return err
	}
	return nil
}
