package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
)

func TestAJobIsPausingUntilItsTaskHalts(t *testing.T) {
	sleep := func(context.Context) error { time.Sleep(5 * time.Second); return nil }
	for name, step := range map[string]func(w *engine.Worker) error{
		"inside Wait":    func(w *engine.Worker) error { return w.Wait(sleep) },
		"before a Yield": func(w *engine.Worker) error { _ = sleep(w.Context()); return w.Yield() },
		"after a Write": func(w *engine.Worker) error {
			_, _ = w.Write([]byte("x"))
			_ = sleep(w.Context())
			return w.Yield()
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(r rig) {
				id := r.start(engine.Spec{Output: "/dev/null", Task: engine.TaskFunc(func(w *engine.Worker) error {
					for w.Context().Err() == nil {
						if err := step(w); err != nil {
							return err
						}
					}
					return w.Context().Err()
				})})[0]
				pass(time.Second)
				r.Do(engine.Pause, id)
				if pass(time.Second); !r.want(id, engine.Paused).Pausing {
					r.t.Error("shown as paused while it runs on")
				}
				if pass(4 * time.Second); r.want(id, engine.Paused).Pausing {
					r.t.Error("still pausing after it has halted")
				}
				r.Do(engine.Cancel, id)
				r.settle()
				r.want(id, engine.Cancelled)
			})
		})
	}
}

func TestASlowSignalHandlerHoldsUpOnlyItsOwnJob(t *testing.T) {
	simulate(t, 1, func(r rig) {
		frozen := make(chan struct{})
		id := r.start(engine.Spec{Task: demanding{needs: engine.Needs{External: true}, TaskFunc: func(w *engine.Worker) error {
			w.OnSignal(func(engine.Signal) { <-frozen })
			<-w.Context().Done()
			return w.Context().Err()
		}}})[0]
		pass(time.Second)
		r.Do(engine.Pause, id)
		if pass(time.Second); !r.want(id, engine.Paused).Pausing {
			r.t.Error("shown as paused before its program is")
		}
		close(frozen)
		if pass(time.Second); r.want(id, engine.Paused).Pausing {
			r.t.Error("still pausing")
		}
	})
}

func TestASlowNextLeavesTheLoopFree(t *testing.T) {
	simulate(t, 2, func(r rig) {
		release := make(chan struct{})
		id := r.run(func(w *engine.Worker) error {
			plan := countTo(1000, new(tally))
			next := plan.Next
			plan.Next = func(i int, previous span) (span, bool) {
				if i == 3 {
					<-release
				}
				return next(i, previous)
			}
			return engine.Divide(w, plan)
		})
		if pass(time.Minute); r.want(id, engine.Running).Progress == 0 {
			r.t.Error("no progress is shown")
		}
		close(release)
		r.settle()
		r.want(id, engine.Done)
	})
}

func TestKeepSavesATaskThatWorksInParallelOrInWait(t *testing.T) {
	for name, work := range map[string]func(*engine.Worker) error{
		"Parallel": func(w *engine.Worker) error {
			return w.Parallel(2, func(w *engine.Worker, _, _ int) error { return compute(w, 100*time.Millisecond) })
		},
		"Wait": func(w *engine.Worker) error {
			return w.Wait(func(ctx context.Context) error { time.Sleep(100 * time.Millisecond); return ctx.Err() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 2, func(r rig) {
				resumedAt := make(chan int, 2)
				id := r.run(func(w *engine.Worker) error {
					var step int
					err := engine.Keep(w, 1, &step)
					for resumedAt <- step; err == nil; err = w.Yield() {
						if err := work(w); err != nil {
							return err
						}
						step++
					}
					return err
				})
				pass(10*time.Second + 50*time.Millisecond)
				r.Do(engine.Cancel, id)
				r.settle()
				r.Do(engine.Start, id)
				if <-resumedAt; <-resumedAt < 98 {
					r.t.Error("it went back by more than two of its 100 steps")
				}
			})
		})
	}
}
