package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/remote"
)

type span struct{ From, To int }

type tally struct{ Through int }

// countTo folds the spans of [0, total), and fails unless each comes exactly
// once and in order. A number takes 1 to 3 ms, so units finish out of order.
func countTo(total int, state *tally) engine.Plan[tally, span, span] {
	return engine.Plan[tally, span, span]{
		State: state,
		Next: func(_ int, previous span) (span, bool) {
			return span{previous.To, min(previous.To+50, total)}, previous.To < total
		},
		Weight: func(unit span) float64 { return float64(unit.To - unit.From) },
		Total:  float64(total),
		Kernel: engine.Kernel[span, span]{
			Compute: func(w *engine.Worker, unit span, emit engine.Emit[span, span]) (span, error) {
				for {
					piece := span{unit.From, min(unit.From+10, unit.To)}
					if err := compute(w, time.Duration(10+unit.To/50%3*10)*time.Millisecond); err != nil || piece == unit {
						return piece, err
					}
					unit.From = piece.To
					if err := emit(piece, unit); err != nil {
						return span{}, err
					}
				}
			},
		},
		Fold: func(_ *engine.Worker, piece span) error {
			if piece.From != state.Through {
				return fmt.Errorf("folding %v after %d", piece, state.Through)
			}
			state.Through = piece.To
			return nil
		},
	}
}

func TestEachPieceIsFoldedOnceInOrderThroughAnyCancels(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		simulate(t, 1+random.IntN(5), func(r rig) {
			var state *tally
			id := r.run(func(w *engine.Worker) error {
				state = new(tally)
				plan := countTo(1000, state)
				plan.Bulky, plan.Window, plan.Size = seed%2 == 0, 3, func(span) int { return 1 }
				return engine.Divide(w, plan)
			})
			for r.status(id).State.Alive() {
				pass(time.Duration(random.IntN(200)) * time.Millisecond)
				r.Do(engine.Cancel, id)
				r.settle()
				if r.status(id).State == engine.Cancelled {
					r.Do(engine.Start, id)
				}
			}
			if r.want(id, engine.Done); state.Through != 1000 {
				r.t.Errorf("seed %d: folded through %d", seed, state.Through)
			}
		})
	}
}

func TestProgressComesFromWeights(t *testing.T) {
	simulate(t, 2, func(r rig) {
		id := r.run(func(w *engine.Worker) error { return engine.Divide(w, countTo(10_000, new(tally))) })
		pass(4 * time.Second)
		if job := r.status(id); !near(job.Progress, 0.4, 0.05) || !near(job.ETA, 6*time.Second, 0.1) {
			r.t.Errorf("progress %v, ETA %v", job.Progress, job.ETA)
		}
	})
}

func TestASlowReaderHoldsBackOnlyItsJob(t *testing.T) {
	simulate(t, 2, func(r rig) {
		reader, writer := io.Pipe()
		defer reader.Close()
		var computed atomic.Int64
		slow := r.start(engine.Spec{Stdout: writer, Task: demanding{needs: engine.Needs{Output: engine.OutputStream}, TaskFunc: func(w *engine.Worker) error {
			plan := countTo(100_000, new(tally))
			plan.Window, plan.Size = 10, func(span) int { computed.Add(1); return 1 }
			plan.Fold = func(w *engine.Worker, _ span) error {
				_, err := w.Write([]byte("x"))
				return err
			}
			return engine.Divide(w, plan)
		}}})[0]
		pass(time.Minute)
		if n, slots := computed.Load(), r.Inspect().Slots; n > 12 || len(slots) > 0 {
			r.t.Errorf("%d pieces are in memory, and slots %v are held", n, slots)
		}
		r.Do(engine.Cancel, slow)
		r.settle()
		r.want(slow, engine.Cancelled)

		r.Do(engine.Start, slow)
		r.settle()
		if job := r.want(slow, engine.Failed); job.Err == nil {
			r.t.Error("a list that went to a pipe was continued")
		}
	})
}

