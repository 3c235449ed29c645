// Package socket makes Unix sockets that only their user can reach. They live
// in a private directory on a local disk, since a home may be shared by many
// machines and a session's runtime directory goes at logout.
package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Dir returns the private directory, and makes it if need be. It is
// $QUERN_RUNTIME_DIR, or else /tmp/quern-UID.
func Dir() (string, error) {
	dir := os.Getenv("QUERN_RUNTIME_DIR")
	if !filepath.IsAbs(dir) {
		dir = "/tmp/quern-" + strconv.Itoa(os.Geteuid())
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("making a directory for sockets: %w; set QUERN_RUNTIME_DIR to another", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&0o022 != 0 {
		return "", fmt.Errorf("%s is not a directory that only you can write to; remove it, or set QUERN_RUNTIME_DIR to another", dir)
	}
	return dir, nil
}

// A Listener accepts connections from this user alone.
type Listener struct {
	*net.UnixListener
	// Path is what to give to [Dial].
	Path string
}

// Listen makes a socket of that name in [Dir]. Close removes it.
func Listen(name string) (*Listener, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, name)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil { // most often, the path is longer than a socket's may be
		return nil, fmt.Errorf("making a socket: %w; set QUERN_RUNTIME_DIR to a short path on a local disk", err)
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return &Listener{listener, path}, nil
}

// Accept waits for the next connection, and closes any from another user. It
// waits out a lack of descriptors or memory, and fails only once l is closed.
func (l *Listener) Accept() (*net.UnixConn, error) {
	const retryDelay = 100 * time.Millisecond
	for {
		switch conn, err := l.AcceptUnix(); {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil:
			time.Sleep(retryDelay)
		case checkPeer(conn) == nil:
			return conn, nil
		default:
			conn.Close()
		}
	}
}

// Dial connects to a socket that this user listens on.
func Dial(path string) (*net.UnixConn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	if err := checkPeer(conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("connecting to %s: %w", path, err)
	}
	return conn, nil
}

var ownUser = sync.OnceValue(os.Geteuid)

func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var user int
	var lookupErr error
	if err := errors.Join(raw.Control(func(fd uintptr) { user, lookupErr = peerUser(int(fd)) }), lookupErr); err != nil {
		return err
	}
	if user != ownUser() {
		return fmt.Errorf("it belongs to user %d", user)
	}
	return nil
}
