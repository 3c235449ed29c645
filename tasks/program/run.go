package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stopwatch"
	"github.com/quern-tui/quern/tasks/program/internal/monitor"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
	"github.com/quern-tui/quern/tasks/program/internal/session"
)

const (
	// briefTime is how long a program may run before it is worth watching and recording.
	briefTime = 100 * time.Millisecond
	// What a program leaves in the background is waited for until, for idleLimit, it has written no data and used less than workingCPU.
	workingCPU, idleLimit = 0.1, 2 * time.Second
)

// A run is one execution of a command.
type run struct {
	command   Command
	w         *engine.Worker
	record    string                                  // see [session.Program.Record]
	openInput func(context.Context) (*os.File, error) // nil if the input is empty
	// interactive gives the program a terminal to read from. What is typed at
	// userTerminal, if there is one, goes there when the program asks.
	interactive  bool
	userTerminal *os.File

	clock     stopwatch.Stopwatch
	session   atomic.Pointer[session.Session] // nil until it has started
	keyboard  *keyboard                       // nil unless it is interactive; set before session
	killed    chan struct{}                   // closed at a second cancel
	killOnce  sync.Once
	abandoned bool // something that it left behind was hung up on
}

func (r *run) grace() time.Duration { return cmp.Or(r.command.Grace, defaultGrace) }

func (r *run) handle(signal engine.Signal) {
	switch s := r.session.Load(); {
	case signal == engine.SignalKill:
		r.killOnce.Do(func() { close(r.killed) })
	case s == nil:
	case signal == engine.SignalPause:
		s.Freeze()
		r.clock.Pause()
		r.keyboard.release()
	case signal == engine.SignalResume:
		r.clock.Start()
		s.Thaw()
	}
}

func (r *run) execute(ctx context.Context) error {
	r.killed = make(chan struct{})
	r.w.OnSignal(r.handle)
	defer r.w.OnSignal(nil)
	if err := cmp.Or(r.endSurvivor(), ctx.Err()); err != nil {
		return err
	}
	s, out, err := r.start(ctx)
	if err != nil {
		return err
	}
	if r.command.Started != nil {
		r.command.Started(s.ID())
	}
	r.session.Store(s)
	r.w.OnSignal(r.handle) // for a pause that came meanwhile

	var stopped error
	if exited := s.Reap(out.descriptors()...); !exited || s.Exit().Status != 0 || s.Occupied() || out.dataIsHeld() {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		out.follow(fail)
		r.keyboard.serve(ctx)
		stopped = r.supervise(ctx, s, out)
		fail(nil)
		r.keyboard.close()
	}
	lastLine, unwritten := out.finish()
	s.Close()
	if r.abandoned {
		r.w.Log("quern: hung up on idle processes that it left in the background; use wait to wait for them, or nohup to keep them")
	}

	var exit session.Exit
	if s.HasExited() { // one that cannot be ended has not
		exit = s.Exit()
	}
	if stopped == nil && exit.Status == 0 {
		out.tracker.Succeed()
	}
	out.reporter.conclude(lastLine, exit.Usage)
	if stopped != nil || unwritten != nil && !errors.Is(unwritten, engine.ErrStopped) {
		return cmp.Or(unwritten, stopped)
	}
	// A stop that came after the program's own failure does not hide it.
	return cmp.Or(explainExit(exit.Status, lastLine, monitor.RecentOutOfMemory), unwritten)
}

func (r *run) endSurvivor() error {
	if r.record == "" {
		return nil
	}
	earlier, found := session.Survivor(r.record, r.command.checkpointMark())
	if !found && r.command.WasKilled {
		earlier, found = session.Orphan(r.command.checkpointMark())
	}
	if found {
		r.w.Log("quern: ending what is left of an earlier run")
		if err := earlier.End(r.grace(), r.killed); err != nil {
			return fmt.Errorf("it is still running from before: %w", err)
		}
	}
	return nil
}

