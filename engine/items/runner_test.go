package items

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type external func(*engine.Worker) error

func (f external) Run(w *engine.Worker) error     { return f(w) }
func (external) Needs(engine.Limits) engine.Needs { return engine.Needs{External: true} }

// A job is a Runner in an engine of its own.
type job struct {
	t      testing.TB
	engine *engine.Engine
	id     engine.ID
}

func startTask(t testing.TB, task external) job {
	t.Helper()
	e := engine.New(engine.Options{Cores: 2})
	t.Cleanup(e.Close)
	ids, err := e.Add(engine.Spec{Name: "items", Task: task})
	if err != nil {
		t.Fatal(err)
	}
	e.Do(engine.Start, ids...)
	return job{t, e, ids[0]}
}

func start(t testing.TB, r Runner) job { return startTask(t, r.Run) }

func (j job) await(what string, holds func(engine.Status) bool) engine.Status {
	j.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if status := j.engine.Jobs()[0]; holds(status) {
			return status
		} else if time.Now().After(deadline) {
			j.t.Fatalf("never saw %s: %+v", what, status)
		}
	}
}

func (j job) awaitEnd() engine.Status {
	j.t.Helper()
	return j.await("its end", func(s engine.Status) bool { return !s.State.Alive() })
}

func (j job) awaitItems(what string, holds func(*stats.Items) bool) engine.Status {
	j.t.Helper()
	return j.await(what, func(s engine.Status) bool { return s.Report.Items != nil && holds(s.Report.Items) })
}

func local(width int, run func(*Item) error) []Executor { return []Executor{{Width: width, Run: run}} }

func untilStopped(it *Item) error {
	<-it.Context().Done()
	return it.Context().Err()
}

func TestOneSlowItemHoldsUpNoOther(t *testing.T) {
	var runs [1000]atomic.Int32
	release := make(chan struct{})
	j := start(t, Runner{Total: len(runs), Skip: func(i int) bool { return i%10 == 9 }, Executors: local(2, func(it *Item) error {
		if runs[it.Index].Add(1); it.Index == 0 {
			it.Progress(0.5)
			<-release
		}
		return nil
	})})
	status := j.awaitItems("all but one done", func(items *stats.Items) bool { return items.Done == 999 })
	if running := status.Report.Items.Running; len(running) != 1 || running[0].Index != 0 || running[0].Progress != 0.5 {
		t.Errorf("running: %+v", running)
	}
	close(release)
	if status := j.awaitEnd(); status.State != engine.Done || status.Report.Summary != "1,000 items" {
		t.Errorf("%s: %s", status.State, status.Report.Summary)
	}
	for i := range runs {
		if n := runs[i].Load(); (n == 0) != (i%10 == 9) || n > 1 {
			t.Fatalf("item %d ran %d times", i, n)
		}
	}
}

func TestTheBarCountsRunningItems(t *testing.T) {
	j := start(t, Runner{Total: 4, Executors: local(2, func(it *Item) error {
		if it.Index == 0 {
			return nil
		}
		it.Progress(0.25)
		return untilStopped(it)
	})})
	j.await("(1 + 2/4) of 4", func(s engine.Status) bool { return s.Progress == 0.375 })
	j.engine.Do(engine.Cancel, j.id)
	if status := j.awaitEnd(); status.State != engine.Cancelled || status.Report.Items.Failed != 0 {
		t.Errorf("%s: %s", status.State, status.Report.Summary)
	}
}

func TestFailuresAndPanicsFailOneItem(t *testing.T) {
	var mu sync.Mutex
	reasons := map[int]string{}
	j := start(t, Runner{
		Total: 6, Label: func(i int) string { return fmt.Sprint("in", i) },
		Executors: local(1, func(it *Item) error {
			switch it.Index {
			case 1:
				return errors.New("no good")
			case 2:
				panic("oops")
			case 3:
				runtime.Goexit()
			}
			return nil
		}),
		Ended: func(o *Outcome) error {
			mu.Lock()
			defer mu.Unlock()
			reasons[o.Index] = o.State.String() + " " + o.Reason
			return nil
		},
	})
	if status := j.awaitEnd(); status.Reason != "3 of 6 items failed; item 2 (in1): no good" {
		t.Errorf("%s: %s", status.State, status.Reason)
	}
	if reasons[2] != "failed panic: oops" || !strings.Contains(reasons[3], "goroutine") || reasons[5] != "done " {
		t.Error(reasons)
	}
}

func TestFailFastStopsTheRest(t *testing.T) {
	var started atomic.Int32
	j := start(t, Runner{Total: 100, FailFast: true, Executors: local(2, func(it *Item) error {
		if started.Add(1); it.Index == 1 {
			return errors.New("no good")
		}
		return untilStopped(it)
	})})
	if status := j.awaitEnd(); status.Reason != "1 of 100 items failed, 99 left undone; item 2: no good" || started.Load() != 2 {
		t.Errorf("%d started: %s", started.Load(), status.Reason)
	}
}