func TestInnerStateOfAnotherVersionRestartsOnlyItsUnit(t *testing.T) {
	for version, want := range map[int]time.Duration{1: 3 * time.Second, 2: 3500 * time.Millisecond} {
		simulate(t, 1, func(r rig) {
			kernelVersion := 1
			id := r.run(func(w *engine.Worker) error {
				plan := countTo(150, new(tally))
				plan.Kernel.Compute = func(w *engine.Worker, unit span, _ engine.Emit[span, span]) (span, error) {
					var step int
					err := engine.Keep(w, kernelVersion, &step)
					for ; step < 1000 && err == nil; step++ {
						err = compute(w, time.Millisecond)
					}
					return unit, err
				}
				return engine.Divide(w, plan)
			})
			pass(1500 * time.Millisecond)
			r.Do(engine.Cancel, id)
			r.settle()
			kernelVersion = version
			r.Do(engine.Start, id)
			r.settle()
			if job := r.want(id, engine.Done); !near(job.Elapsed, want, 0.01) {
				r.t.Errorf("version %d: took %v, want %v", version, job.Elapsed, want)
			}
		})
	}
}

func TestParallelVisitsEachIndexOnce(t *testing.T) {
	r := newRig(t, engine.Options{Cores: 3})
	visits, perLane := make([]int, 10_000), make([]int, 3)
	id := r.run(func(w *engine.Worker) error {
		return w.Parallel(len(visits), func(_ *engine.Worker, lane, i int) error {
			visits[i]++
			perLane[lane]++
			return nil
		})
	})
	r.settle()
	r.want(id, engine.Done)
	for i, n := range visits {
		if n != 1 {
			t.Fatalf("index %d was visited %d times", i, n)
		}
	}
	if sum := perLane[0] + perLane[1] + perLane[2]; sum != len(visits) {
		t.Errorf("lanes overlapped: they counted %d", sum)
	}
}

func BenchmarkYield(b *testing.B) {
	e := engine.New(engine.Options{})
	defer e.Close()
	ids, _ := e.Add(engine.Spec{Task: engine.TaskFunc(func(w *engine.Worker) (err error) {
		for i := 0; i < b.N && err == nil; i++ {
			err = w.Yield()
		}
		return err
	})})
	e.Do(engine.Start, ids...)
	if err := e.Wait(b.Context()); err != nil {
		b.Fatal(err)
	}
}

// An absentCluster takes one unit, and loses it with its last worker.
type absentCluster struct{ remote.Cluster }

func (absentCluster) Capacity() (int, <-chan struct{}) { return 1, nil }

func (absentCluster) Compute(ctx context.Context, _ remote.Call, _ func(remote.Heartbeat) bool) (json.RawMessage, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAFullWindowNeverWaitsForAnotherMachine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, engine.Options{Cores: 2, Cluster: absentCluster{}})
		id := r.run(func(w *engine.Worker) error {
			plan := countTo(1000, new(tally))
			plan.Kernel.Name, plan.Window, plan.Size = "count", 3, func(span) int { return 1 }
			return engine.Divide(w, plan)
		})
		pass(time.Minute)
		r.want(id, engine.Done)
	})
}

// A desertedCluster is an absentCluster that knows it.
type desertedCluster struct {
	absentCluster
	capacity atomic.Int64
}

func (c *desertedCluster) Capacity() (int, <-chan struct{}) { return int(c.capacity.Load()), nil }

func TestTheUnitsOfTheLastWorkerAreTakenBackWhenItIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := new(desertedCluster)
		cluster.capacity.Store(1)
		r := newRig(t, engine.Options{Cores: 1, Cluster: cluster})
		var through atomic.Int64
		r.run(func(w *engine.Worker) error {
			plan := countTo(10_000, new(tally))
			plan.Kernel.Name = "count"
			plan.Fold = func(_ *engine.Worker, piece span) error { through.Store(int64(piece.To)); return nil }
			return engine.Divide(w, plan)
		})
		pass(time.Second)
		cluster.capacity.Store(0)
		if pass(time.Second); through.Load() < 500 {
			t.Errorf("the results stop at %d", through.Load())
		}
	})
}
