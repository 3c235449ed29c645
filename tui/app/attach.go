package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/attach"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/app/internal/printer"
)

const (
	// detachKey is Ctrl-]. A program may have asked the terminal to send it in a longer form.
	detachKey, detachKitty, detachXterm = "\x1d", "\x1b[93;5u", "\x1b[27;5;93~"
	// keyPollMillis bounds one wait for keys. A blocking read would outlast the attachment, and take the
	// dashboard's next key.
	keyPollMillis = 50
	// startTimeout is how long a job is given to start.
	startTimeout = 2 * time.Second
	// resetModes undoes what a program may have asked for: colours, a hidden cursor,
	// the mouse, focus reports, bracketed paste and other encodings of keys.
	resetModes = "\x1b[m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[?1l\x1b>\x1b[>4m"
)

func (p *program) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use: "attach ID", Short: "Type into a running program; Ctrl-] comes back", Example: p.examples("attach 7"), GroupID: groupControl,
		Args: oneJobArg, ValidArgsFunction: p.completeJobs(manager.Unfinished),
		RunE: p.withJobs(func(jobs *manager.Jobs, args []string) error {
			job, err := findOne(jobs, args[0])
			if err != nil {
				return err
			}
			// A job that was added a moment ago has yet to start, or to say where it listens.
			for err == nil && job.External && job.Report.Socket == "" && isStarting(job) {
				time.Sleep(pollPeriod)
				job, err = findOne(jobs, fmt.Sprint("#", job.ID)) // only its process knows that; the store does not
			}
			if err != nil {
				return err
			}
			attached, err := p.attachTo(job)
			if err != nil {
				return refused(err)
			}
			if err := attached.Run(); err != nil || !attached.(*attachment).hungUp {
				return failed(err)
			}
			return p.explainHangUp(jobs, job)
		}),
	}
}

// explainHangUp tells how a job stands whose program has stopped answering.
func (p *program) explainHangUp(jobs *manager.Jobs, attached engine.Status) (err error) {
	job := attached
	for deadline := time.Now().Add(startTimeout); job.State == attached.State && time.Now().Before(deadline); time.Sleep(pollPeriod) {
		if job, err = findOne(jobs, fmt.Sprint("#", job.ID)); err != nil {
			return err
		}
	}
	if job.State == engine.Done || job.State.Alive() {
		return nil
	}
	return failed(errors.New(printer.Label(p.labelled(&job)) + " " + printer.Outcome(&job)))
}

func isStarting(job engine.Status) bool {
	return job.State == engine.Running && job.Report.Usage.Memory == 0 && job.Elapsed < startTimeout && !job.Owner.Remote ||
		job.State == engine.Waiting && time.Since(job.Created) < startTimeout
}

// An attachment connects this process's terminal to a job's. It is a [tea.ExecCommand].
type attachment struct {
	job     engine.Status
	in, out *os.File
	hungUp  bool // the job's side ended it; read it after Run
}

// attachTo returns an error that says why, if the job cannot be typed into.
func (p *program) attachTo(job engine.Status) (tea.ExecCommand, error) {
	job = *p.labelled(&job)
	switch label := printer.Label(&job); {
	case job.State != engine.Running && job.State != engine.Paused:
		return nil, fmt.Errorf("%s is %s, and not running", label, job.State)
	case job.Owner.Remote:
		return nil, fmt.Errorf("%s is running on %s; attach to it there", label, printable.Text(job.Owner.Host))
	case job.Report.Socket == "":
		return nil, fmt.Errorf("%s does not read from a terminal; for that, start it with exec -i", label)
	}
	return &attachment{job: job, in: os.Stdin, out: os.Stdout}, nil
}

func (a *attachment) SetStdin(r io.Reader) {
	if file, ok := r.(*os.File); ok {
		a.in = file
	}
}

func (*attachment) SetStdout(io.Writer) {}
func (*attachment) SetStderr(io.Writer) {}

// Run returns at the detach key, at the end of the input, or when the program ends.
func (a *attachment) Run() error {
	label := printer.Label(&a.job)
	conn, err := attach.Dial(a.job.Report.Socket, a.size())
	if err != nil {
		return fmt.Errorf("attaching to %s: %w", label, err)
	}
	defer conn.Close()
	if saved, err := term.MakeRaw(int(a.in.Fd())); err == nil {
		defer func() { _ = term.Restore(int(a.in.Fd()), saved) }()
		fmt.Fprintf(os.Stderr, "Typing into %s. Ctrl-] comes back.\r\n", label)
	}

	ctx, leave := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	var routines sync.WaitGroup
	routines.Go(func() {
		defer leave()
		a.showOutput(conn)
	})
	routines.Go(func() { a.followSize(ctx, conn) })
	err = a.sendKeys(ctx, conn)
	a.hungUp = ctx.Err() != nil
	conn.Close()
	routines.Wait()
	return err
}

func (a *attachment) size() attach.Size {
	columns, rows, _ := term.GetSize(int(a.out.Fd())) // zero leaves the job's own
	return attach.Size{Rows: uint16(rows), Columns: uint16(columns)}
}

func (a *attachment) followSize(ctx context.Context, conn *attach.Conn) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		select {
		case <-resized:
			_ = conn.Resize(a.size()) // if the job has gone, showOutput finds out
		case <-ctx.Done():
			return
		}
	}
}

// showOutput leaves the terminal as it found it.
func (a *attachment) showOutput(conn *attach.Conn) {
	alternate := false // the program has switched screens
	for output := make([]byte, 32<<10); ; {
		n, err := conn.Read(output)
		on, off := bytes.LastIndex(output[:n], []byte(ansi.SetModeAltScreenSaveCursor)), bytes.LastIndex(output[:n], []byte(ansi.ResetModeAltScreenSaveCursor))
		alternate = on > off || alternate && off < 0
		if _, unwritten := a.out.Write(output[:n]); err != nil || unwritten != nil {
			break
		}
	}
	if alternate {
		fmt.Fprint(a.out, ansi.ResetModeAltScreenSaveCursor)
	}
	if term.IsTerminal(int(a.out.Fd())) {
		fmt.Fprint(a.out, resetModes, "\r\n")
	}
}

func (a *attachment) sendKeys(ctx context.Context, conn *attach.Conn) error {
	for keys := make([]byte, 4096); ctx.Err() == nil; {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(a.in.Fd()), Events: unix.POLLIN}}, keyPollMillis); ready <= 0 {
			continue
		}
		n, err := a.in.Read(keys)
		typed, detached := keys[:n], false
		for _, key := range []string{detachKey, detachKitty, detachXterm} {
			if before, _, found := bytes.Cut(typed, []byte(key)); found {
				typed, detached = before, true
			}
		}
		if _, gone := conn.Write(typed); gone != nil || detached || errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading keys: %w", err)
		}
	}
	return nil
}