func (r *run) start(ctx context.Context) (s *session.Session, out *output, err error) {
	p := session.Program{Record: r.record, Held: r.interactive}
	if p.Env, err = r.command.environment(r.w.ID(), r.w.Slots()); err != nil {
		return nil, nil, err
	}
	var pattern *progress.Pattern
	if r.command.Progress != "" {
		if pattern, err = progress.Compile(r.command.Progress); err != nil {
			return nil, nil, fmt.Errorf("--progress: %w", err)
		}
	}

	var stdin *os.File
	if r.openInput != nil {
		if stdin, err = r.openInput(ctx); err != nil {
			return nil, nil, err
		}
	}
	r.clock.Start()
	tracker := progress.NewTracker(pattern, r.clock.Elapsed, r.command.guessWords())
	if out, err = openOutput(r.w, tracker, r.interactive); err != nil {
		return nil, nil, err
	}
	if r.interactive {
		r.keyboard = openKeyboard(out, r.userTerminal, &r.clock)
	}
	if s, err = r.startWith(p, stdin, out); err != nil {
		r.keyboard.close()
		out.discard()
	}
	return s, out, err
}

func (r *run) startWith(p session.Program, stdin *os.File, out *output) (s *session.Session, err error) {
	p.Stdout, p.Stderr = out.stdout(), out.stderr()
	switch {
	case stdin != nil:
		p.Stdin = int(stdin.Fd())
		defer runtime.KeepAlive(stdin)
	case r.interactive:
		p.Stdin = p.Stderr
	default:
		if p.Stdin, err = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return nil, fmt.Errorf("opening %s: %w", os.DevNull, err)
		}
		defer unix.Close(p.Stdin)
	}
	return r.command.start(p)
}

// supervise returns when the program is over: nil if it ended of its own accord.
func (r *run) supervise(ctx context.Context, s *session.Session, out *output) error {
	brief := time.NewTimer(briefTime)
	defer brief.Stop()
	select {
	case <-s.Exited():
	case <-brief.C:
	case <-ctx.Done():
	}
	if s.Occupied() || out.dataIsHeld() {
		s.WriteRecord()
		defer monitor.Watch(monitor.Program{
			Session: s.ID(), Dir: r.command.Origin.Dir, Words: r.command.guessWords(), Clock: r.clock.Elapsed,
			Sampled: out.reporter.takeSample, NeedsReading: out.reporter.lacksProgress,
		})()
	}

	select {
	case <-s.Exited():
	case <-ctx.Done():
	}
	if !s.HasExited() {
		r.end(s)
		return context.Cause(ctx)
	}
	// A child in a group of its own, as under timeout, is looked for only if it may yet write data.
	remains, failed := s.Linger() || out.dataIsHeld() && s.HasDependants(), s.Exit().Status != 0
	if remains && !failed && !r.awaitBackground(ctx, s, out) {
		r.end(s)
		return context.Cause(ctx)
	}
	if remains {
		s.HangUp()
	}
	if failed { // nothing may be left to run beside the next attempt
		r.end(s)
	}
	return nil
}

// awaitBackground lets work that a successful program left behind finish, such
// as the gzip of "> >(gzip >file)". It returns false if ctx ends first.
func (r *run) awaitBackground(ctx context.Context, s *session.Session, out *output) bool {
	for workedAt := r.clock.Elapsed(); s.HasDependants(); {
		if out.wroteData.Swap(false) || out.reporter.snapshot().Usage.CPU >= workingCPU {
			workedAt = r.clock.Elapsed()
		} else if r.clock.Elapsed()-workedAt >= idleLimit {
			r.abandoned = true
			break
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(idleLimit / 10):
		}
	}
	return true
}

func (r *run) end(s *session.Session) {
	if err := s.End(r.grace(), r.killed); err != nil {
		r.w.Log("quern: " + err.Error())
	}
}
