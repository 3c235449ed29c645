package engine_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
)

func TestAPanicFailsOnlyItsJob(t *testing.T) {
	for name, task := range map[string]engine.TaskFunc{
		"in Run": func(*engine.Worker) error { panic("boom") },
		"in a lane": func(w *engine.Worker) error {
			return w.Parallel(100, func(w *engine.Worker, lane, _ int) error {
				if lane == 1 {
					panic("boom")
				}
				return compute(w, time.Hour)
			})
		},
		"in Fold": func(w *engine.Worker) error {
			plan := countTo(100, new(tally))
			plan.Fold = func(*engine.Worker, span) error { panic("boom") }
			return engine.Divide(w, plan)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 2, func(r rig) {
				other, id := r.run(steady(time.Second)), r.run(task)
				r.settle()
				r.want(other, engine.Done)
				if job := r.want(id, engine.Failed); job.Reason != "panic: boom" || !strings.Contains(job.Stack, "control_test.go") {
					r.t.Errorf("reason %q, stack %q", job.Reason, job.Stack)
				}
			})
		})
	}
}

func TestGoexitFailsTheJob(t *testing.T) {
	simulate(t, 1, func(r rig) {
		id := r.run(func(*engine.Worker) error { runtime.Goexit(); return nil })
		r.settle()
		r.want(id, engine.Failed)
	})
}

func TestAJobOutlastsItsLanesEvenAfterAGoexit(t *testing.T) {
	simulate(t, 2, func(r rig) {
		var laneEnded atomic.Bool
		id := r.run(func(w *engine.Worker) error {
			return w.Parallel(100, func(_ *engine.Worker, lane, _ int) error {
				if time.Sleep(time.Millisecond); lane == 0 {
					runtime.Goexit()
				}
				time.Sleep(time.Second)
				laneEnded.Store(true)
				return nil
			})
		})
		r.settle()
		if r.want(id, engine.Failed); !laneEnded.Load() {
			r.t.Error("the job ended while one of its lanes ran")
		}
		pass(time.Second)
	})
}

func TestAPausedJobHoldsNothingAndKeepsItsETA(t *testing.T) {
	for name, hold := range map[string]func(r rig, id engine.ID) (release func()){
		"pause": func(r rig, id engine.ID) func() {
			r.Do(engine.Pause, id)
			return func() { r.Do(engine.Start, id) }
		},
		"suspend": func(r rig, _ engine.ID) func() { return r.Suspend() },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(r rig) {
				id := r.run(steady(10 * time.Second))
				pass(4 * time.Second)
				release := hold(r, id)
				pass(time.Hour)
				if slots := r.Inspect().Slots; len(slots) != 0 {
					r.t.Errorf("slots %v", slots)
				}
				release()
				pass(time.Second)
				job := r.want(id, engine.Running)
				if !near(job.ETA, 5*time.Second, 0.05) || !near(job.Elapsed, 5*time.Second, 0.05) || !near(job.Rate, 1000, 0.05) {
					r.t.Errorf("ETA %v, elapsed %v, rate %v", job.ETA, job.Elapsed, job.Rate)
				}
			})
		})
	}
}

func TestETAFollowsTheShareOfCores(t *testing.T) {
	simulate(t, 1, func(r rig) {
		id := r.run(steady(30 * time.Second))
		pass(20 * time.Second)
		r.run(steady(time.Hour))
		pass(4 * time.Second)
		if eta := r.status(id).ETA; !near(eta, 16*time.Second, 0.1) {
			r.t.Errorf("ETA %v with 8 s of work left on half a core", eta)
		}
	})
}

func TestCancelThenContinueLosesNothing(t *testing.T) {
	for _, paused := range []bool{false, true} {
		simulate(t, 1, func(r rig) {
			id := r.run(steady(10 * time.Second))
			pass(7 * time.Second)
			if paused {
				r.Do(engine.Pause, id)
				pass(time.Second)
			}
			r.Do(engine.Cancel, id)
			pass(2 * time.Millisecond)
			r.want(id, engine.Cancelled)
			r.Do(engine.Start, id)
			r.settle()
			if job := r.want(id, engine.Done); !near(job.Elapsed, 10*time.Second, 0.01) || job.Progress != 1 {
				r.t.Errorf("elapsed %v, progress %v", job.Elapsed, job.Progress)
			}
		})
	}
}

