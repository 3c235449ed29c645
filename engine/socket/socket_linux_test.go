package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

func useTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "quern-test-") //nolint:usetesting // another user must be able to reach it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("QUERN_RUNTIME_DIR", dir)
	return dir
}

func TestADirectoryThatOthersCanWriteIsRefused(t *testing.T) {
	dir := useTempDir(t)
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen("name"); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("Listen: %v", err)
	}
}

func TestAnotherUsersConnectionIsRefused(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can be another user")
	}
	dir := useTempDir(t)
	listener, err := Listen("name")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if info, _ := os.Stat(listener.Path); info.Mode().Perm() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello")
			conn.Close()
		}
	}()

	// Even with its files thrown open, the listener says no.
	if os.Chmod(dir, 0o711) != nil || os.Chmod(listener.Path, 0o666) != nil {
		t.Fatal("cannot open it up")
	}
	hear := func(user uintptr) string {
		heard := make(chan string)
		go func() {
			runtime.LockOSThread() // for good, so the thread ends with the goroutine
			_, _, _ = syscall.RawSyscall(syscall.SYS_SETRESUID, ^uintptr(0), user, ^uintptr(0))
			conn, err := net.Dial("unix", listener.Path)
			_, _, _ = syscall.RawSyscall(syscall.SYS_SETRESUID, ^uintptr(0), 0, ^uintptr(0))
			if err != nil {
				heard <- err.Error()
				return
			}
			defer conn.Close()
			text, _ := io.ReadAll(conn)
			heard <- string(text)
		}()
		return <-heard
	}
	if own, other := hear(0), hear(65534); own != "hello" || other != "" {
		t.Errorf("its user heard %q, and another %q", own, other)
	}
}

func TestAListenerOutlastsALackOfDescriptors(t *testing.T) {
	useTempDir(t)
	listener, err := Listen("name")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := Dial(listener.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	var limit syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max})); err != nil {
		t.Fatal(err)
	}
	restore := func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }
	defer restore()
	defer time.AfterFunc(20*time.Millisecond, restore).Stop()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}
