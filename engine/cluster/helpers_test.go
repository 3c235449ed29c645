package cluster

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/natstest"
	"github.com/quern-tui/quern/engine/remote"
)

func TestMain(m *testing.M) {
	heartbeatPeriod = 50 * time.Millisecond
	_ = flag.Set("test.parallel", "8") // they mostly wait; the command line overrides it
	m.Run()
}

func onEachBuild(t *testing.T, test func(*testing.T, natstest.Build)) {
	t.Parallel()
	natstest.EachBuild(t, func(t *testing.T, build natstest.Build) {
		t.Parallel()
		test(t, build)
	})
}

// onEachBroker runs test with the URL of a plain server of each build.
func onEachBroker(t *testing.T, test func(t *testing.T, url string)) {
	onEachBuild(t, func(t *testing.T, build natstest.Build) { test(t, build.Start(t, "").URL()) })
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
	w.stop = serve(t, Broker{URL: url}, WorkerOptions{Engine: engine.Options{Cores: 2}, Kernels: []engine.Portable{w.kernel()}}, &w.notices)
	return w
}

// serve returns once a worker serves, with a function that stops it before the test ends.
func serve(t *testing.T, broker Broker, options WorkerOptions, said *notices) (stop func()) {
	options.Notice = said.add
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := Serve(ctx, broker, options); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	eventually(t, "the worker serves", said.have("serves"))
	return stop
}

// coordinate starts task as job 1 of an engine with one core and a coordinator.
func coordinate(t *testing.T, broker Broker, kernels []engine.Portable, said *notices, task engine.Task) (c *Coordinator, e *engine.Engine, closeCoordinator func()) {
	c, err := Connect(t.Context(), broker, kernels, said.add)
	if err != nil {
		t.Fatal(err)
	}
	closeCoordinator = sync.OnceFunc(c.Close)
	t.Cleanup(closeCoordinator)
	e = engine.New(engine.Options{Cores: 1, Cluster: c})
	t.Cleanup(e.Close)
	ids, err := e.Add(engine.Spec{Task: task})
	if err != nil {
		t.Fatal(err)
	}
	e.Do(engine.Start, ids...)
	return c, e, closeCoordinator
}

// A testJob sums the squares below 40. Its one local core is stuck until its gate opens.
type testJob struct {
	squarer
	notices
	*Coordinator
	engine *engine.Engine
	sum    int
	close  func() // the coordinator
}

func startJob(t *testing.T, url string) *testJob {
	j := &testJob{}
	j.Coordinator, j.engine, j.close = coordinate(t, Broker{URL: url}, []engine.Portable{j.kernel()}, &j.notices, engine.TaskFunc(func(w *engine.Worker) error {
		j.sum = 0
		return engine.Divide(w, engine.Plan[int, int, int]{
			State: &j.sum, Kernel: j.kernel(), Total: 40,
			Next: func(i, _ int) (int, bool) { return i, i < 40 },
			Fold: func(_ *engine.Worker, square int) error { j.sum += square; return nil },
		})
	}))
	return j
}

// finish is awaitSum, and checks that the broker is left empty.
func (j *testJob) finish(t *testing.T) {
	t.Helper()
	j.awaitSum(t)
	j.awaitEmptyQueue(t)
}

// awaitSum opens the local gate, and checks the result.
func (j *testJob) awaitSum(t *testing.T) {
	t.Helper()
	j.gate.Store(true)
	if err := j.engine.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	if job := j.engine.Jobs()[0]; job.State != engine.Done || j.sum != 39*40*79/6 {
		t.Fatalf("%s (%s) with sum %d", job.State, job.Reason, j.sum)
	}
}

func (j *testJob) awaitEmptyQueue(t *testing.T) {
	t.Helper()
	eventually(t, "the queue is empty", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		stream, err := j.conn.queue.js.Stream(ctx, streamName)
		return err == nil && stream.CachedInfo().State.Msgs == 0
	})
}

func atLeast(n *atomic.Int64, want int64) func() bool {
	return func() bool { return n.Load() >= want }
}

// shows reports whether some worker is listed with that problem.
func (c *Coordinator) shows(problem string) func() bool {
	return func() bool {
		return slices.ContainsFunc(c.Machines(), func(m remote.Machine) bool { return m.Problem == problem })
	}
}

// awaitPresence returns once the coordinator has heard from a worker that many more times.
func (c *Coordinator) awaitPresence(t *testing.T, times int) {
	t.Helper()
	heard, err := c.conn.SubscribeSync(presenceSubject)
	for ; err == nil && times > 0; times-- {
		_, err = heard.NextMsg(time.Minute)
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = heard.Unsubscribe()
}