func TestATimeoutIsRetried(t *testing.T) {
	var attempts atomic.Int32
	j := start(t, Runner{Total: 1, Retries: 1, Timeout: time.Millisecond, Executors: local(1, func(it *Item) error {
		attempts.Add(1)
		return untilStopped(it)
	})})
	if status := j.awaitEnd(); !strings.HasSuffix(status.Reason, "timed out after 1ms") || attempts.Load() != 2 {
		t.Errorf("%d attempts: %s", attempts.Load(), status.Reason)
	}
}

func TestAFailureToRecordStopsTheJob(t *testing.T) {
	full := errors.New("disk full")
	j := start(t, Runner{Total: 10, Executors: local(1, func(*Item) error { return nil }), Ended: func(*Outcome) error { return full }})
	if status := j.awaitEnd(); !errors.Is(status.Err, full) || status.Report.Items.Done > 1 {
		t.Errorf("%s: %s", status.Report.Summary, status.Reason)
	}
}

type funcPlace func(*Item) error

func (p funcPlace) Run(it *Item) error { return p(it) }
func (funcPlace) Release()             {}

func TestExecutorsShareTheItemsAndTheLimit(t *testing.T) {
	var running, most, lost, done atomic.Int32
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	work := func(*Item) error {
		n := running.Add(1)
		defer running.Add(-1)
		if n >= 50 {
			most.Add(n - 50)
			fill()
		}
		<-full
		done.Add(1)
		return nil
	}
	j := start(t, Runner{Total: 500, Limit: 50, Executors: []Executor{
		{Width: 2, Run: work},
		{Width: 1000, Reserve: func(ctx context.Context) (Place, error) { <-ctx.Done(); return nil, ctx.Err() }},
		{Width: 1000, Reserve: func(context.Context) (Place, error) {
			return funcPlace(func(it *Item) error {
				if lost.Add(1)%3 == 0 {
					return ErrNotRun
				}
				return work(it)
			}), nil
		}},
	}})
	if status := j.awaitEnd(); status.State != engine.Done || done.Load() != 500 || most.Load() != 0 {
		t.Errorf("%s with %d runs, %d over the limit", status.State, done.Load(), most.Load())
	}
}

func TestSubtasksHaveWorkersOfTheirOwn(t *testing.T) {
	var logs, outputs [2]strings.Builder
	var yields atomic.Int64
	var finish atomic.Bool
	var values [2]string
	j := startTask(t, func(w *engine.Worker) error {
		return Runner{
			Total: 2, Ended: func(o *Outcome) error { values[o.Index] = o.Values.String(); return nil },
			Executors: local(2, func(it *Item) error {
				i := it.Index
				return it.RunSubtask(w.NewSubtask(engine.SubtaskSpec{Log: &logs[i], Stdout: &outputs[i], Task: engine.TaskFunc(func(w *engine.Worker) error {
					w.Log(fmt.Sprint("log ", i))
					w.Progress(float64(i+1) / 4)
					w.Report(engine.Report{Values: engine.Values{engine.Int("i", i)}})
					for ; !finish.Load(); yields.Add(1) {
						if err := w.Yield(); err != nil {
							return err
						}
					}
					return nil
				})}))
			}),
		}.Run(w)
	})
	j.await("their progress", func(s engine.Status) bool { return s.Progress == 0.375 })
	j.engine.Do(engine.Pause, j.id)
	j.await("no core in use", func(s engine.Status) bool { return s.State == engine.Paused && len(j.engine.Inspect().Slots) == 0 })
	paused := yields.Load()
	j.engine.Do(engine.Start, j.id)
	j.await("more work", func(engine.Status) bool { return yields.Load() > paused })
	finish.Store(true)
	if status := j.awaitEnd(); status.State != engine.Done {
		t.Fatal(status.Reason)
	}
	if got := logs[1].String() + outputs[1].String() + values[1]; got != "log 1\ni  1\ni=1" {
		t.Errorf("%q", got)
	}
}

func BenchmarkTrivialItems(b *testing.B) {
	start(b, Runner{Total: b.N, Executors: local(2, func(*Item) error { return nil })}).awaitEnd()
}

func TestItemsLeftOnOtherMachinesWaitForTheHandover(t *testing.T) {
	var started [4]atomic.Bool
	j := start(t, Runner{Total: len(started), LeftRemote: map[int]bool{0: true, 2: true}, Executors: local(1, func(it *Item) error {
		started[it.Index].Store(true)
		return nil
	})})
	status := j.awaitItems("the others done", func(items *stats.Items) bool { return items.Done >= 2 })
	if (started[0].Load() || started[2].Load()) && status.Elapsed < RemoteHandover/2 {
		t.Error("an item started that may still be running elsewhere")
	}
}
