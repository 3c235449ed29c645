package engine_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
)

func TestAJobThatIsDoneOrRemovedLetsGoOfItsTask(t *testing.T) {
	simulate(t, 1, func(r rig) {
		var tables []weak.Pointer[[1 << 20]byte]
		heavy := func() engine.TaskFunc {
			table := new([1 << 20]byte)
			tables = append(tables, weak.Make(table))
			return func(*engine.Worker) error { table[0]++; return nil }
		}
		ids, err := r.Add(engine.Spec{Name: "done", Task: heavy()}, engine.Spec{Name: "removed", Task: heavy()},
			engine.Spec{After: []string{"done", "removed"}, Task: steady(0)})
		if err != nil {
			r.t.Fatal(err)
		}
		r.Do(engine.Start, ids[0])
		r.Do(engine.Remove, ids[1])
		r.settle()
		pass(0)
		runtime.GC()
		for i, table := range tables {
			if table.Value() != nil {
				r.t.Errorf("the task of job %d is still in memory", ids[i])
			}
		}
	})
}

// BenchmarkQueue shows whether a job costs the loop more in a long queue.
func BenchmarkQueue(b *testing.B) {
	for _, chained := range []bool{false, true} {
		for _, n := range []int{1000, 10_000} {
			specs := make([]engine.Spec, n)
			for i := range specs {
				specs[i] = engine.Spec{Name: fmt.Sprint(i), Task: program(1, 0)}
				if chained && i > 0 {
					specs[i].After = []string{specs[i-1].Name}
				}
			}
			b.Run(fmt.Sprintf("chained=%t/jobs=%d", chained, n), func(b *testing.B) {
				for b.Loop() {
					e := engine.New(engine.Options{Cores: 2})
					ids, err := e.Add(specs...)
					if err != nil {
						b.Fatal(err)
					}
					e.Do(engine.Start, ids...)
					_ = e.Wait(b.Context())
					e.Close()
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/job")
			})
		}
	}
}

type countingStore struct {
	lossyFolder
	lastID engine.ID
	saves  atomic.Int64
}

func (s *countingStore) Create() (engine.ID, engine.Folder, error) {
	s.lastID++
	return s.lastID, s, nil
}
func (s *countingStore) Save(*engine.Status, *checkpoint.Checkpoint) error {
	s.saves.Add(1)
	return nil
}

func TestAJobThatHasHadNoTurnIsNotSavedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(countingStore)
		r := newRig(t, engine.Options{Cores: 1, Store: store})
		r.start(slices.Repeat([]engine.Spec{{Task: engine.TaskFunc(func(w *engine.Worker) error {
			time.Sleep(3 * time.Second) // one long turn
			return compute(w, time.Hour)
		})}}, 20)...)
		pass(20 * time.Second)
		// The first save of each, and at most one in each two seconds for those that have run.
		if saves := store.saves.Load(); saves < 20+8 || saves > 20+20 {
			t.Errorf("%d saves", saves)
		}
	})
}
