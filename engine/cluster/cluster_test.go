package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
)

func init() { beat = 50 * time.Millisecond }

type testBroker struct {
	*server.Server
	options server.Options
}

func startBroker(t *testing.T, options server.Options) *testBroker {
	options.Host, options.NoSigs, options.NoLog, options.StoreDir = "127.0.0.1", true, true, t.TempDir()
	if options.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	s, err := server.NewServer(options.Clone())
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	options.Port = s.Addr().(*net.TCPAddr).Port
	return &testBroker{s, options}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw that", what)
		}
	}
}

// A squarer squares numbers, each once its gate lets it. It counts what it does.
type squarer struct {
	version                  int
	gate                     atomic.Bool
	begun, steps, ended, won atomic.Int64
}

func (s *squarer) kernel() engine.Kernel[int, int] {
	return engine.Kernel[int, int]{
		Name: "square", Version: s.version,
		Check: func(n int) error {
			if n < 0 {
				return errors.New("negative")
			}
			return nil
		},
		Compute: func(w *engine.Worker, n int, _ engine.Emit[int, int]) (int, error) {
			s.begun.Add(1)
			defer s.ended.Add(1)
			for !s.gate.Load() {
				if err := w.Yield(); err != nil {
					return 0, err
				}
				s.steps.Add(1)
				time.Sleep(time.Millisecond)
			}
			s.won.Add(1)
			return n * n, nil
		},
	}
}

type notices struct {
	mu   sync.Mutex
	text string
}

func (n *notices) add(notice string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.text += notice + "\n"
}

func (n *notices) have(part string) func() bool {
	return func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return strings.Contains(n.text, part)
	}
}

type testWorker struct {
	squarer
	notices
	stop func()
}

func startWorker(t *testing.T, url string, version int) *testWorker {
	w := &testWorker{squarer: squarer{version: version}}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := Serve(ctx, Broker{URL: url}, []engine.Portable{w.kernel()}, 2, w.add); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
	})
	w.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(w.stop)
	eventually(t, "the worker serves", w.have("serves"))
	return w
}

// A testJob sums the squares below 40. Its one local core is stuck until its gate opens.
type testJob struct {
	squarer
	notices
	*Coordinator
	engine *engine.Engine
	sum    int
}

func startJob(t *testing.T, url string) *testJob {
	j := &testJob{}
	var err error
	if j.Coordinator, err = Connect(t.Context(), Broker{URL: url}, []engine.Portable{j.kernel()}, j.add); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	j.engine = engine.New(engine.Options{Cores: 1, Cluster: j.Coordinator})
	t.Cleanup(j.engine.Close)
	ids, err := j.engine.Add(engine.Spec{Task: engine.TaskFunc(func(w *engine.Worker) error {
		j.sum = 0
		return engine.Divide(w, engine.Plan[int, int, int]{
			State: &j.sum, Kernel: j.kernel(), Total: 40,
			Next: func(i, _ int) (int, bool) { return i, i < 40 },
			Fold: func(_ *engine.Worker, square int) error { j.sum += square; return nil },
		})
	})})
	if err != nil {
		t.Fatal(err)
	}
	j.engine.Do(engine.Start, ids...)
	return j
}

// finish opens the local gate, and checks the sum and that the broker is left empty.
func (j *testJob) finish(t *testing.T) {
	t.Helper()
	j.gate.Store(true)
	if err := j.engine.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	if job := j.engine.Jobs()[0]; job.State != engine.Done || j.sum != 39*40*79/6 {
		t.Fatalf("%s (%s) with sum %d", job.State, job.Reason, j.sum)
	}
	j.awaitEmptyQueue(t)
}

func (j *testJob) awaitEmptyQueue(t *testing.T) {
	t.Helper()
	eventually(t, "the queue is empty", func() bool {
		stream, err := j.conn.js.Stream(t.Context(), streamName)
		return err == nil && stream.CachedInfo().State.Msgs == 0
	})
}

func atLeast(n *atomic.Int64, want int64) func() bool {
	return func() bool { return n.Load() >= want }
}

func TestAJobWithNoWorkersFinishes(t *testing.T) {
	t.Parallel()
	startJob(t, startBroker(t, server.Options{JetStream: true}).ClientURL()).finish(t)
}

func TestLocalCoresOvertakeAStuckWorker(t *testing.T) {
	t.Parallel()
	url := startBroker(t, server.Options{JetStream: true}).ClientURL()
	w, j := startWorker(t, url, 0), startJob(t, url)
	eventually(t, "both of the worker's cores have a unit", atLeast(&w.begun, 2))
	j.finish(t)
	eventually(t, "the worker has dropped them", func() bool { return w.ended.Load() == w.begun.Load() })
}

func TestTwoCoordinatorsShareAWorker(t *testing.T) {
	t.Parallel()
	url := startBroker(t, server.Options{JetStream: true}).ClientURL()
	w, a, b := startWorker(t, url, 0), startJob(t, url), startJob(t, url)
	w.gate.Store(true)
	eventually(t, "the worker has done all but the local units", atLeast(&w.won, 78))
	a.gate.Store(true)
	b.finish(t)
	a.finish(t)
}

