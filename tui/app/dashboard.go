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
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui"
	"github.com/quern-tui/quern/tui/app/internal/board"
	"github.com/quern-tui/quern/tui/app/internal/console"
	"github.com/quern-tui/quern/tui/app/internal/printer"
	"github.com/quern-tui/quern/tui/internal/settings"
	"github.com/quern-tui/quern/tui/internal/terminal"
)

// framesPerSecond is Bubble Tea's most. It paints a key at once only if its last frame is a period old.
const framesPerSecond = 120

func (p *program) wantsDashboard() bool {
	if p.plain || p.json || p.detach || !console.IsTerminal(os.Stdout) || console.InBackground(os.Stdout) {
		return false
	}
	_, err := keyboardFile()
	return err == nil
}

// keyboardFile is where keys come from, also when standard input holds a job file.
var keyboardFile = sync.OnceValues(func() (*os.File, error) {
	if console.IsTerminal(os.Stdin) {
		return os.Stdin, nil
	}
	return os.Open("/dev/tty")
})

// A keyboard reports the end of its terminal, which Bubble Tea would pass over.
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
	s, err := p.open()
	if err != nil {
		return err
	}
	defer s.close()
	return s.showDashboard(nil, true)
}

// showDashboard starts jobs and runs the dashboard until the user quits.
func (s *session) showDashboard(ids []engine.ID, everything bool) error {
	keys, err := keyboardFile()
	if err != nil {
		return failed(err)
	}
	chosen, err := settings.Load(s.Name)
	if err != nil {
		return refused(err)
	}
	source := board.New(board.Options{Engine: s.engine, Shelf: s.shelf, Dir: s.dir, Everything: everything})
	defer source.Close()
	printed := s.divertNotices(source.Notice)
	for _, text := range printed { // the dashboard is about to cover them
		source.Notice(text)
	}

	options := tui.Options{
		Name: s.Name, Catalogue: s.Catalogue, Origin: jobline.Origin{Dir: s.dir}, OnEnd: chosen.OnEnd,
		Keys: &chosen.Keys, Theme: chosen.Theme, ASCII: chosen.ASCII, Attach: attachTo,
	}
	if everything {
		options.Scope, options.Ready = manager.Unfinished, s.Opening
	}
	model := tui.NewScreen(source.Manager(), options)
	defer model.Close()
	model.Mouse = chosen.Mouse
	var released atomic.Bool // Bubble Tea has let go of the terminal, and sends SIGTSTP
	screen := tea.NewProgram(model, tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler(),
		tea.WithEnvironment(terminal.Environ(os.Environ()).ForColours()),
		tea.WithInput(keyboard{keys, s.hangUp}),
		tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
			switch msg.(type) {
			case tea.QuitMsg:
				s.quit() // before the terminal has its say
			case tea.SuspendMsg:
				if !hasJobControl() {
					return tea.ResumeMsg{}
				}
				released.Store(true)
			}
			return msg
		}))
	context.AfterFunc(s.quitting, func() { screen.Send(tea.QuitMsg{}) })

	modes, modesErr := term.GetState(int(os.Stdout.Fd()))
	return s.run(view{
		lingers: true,
		show: func() error {
			_, err := screen.Run()
			s.quit()
			for _, text := range s.divertNotices(s.tellTo(os.Stderr))[len(printed):] {
				fmt.Fprint(os.Stderr, s.remark(text))
			}
			return errors.Join(err, s.leaveResults())
		},
		suspend: func() {
			if released.Swap(false) {
				resume := s.engine.Suspend()
				stopProcess()
				resume()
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

// leaveResults waits for the engine to close, and prints what its jobs came to.
func (s *session) leaveResults() error {
	select {
	case <-s.closed:
	case <-time.After(terminalPatience):
		s.notice("waiting for the jobs to stop and be saved; Ctrl-C kills programs")
		<-s.closed
	}

	var results strings.Builder
	for _, job := range s.engine.Jobs() {
		if job.State != engine.Ready {
			results.WriteString(printer.Results(&job))
			s.warnIfUnsaved(&job)
		}
	}
	_, err := os.Stdout.WriteString(results.String() + s.farewell())
	return err
}
