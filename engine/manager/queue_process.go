package manager

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/socket"
)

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
	r.removeSocket(path, made)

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

// closeInherited closes the descriptors that came down from the starting command's parent.
// Otherwise the queue would keep a pipe's reader waiting, or a lock held, for as long as it lives.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > listenerFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

// awaitIdle returns once there has been no job or client for idleTimeout. The server takes no client after that.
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
		case <-s.clientLeft:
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

// removeSocket lets the next command start a new queue. It leaves a socket that a newer queue has made.
func (r *runner) removeSocket(path string, made os.FileInfo) {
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