func TestPauseHoldsAndCancelDropsAWorkersUnits(t *testing.T) {
	t.Parallel()
	url := startBroker(t, server.Options{JetStream: true}).ClientURL()
	w, j := startWorker(t, url, 0), startJob(t, url)
	eventually(t, "the worker is busy", func() bool { m := j.Machines(); return len(m) == 1 && m[0].Busy == 2 })
	j.engine.Do(engine.Pause, 1)
	eventually(t, "the worker is idle", func() bool { return j.Machines()[0].Busy == 0 })
	steps := w.steps.Load()
	j.engine.Do(engine.Start, 1)
	eventually(t, "it goes on", atLeast(&w.steps, steps+10))

	j.engine.Do(engine.Cancel, 1)
	eventually(t, "it has stopped", func() bool { return w.ended.Load() == w.begun.Load() })
	j.awaitEmptyQueue(t)
	j.engine.Do(engine.Start, 1)
	j.finish(t)
}

func TestWorkGoesOnThroughALostWorkerAndABrokerRestart(t *testing.T) {
	t.Parallel()
	broker := startBroker(t, server.Options{JetStream: true})
	url := broker.ClientURL()
	first, j := startWorker(t, url, 0), startJob(t, url)
	eventually(t, "the first worker has units", atLeast(&first.begun, 2))
	second := startWorker(t, url, 0)
	broker.Shutdown()
	broker.WaitForShutdown()
	first.stop()
	startBroker(t, broker.options)

	second.gate.Store(true)
	eventually(t, "the second has done all but the local unit", atLeast(&second.won, 39))
	eventually(t, "the first is shown as lost", func() bool { return strings.Contains(fmt.Sprint(j.Machines()), "lost") })
	j.finish(t)
}

func TestAUnitThatLosesEveryWorkerFailsTheJob(t *testing.T) {
	t.Parallel()
	unit := sentUnit{heard: func(engine.Heartbeat) bool { return false }, outcome: make(chan outcome, 1)}
	if v := unit.judge(report{Deliveries: maxDeliveries}); v != goOn {
		t.Errorf("verdict %q on the last delivery", v)
	}
	if v, o := unit.judge(report{Deliveries: maxDeliveries + 1}), <-unit.outcome; v != drop || o.err == nil || errors.Is(o.err, engine.ErrDeclined) {
		t.Errorf("verdict %q, error %v", v, o.err)
	}
}

func TestAWorkerOfAnotherVersionIsNamedAndNotUsed(t *testing.T) {
	t.Parallel()
	url := startBroker(t, server.Options{JetStream: true}).ClientURL()
	w, j := startWorker(t, url, 2), startJob(t, url)
	eventually(t, "the worker says so", w.have("the worker has protocol v1, square v2, and the coordinator protocol v1, square v0"))
	eventually(t, "the coordinator says so", j.have("install the same version"))
	if j.finish(t); w.begun.Load() > 0 {
		t.Error("it was given a unit")
	}
}

func TestAWorkerDeclinesWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	url := startBroker(t, server.Options{JetStream: true}).ClientURL()
	startWorker(t, url, 0)
	c, err := Connect(t.Context(), Broker{URL: url}, []engine.Portable{new(squarer).kernel()}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.conn.js.Publish(t.Context(), c.subject("junk"), []byte("junk"), jetstream.WithMsgID("junk")); err != nil {
		t.Fatal(err)
	}
	for want, call := range map[string]engine.Call{
		"not a kind of unit":   {Kernel: "exec", Unit: json.RawMessage(`"ls"`)},
		"unit versions differ": {Kernel: "square", Version: 9, Unit: json.RawMessage(`1`)},
		"negative":             {Kernel: "square", Unit: json.RawMessage(`-1`)},
		"not a valid square":   {Kernel: "square", Unit: json.RawMessage(`{}`)},
	} {
		_, err := c.Compute(t.Context(), call, func(engine.Heartbeat) bool { return false })
		if !errors.Is(err, engine.ErrDeclined) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABrokerThatCannotBeUsedIsExplainedWithoutSecrets(t *testing.T) {
	t.Parallel()
	locked := startBroker(t, server.Options{JetStream: true, Authorization: "right"})
	plain, gone := startBroker(t, server.Options{}), startBroker(t, server.Options{})
	goneAddress := gone.Addr().String()
	gone.Shutdown()
	for url, want := range map[string]string{
		"nats://s3cret@" + locked.Addr().String():               "refused the credentials",
		"me:s3cret@" + plain.Addr().String():                    "has no JetStream",
		"nats://me:s3cret@" + goneAddress:                       "no NATS server answers at nats://" + goneAddress,
		"nats://me:s3cret%zz@" + goneAddress:                    "not of the form",
		"nats://s3cret/more@" + locked.Addr().String():          "not of the form",
		"nats://me:s3cret@" + goneAddress + "/x@" + goneAddress: "not of the form",
		"http://s3cret@" + locked.Addr().String():               "must start with nats://",
	} {
		_, err := Connect(t.Context(), Broker{URL: url}, nil, func(string) {})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
	if _, err := Connect(t.Context(), Broker{URL: plain.ClientURL(), CertFile: "cert.pem"}, nil, nil); err == nil || !strings.Contains(err.Error(), "--nats-key") {
		t.Errorf("a certificate with no key: %v", err)
	}
	c, err := Connect(t.Context(), Broker{URL: locked.ClientURL(), Token: "right"}, nil, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	c.Close()
}
