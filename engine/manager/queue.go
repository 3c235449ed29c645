package manager

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/socket"
	"github.com/quern-tui/quern/engine/store"
)

// A command that finds no queue makes its socket, and runs its own program again
// with that as listenerFD and its path in queueVariable. Its first connection
// waits in the socket's backlog until the queue is ready.
const (
	queueVariable = "QUERN_QUEUE_SOCKET"
	listenerFD    = 3
	// startLock is held, in the sockets' directory, to make or remove a queue's socket.
	startLock = "start.lock"
	// startTimeout is how long a queue gets to answer.
	startTimeout = 20 * time.Second
	// idleTimeout is how long it outlasts its last job and client.
	idleTimeout = 3 * time.Second
)

// A Queue says which queue a program uses. There is one for each user, machine,
// store, set of allowed CPUs, Slurm job and view of the file system.
type Queue struct {
	// Shared says that the program's tasks take nothing from their process but
	// through [jobline.Origin], and that its builds can run each other's lines.
	// Otherwise each build, working directory and environment has a queue of its own.
	Shared bool
}

func (q Queue) socketName(jobs *Jobs) string {
	parts := []string{
		strconv.Itoa(protocolVersion), store.Machine(), resolved(jobs.store.Root()), jobs.Name,
		strconv.Itoa(machineCores()), strconv.Itoa(os.Getegid()), os.Getenv("SLURM_JOB_ID"), confinement(),
	}
	for _, resource := range []int{unix.RLIMIT_CPU, unix.RLIMIT_AS, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE} { // which would bind every job
		var limit unix.Rlimit
		_ = unix.Getrlimit(resource, &limit) // fails only for an unknown resource
		parts = append(parts, strconv.FormatUint(limit.Cur, 10))
	}
	if !q.Shared {
		if build, err := os.Stat(ownProgram()); err == nil {
			parts = append(parts, fmt.Sprint(build.Sys().(*syscall.Stat_t).Ino, build.Size(), build.ModTime().UnixNano()))
		}
		dir, _ := os.Getwd()
		parts = append(append(parts, dir), slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return store.IsSessionVariable(name) || strings.HasPrefix(name, "QUERN_")
		})...)
	}
	return "queue-" + digest(parts...)
}

// reach connects to the queue, and starts it if need be.
func (q Queue) reach(jobs *Jobs) (w *wire, path string, err error) {
	const mostStarts = 3
	dir, err := socket.Dir()
	if err != nil {
		return nil, "", err
	}
	path = filepath.Join(dir, q.socketName(jobs))
	ctx, cancel := context.WithTimeout(jobs.ctx, startTimeout)
	defer cancel()
	for starts := 0; starts < mostStarts; time.Sleep(5 * time.Millisecond) {
		var conn *net.UnixConn
		if conn, err = socket.Dial(path); err != nil {
			starts++
			if conn, err = q.start(jobs, path); err != nil {
				return nil, "", err
			}
		}
		// A queue that is just ending hangs up without a greeting.
		w = newWire(conn)
		if err = w.awaitGreeting(ctx); err == nil || ctx.Err() != nil || errors.Is(err, errOtherVersion) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("the queue does not answer (%w); %s may say why", err, path+".log")
	}
	return w, path, err
}

