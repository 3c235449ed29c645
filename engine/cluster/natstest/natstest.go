// Package natstest starts NATS servers on loopback, for tests.
package natstest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const startTimeout = time.Minute

// A Build is a nats-server program: its path, or [Embedded].
type Build string

// Embedded is the version in go.mod, run inside the test's process.
const Embedded Build = ""

// EachBuild runs test as two subtests: with the embedded server, and with the
// nats-server on PATH. It skips the second if there is none.
func EachBuild(t *testing.T, test func(*testing.T, Build)) {
	t.Run("embedded", func(t *testing.T) { test(t, Embedded) })
	t.Run("installed", func(t *testing.T) {
		path, err := exec.LookPath("nats-server")
		if err != nil {
			t.Skip("no nats-server on PATH")
		}
		test(t, Build(path))
	})
}

// A Server is a nats-server that is stopped when its test ends.
type Server struct {
	// Name is its server_name, and Address its HOST:PORT.
	Name, Address string

	t          *testing.T
	build      Build
	configFile string
	stop       func() // nil while it is stopped
}

// Start starts a server with the given lines of configuration. JetStream is on
// unless they begin with its settings. In them, STORE stands for a directory of the server's own.
func (b Build) Start(t *testing.T, config string) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{Address: freeAddress(t), t: t, build: b, configFile: filepath.Join(dir, "nats.conf")}
	s.Name = strings.NewReplacer(".", "-", ":", "-").Replace(s.Address)
	if !strings.HasPrefix(config, "jetstream") {
		config = "jetstream { store_dir: STORE }\n" + config
	}
	config = fmt.Sprintf("listen: %q\nserver_name: %q\n%s\n", s.Address, s.Name, strings.ReplaceAll(config, "STORE", fmt.Sprintf("%q", dir)))
	if err := os.WriteFile(s.configFile, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// StartCluster starts that many servers with routes to each other. They may not have a leader yet.
func (b Build) StartCluster(t *testing.T, size int) (servers []*Server) {
	t.Helper()
	var addresses []string
	for range size {
		addresses = append(addresses, freeAddress(t))
	}
	routes := `"nats://` + strings.Join(addresses, `", "nats://`) + `"`
	for _, address := range addresses {
		servers = append(servers, b.Start(t, fmt.Sprintf("cluster { name: test, listen: %q, routes: [%s] }", address, routes)))
	}
	return servers
}

// URL is the server's, without credentials.
func (s *Server) URL() string { return "nats://" + s.Address }

// Start starts a stopped server again, on the same port and with the same store.
func (s *Server) Start() {
	s.t.Helper()
	// Another test's child, between fork and exec, may still share the old listener.
	s.await("its port to be free", func() bool { return isFree(s.Address) })
	start := s.startProcess
	if s.build == Embedded {
		start = s.startEmbedded
	}
	if err := start(); err != nil {
		s.t.Fatal("starting nats-server:", err)
	}
}

// Stop returns once the server has gone. An installed one is killed.
func (s *Server) Stop() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

func (s *Server) startEmbedded() error {
	options, err := server.ProcessConfigFile(s.configFile)
	if err != nil {
		return err
	}
	options.NoSigs, options.NoLog = true, true
	embedded, err := server.NewServer(options)
	if err != nil {
		return err
	}
	embedded.Start()
	s.stop = func() { embedded.Shutdown(); embedded.WaitForShutdown() }
	if !embedded.ReadyForConnections(startTimeout) {
		return errors.New("it is not ready")
	}
	return nil
}

func (s *Server) startProcess() error {
	logFile := filepath.Join(s.t.TempDir(), "nats.log")
	cmd := exec.Command(string(s.build), "--config", s.configFile, "--log", logFile)
	if err := cmd.Start(); err != nil {
		return err
	}
	s.stop = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }
	s.await("it to be ready", func() bool {
		log, _ := os.ReadFile(logFile)
		return strings.Contains(string(log), "Server is ready")
	})
	return nil
}

func (s *Server) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(startTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("starting nats-server: gave up waiting for", what)
		}
	}
}

// Ports are taken in turn from below the range that the system hands out, so
// that no outgoing connection takes one while its server is stopped.
const firstPort, ports = 10000, 20000

var lastPort atomic.Uint32

func freeAddress(t *testing.T) string {
	lastPort.CompareAndSwap(0, 1+rand.Uint32N(ports))
	for range 100 {
		if address := fmt.Sprint("127.0.0.1:", firstPort+lastPort.Add(1)%ports); isFree(address) {
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

func isFree(address string) bool {
	// A child that is forked meanwhile would keep the listener open until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}
