package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/natstest"
)

func init() { heartbeatPeriod = 50 * time.Millisecond }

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
	close  func() // the coordinator
}

func startJob(t *testing.T, url string) *testJob {
	j := &testJob{}
	var err error
	if j.Coordinator, err = Connect(t.Context(), Broker{URL: url}, []engine.Portable{j.kernel()}, j.add); err != nil {
		t.Fatal(err)
	}
	j.close = sync.OnceFunc(j.Close)
	t.Cleanup(j.close)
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
func (j *testJob) shows(problem string) func() bool {
	return func() bool {
		return slices.ContainsFunc(j.Machines(), func(m engine.Machine) bool { return m.Problem == problem })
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
