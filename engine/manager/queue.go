package manager

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine/internal/flock"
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
	// Shared says that the program's tasks get their directory and environment only
	// through [jobline.Origin], and that its builds can run each other's lines.
	// Otherwise each build, working directory and environment has a queue of its own.
	Shared bool
}

func (q Queue) socketName(jobs *Jobs) string {
	parts := []string{
		strconv.Itoa(protocolVersion), store.Machine(), resolved(jobs.store.Root()), jobs.Name,
		strconv.Itoa(MachineCores()), strconv.Itoa(os.Getegid()), os.Getenv("SLURM_JOB_ID"), cpusAndMounts(),
	}
	for _, resource := range []int{unix.RLIMIT_CPU, unix.RLIMIT_AS, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE} { // which would bind every job
		var limit unix.Rlimit
		_ = unix.Getrlimit(resource, &limit) // fails only for an unknown resource
		parts = append(parts, strconv.FormatUint(limit.Cur, 10))
	}
	if !q.Shared {
		if build, err := os.Stat(executablePath()); err == nil {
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

// connect connects to the queue, and starts it if need be.
func (q Queue) connect(jobs *Jobs) (w *wire, path string, err error) {
	const maxStarts = 3
	dir, err := socket.Dir()
	if err != nil {
		return nil, "", err
	}
	path = filepath.Join(dir, q.socketName(jobs))
	ctx, cancel := context.WithTimeout(jobs.ctx, startTimeout)
	defer cancel()
	for starts := 0; starts < maxStarts; time.Sleep(5 * time.Millisecond) {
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

// lockSockets takes the startLock in dir.
func lockSockets(dir string) (unlock func(), err error) {
	file, err := os.OpenFile(filepath.Join(dir, startLock), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := flock.Lock(file); err != nil {
		file.Close()
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	return func() { flock.Close(file) }, nil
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
	process, err := os.StartProcess(executablePath(), []string{os.Args[0], "queue"}, attributes)
	if err != nil {
		return err
	}
	return process.Release() // init collects it, once this command has ended
}

func digest(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		sum.Write(append([]byte(part), 0))
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// resolved is an absolute path without symbolic links, though its end may not exist yet.
func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return real
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}