func lockSockets(dir string) (unlock func(), err error) {
	file, err := os.OpenFile(filepath.Join(dir, startLock), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	return func() {
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // closing is not enough while a forked child shares the file
		file.Close()
	}, nil
}

// start starts a queue, unless another command has just done so, and connects to it.
func (q Queue) start(jobs *Jobs, path string) (*net.UnixConn, error) {
	unlock, err := lockSockets(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer unlock()
	conn, err := socket.Dial(path)
	for errors.Is(err, syscall.EAGAIN) { // its backlog is full
		time.Sleep(10 * time.Millisecond)
		conn, err = socket.Dial(path)
	}
	if err == nil {
		return conn, nil
	}

	os.Remove(path) // that of a queue that was killed
	listener, err := socket.Listen(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if conn, err = socket.Dial(path); err != nil {
		return nil, err
	}
	if err := q.spawn(jobs, listener); err != nil {
		conn.Close()
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return conn, nil
}

func (q Queue) spawn(jobs *Jobs, listener *socket.Listener) error {
	listening, err := listener.File()
	if err != nil {
		return err
	}
	defer listening.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	log, err := os.OpenFile(listener.Path+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	attributes := &os.ProcAttr{
		Env: append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
			return strings.HasPrefix(variable, "TMPDIR=") || // which may go with the login
				strings.HasPrefix(variable, "QUERN_") && !strings.HasPrefix(variable, "QUERN_RUNTIME_DIR=")
		}), queueVariable+"="+listener.Path, "QUERN_HOME="+jobs.store.Root()),
		Files: []*os.File{null, log, log, listenerFD: listening},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
	if q.Shared {
		attributes.Dir = "/" // so that it keeps no disk from being unmounted
	}
	process, err := os.StartProcess(ownProgram(), []string{os.Args[0], "queue"}, attributes)
	if err != nil {
		return err
	}
	return process.Release() // init collects it, once this command has ended
}

// IsQueue reports whether this process was started to be the queue. It must then call [ServeQueue].
func IsQueue() bool { return os.Getenv(queueVariable) != "" }

// ServeQueue is the queue's process. It returns once no job or client is left,
// or when a signal has had the jobs saved.
func ServeQueue(config Config) error {
	path := os.Getenv(queueVariable)
	os.Unsetenv(queueVariable)
	inherited := os.NewFile(listenerFD, path)
	listening, err := net.FileListener(inherited)
	inherited.Close()
	if err != nil {
		return fmt.Errorf("the queue is started by the commands that need it: %w", err)
	}
	closeInherited()
	made, _ := os.Stat(path)

	stops := make(chan os.Signal, 2)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT)
	defer signal.Stop(stops)
	// Catching these, unlike ignoring them, leaves programs their default actions.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)

	jobs := Open(config)
	defer jobs.Close()
	r := newRunner(jobs, &socket.Listener{UnixListener: listening.(*net.UnixListener), Path: path})
	if err := r.loadLimits(); err != nil {
		jobs.Notice(err.Error())
	}
	r.server.socket()

	ctx, cancel := context.WithCancel(context.Background())
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		r.awaitIdle(ctx)
	}()
	select {
	case <-idle:
	case <-stops:
	}
	cancel()
	<-idle
	r.withdrawSocket(path, made)

	closed := make(chan struct{})
	go func() {
		defer close(closed)
		r.close()
	}()
	select {
	case <-closed:
	case <-stops:
		r.engine.Do(engine.Cancel, r.engine.Select(func(*engine.Group, engine.State) bool { return true })...)
		r.hooks.kill()
		<-closed
	}
	return nil
}

// closeInherited closes what the starting command's own parent left open. The
// queue would keep a pipe's reader waiting, or a lock held, for as long as it lives.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > listenerFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

// awaitIdle returns, and takes no more clients, once there has been no job or client for idleTimeout.
func (r *runner) awaitIdle(ctx context.Context) {
	s := r.server
	for r.wait(ctx) == nil {
		s.mu.Lock()
		clients, arrivals := s.clients, s.arrivals
		s.mu.Unlock()
		var timeout <-chan time.Time
		if clients == 0 {
			timeout = time.After(idleTimeout)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.left:
			continue
		case <-timeout:
		}
		// An end that is not stored would be run again, so it is worth waiting for.
		in := r.engine.Inspect()
		s.mu.Lock()
		s.refusing = s.arrivals == arrivals && in.Running+in.Waiting+in.Paused+in.Unsaved == 0
		refusing := s.refusing
		s.mu.Unlock()
		if refusing {
			return
		}
	}
}

// withdrawSocket lets the next command start a new queue, unless the socket is another's by now.
func (r *runner) withdrawSocket(path string, made os.FileInfo) {
	dir := filepath.Dir(path)
	if unlock, err := lockSockets(dir); err == nil {
		defer unlock()
	}
	if now, err := os.Stat(path); err == nil && os.SameFile(now, made) {
		os.Remove(path)
		if log, err := os.Stat(path + ".log"); err == nil && log.Size() == 0 {
			os.Remove(path + ".log")
		}
	}
}
