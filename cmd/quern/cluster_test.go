package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine/cluster/natstest"
)

const brokerSecret = "open-sesame"

// A broker is a nats-server on loopback, and what has been heard on it.
type broker struct {
	user    *user
	server  *natstest.Server
	monitor *nats.Conn

	mu       sync.Mutex
	furthest uint64         // the highest number in any unit sent
	reports  map[string]int // by worker's process ID
	results  int
	traffic  bytes.Buffer // every subject and payload
}

// onEachBroker runs test for a new user of quern, with a server of each build.
func onEachBroker(t *testing.T, test func(u *user, b *broker)) {
	t.Parallel()
	natstest.EachBuild(t, func(t *testing.T, build natstest.Build) {
		u := newUser(t, quernPath)
		test(u, u.startBroker(build))
	})
}

func (u *user) startBroker(build natstest.Build) *broker {
	b := &broker{user: u, server: build.Start(u.T, "authorization { token: "+brokerSecret+" }"), reports: map[string]int{}}
	b.listen()
	return b
}

func (b *broker) url() string { return "nats://" + brokerSecret + "@" + b.server.Address }

func (b *broker) listen() {
	var err error
	b.monitor, err = nats.Connect(b.url(), nats.NoReconnect())
	b.user.check(err)
	b.user.Cleanup(b.monitor.Close)
	_, err = b.monitor.Subscribe(">", b.overhear)
	b.user.check(err)
	b.user.check(b.monitor.Flush())
}

func (b *broker) restart() {
	b.server.Stop()
	b.server.Start()
	b.listen()
}

func (b *broker) overhear(msg *nats.Msg) {
	var heard struct {
		Unit   struct{ To uint64 }
		Worker string
		Result json.RawMessage
	}
	_ = json.Unmarshal(msg.Data, &heard) // other kernels' units have other shapes
	b.mu.Lock()
	defer b.mu.Unlock()
	b.traffic.WriteString(msg.Subject)
	b.traffic.Write(msg.Data)
	b.furthest = max(b.furthest, heard.Unit.To)
	if heard.Result != nil {
		b.results++
	} else {
		b.reports[filepath.Base(heard.Worker)]++
	}
}

func (b *broker) heard() (furthest uint64, results int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.furthest, b.results
}

func (b *broker) startWorker() *process {
	return b.user.start("worker", "--cores", "1", "--nats", b.url()).says("serves")
}

// awaitBusy waits for a new report from a worker that is in the middle of a unit.
func (b *broker) awaitBusy(worker *process) {
	b.user.Helper()
	count := func() int {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.reports[strconv.Itoa(worker.cmd.Process.Pid)]
	}
	before := count()
	b.user.until("a worker to have a unit", func() bool { return count() > before })
}

func (b *broker) awaitEmpty() {
	b.user.Helper()
	js, err := jetstream.New(b.monitor)
	b.user.check(err)
	b.user.until("the broker to be empty", func() bool {
		stream, err := js.Stream(b.user.Context(), "QUERN")
		return err == nil && stream.CachedInfo().State.Msgs == 0
	})
}

func TestACountStaysExactWhateverBefallsTheCluster(t *testing.T) {
	onEachBroker(t, func(u *user, b *broker) {
		killed, frozen := b.startWorker(), b.startWorker()
		flags := []string{"--cores", "1", "--json", "--interval", "100ms", "--nats", b.url()}
		first := u.start(append([]string{"primes", "2e12"}, flags...)...)

		b.awaitBusy(killed)
		killed.signal(syscall.SIGKILL)
		b.awaitBusy(frozen)
		frozen.signal(syscall.SIGSTOP)
		u.awaitJob("primes", "running")
		frozen.signal(syscall.SIGCONT)
		b.awaitBusy(frozen)
		b.restart()
		b.awaitBusy(frozen)
		disturbed, _ := b.heard()
		first.signal(syscall.SIGKILL)
		first.wait()

		second := u.start(append([]string{"resume"}, flags...)...)
		u.until("the count to pass every unit that was disturbed", func() bool {
			objects := second.objects()
			if len(objects) == 0 {
				return second.hasExited()
			}
			current, _ := strconv.ParseUint(objects[len(objects)-1].value("current"), 10, 64)
			return current > disturbed || second.hasExited()
		})
		second.signal(syscall.SIGTERM)
		second.wait()

		// What it has counted so far is checked by another algorithm.
		job := u.jobs()[0]
		check := u.run(0, "primes", job.value("current"), "--count-only", "--json").objects()
		if got, want := job.value("count"), check[len(check)-1].value("count"); got == "" || got != want {
			u.Errorf("counted %q through %s, want %s", got, job.value("current"), want)
		}
		b.awaitEmpty()

		for _, p := range []*process{first, second, frozen} {
			if strings.Contains(p.stdout.String()+p.stderr.String(), brokerSecret) {
				u.Errorf("the secret was printed by %v", p)
			}
		}
		u.check(filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), brokerSecret) {
				u.Errorf("the secret is in %s", path)
			}
			return err
		}))
	})
}

func TestEveryKindOfUnitTravelsBesideAnotherCoordinator(t *testing.T) {
	onEachBroker(t, func(u *user, b *broker) {
		b.startWorker()
		jobs := map[string]*process{}
		for want, line := range map[string]string{
			"455052511":        "primes 1e10",
			"29844570422669":   "primes 1e15 --count-only",
			"2368347037571252": "polyominoes 30",
		} {
			jobs[want] = u.start(append(strings.Fields(line), "--cores", "1", "--nats", b.url())...)
		}
		for want, p := range jobs {
			p.exits(0).prints(want)
		}
		if _, results := b.heard(); results == 0 {
			u.Error("the worker computed nothing")
		}
		b.awaitEmpty()
	})
}

func TestAListSaysThatItStaysLocal(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "primes", "10", "--list", "--nats", u.startBroker(natstest.Embedded).url()).prints("2\n3\n5\n7\n").says("this machine only")
}

func TestRefusedCredentialsStartNothing(t *testing.T) {
	u := newUser(t, quernPath)
	url := strings.Replace(u.startBroker(natstest.Embedded).url(), brokerSecret, "wrong", 1)
	u.run(1, "primes", "100", "--nats", url).says("refused the credentials")
	u.run(1, "worker", "--nats", url).says("refused the credentials")
}