func TestProgressIsNeverWholeOrInventedBeforeTheEnd(t *testing.T) {
	simulate(t, 2, func(r rig) {
		silent := r.run(func(w *engine.Worker) error { return compute(w, time.Hour) })
		boastful := r.run(func(w *engine.Worker) error { w.Progress(1); return compute(w, time.Hour) })
		pass(time.Second)
		if job := r.status(silent); job.HasProgress || job.ETA != 0 {
			r.t.Errorf("silent job: progress %v, ETA %v", job.HasProgress, job.ETA)
		}
		if job := r.status(boastful); job.Progress >= 1 {
			r.t.Errorf("progress %v", job.Progress)
		}
	})
}

func TestAnExternalTaskGetsItsSignals(t *testing.T) {
	simulate(t, 1, func(r rig) {
		signals := make(chan engine.Signal, 10)
		var got []engine.Signal
		id := r.start(engine.Spec{Task: demanding{needs: engine.Needs{External: true}, TaskFunc: func(w *engine.Worker) error {
			w.OnSignal(func(signal engine.Signal) { signals <- signal })
			return w.Wait(func(ctx context.Context) error {
				for !slices.Contains(got, engine.SignalKill) {
					got = append(got, <-signals)
				}
				return ctx.Err()
			})
		}}})[0]
		for _, action := range []engine.Action{engine.Start, engine.Pause, engine.Start, engine.Cancel} {
			r.Do(action, id)
			pass(time.Second)
		}
		if !r.want(id, engine.Running).Stopping {
			r.t.Error("not marked as stopping")
		}
		r.Do(engine.Cancel, id)
		r.settle()
		r.want(id, engine.Cancelled)
		if want := []engine.Signal{engine.SignalPause, engine.SignalResume, engine.SignalKill}; !slices.Equal(got, want) {
			r.t.Errorf("signals %v, want %v", got, want)
		}
	})
}

func TestCloseInterruptsWhatIsAlive(t *testing.T) {
	simulate(t, 1, func(r rig) {
		ids := r.start(engine.Spec{Task: steady(time.Hour)}, engine.Spec{Task: steady(time.Hour), Delay: time.Hour})
		pass(time.Second)
		r.Close()
		for _, id := range ids {
			r.want(id, engine.Interrupted)
		}
		if _, err := r.Add(engine.Spec{Task: steady(1)}); !errors.Is(err, engine.ErrClosed) {
			r.t.Errorf("Add after Close: %v", err)
		}
	})
}

func TestRemoveStopsAndForgetsAJob(t *testing.T) {
	simulate(t, 1, func(r rig) {
		events := r.Subscribe(engine.Latest)
		id := r.run(steady(time.Hour))
		pass(time.Second)
		r.Do(engine.Remove, id)
		r.settle()
		batch, _ := events.Next(r.t.Context())
		if last := batch[len(batch)-1]; last.Type != engine.Removed || last.Job.ID != id || len(r.Jobs()) != 0 {
			r.t.Errorf("last event %+v, jobs %v", last, r.Jobs())
		}
	})
}

var cycles = flag.Int("cycles", 500, "start, pause and cancel cycles in TestRandomActionsLoseNoWork")

// This one runs on real threads, for the race detector's sake.
func TestRandomActionsLoseNoWork(t *testing.T) {
	r := newRig(t, engine.Options{Cores: 2})
	random := rand.New(rand.NewPCG(1, 2))
	const total, cyclesPerJob = 20_000, 50
	for range *cycles / cyclesPerJob {
		var state *tally
		id := r.run(func(w *engine.Worker) error {
			state = new(tally)
			plan := countTo(total, state)
			plan.Kernel.Compute = func(w *engine.Worker, unit span, emit engine.Emit[span, span]) (span, error) {
				for ; unit.To-unit.From > 1; unit.From++ {
					if err := emit(span{unit.From, unit.From + 1}, span{unit.From + 1, unit.To}); err != nil {
						return span{}, err
					}
				}
				return unit, w.Parallel(4, func(w *engine.Worker, _, _ int) error { return w.Yield() })
			}
			return engine.Divide(w, plan)
		})
		for range cyclesPerJob {
			for _, action := range []engine.Action{engine.Start, engine.Pause, engine.Start, engine.Cancel} {
				r.Do(action, id)
				for range random.IntN(8) {
					r.Inspect()
				}
			}
		}
		r.settle()
		r.Do(engine.Start, id)
		r.settle()
		if r.want(id, engine.Done); state.Through != total {
			t.Fatalf("folded through %d", state.Through)
		}
		r.Do(engine.Remove, id)
	}
}
