package engine_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/resource"
)

func TestAPausedProgramFreesItsCoresAndWaitsForThemAgain(t *testing.T) {
	simulate(t, 1, func(r rig) {
		ids := r.start(engine.Spec{Task: program(1, time.Hour)}, engine.Spec{Task: program(1, time.Minute)})
		r.Do(engine.Pause, ids[0])
		pass(time.Second)
		r.want(ids[1], engine.Running)
		r.Do(engine.Start, ids[0])
		pass(time.Second)
		r.want(ids[0], engine.Waiting)
		pass(time.Minute)
		r.want(ids[0], engine.Running)
	})
}

func TestStartStraightAfterCancelContinuesTheJob(t *testing.T) {
	slowToStop := demanding{needs: engine.Needs{External: true}, TaskFunc: func(w *engine.Worker) error {
		<-w.Context().Done()
		time.Sleep(time.Second)
		return engine.ErrStopped
	}}
	for _, task := range []engine.Task{steady(time.Hour), slowToStop} {
		simulate(t, 1, func(r rig) {
			ids := r.start(engine.Spec{Name: "a", Task: task}, engine.Spec{Task: steady(0), After: []string{"a"}})
			pass(time.Second)
			r.Do(engine.Cancel, ids[0])
			r.Do(engine.Start, ids[0])
			pass(2 * time.Second)
			r.want(ids[0], engine.Running)
			r.want(ids[1], engine.Waiting)
		})
	}
}

func TestAGroupsCoresCapItsJobsAlone(t *testing.T) {
	simulate(t, 4, func(r rig) {
		began := time.Now()
		capped := []engine.Spec{{Task: steady(time.Second)}, {Task: steady(time.Second)}}
		if _, err := r.AddBatch(engine.Batch{Specs: capped, Group: &engine.Group{Cores: 1}, Start: true}); err != nil {
			r.t.Fatal(err)
		}
		free := r.run(steady(time.Second))
		if r.settle(); !near(time.Since(began), 2*time.Second, 0.05) || !near(r.status(free).Elapsed, time.Second, 0.05) {
			r.t.Errorf("all took %v, and the free job %v", time.Since(began), r.status(free).Elapsed)
		}
	})
}

func TestAHeavyJobIsNotPassedForEverButOneThatLacksASlotIs(t *testing.T) {
	simulate(t, 2, func(r rig) {
		gpu := engine.Spec{Task: program(1, time.Minute), Uses: []string{"gpu"}}
		ids := r.start(gpu, gpu, engine.Spec{Task: program(1, time.Second)}, engine.Spec{Task: program(2, time.Second)}, engine.Spec{Task: program(1, time.Second)})
		pass(10 * time.Second)
		for i, want := range []string{"running ", "waiting for gpu", "done ", "waiting for a core", "waiting for a core"} {
			if job := r.status(ids[i]); string(job.State)+" "+job.Reason != want {
				r.t.Errorf("job %d is %s %s, want %s", i, job.State, job.Reason, want)
			}
		}
	})
}

func TestReservationsKeepToTheLimitsAndLetALaterJobIn(t *testing.T) {
	simulate(t, 2, func(r rig) {
		var held, most atomic.Int32
		sweep := r.start(engine.Spec{Task: demanding{needs: engine.Needs{External: true}, TaskFunc: func(w *engine.Worker) error {
			var parts sync.WaitGroup
			defer parts.Wait()
			for range 100 {
				reservation, err := w.Reserve(context.Background(), resource.Demand{Cores: 0.5})
				if err != nil {
					return err
				}
				most.Store(max(most.Load(), held.Add(1)))
				parts.Go(func() { time.Sleep(time.Second); held.Add(-1); reservation.Release() })
			}
			return nil
		}}})[0]
		pass(1500 * time.Millisecond)
		later := r.start(engine.Spec{Task: program(1, time.Second)})[0]
		pass(3 * time.Second)
		r.want(later, engine.Done)
		r.want(sweep, engine.Running)
		if r.settle(); most.Load() != 4 {
			r.t.Errorf("%d halves of two cores were held at once", most.Load())
		}
	})
}

// A slowDraft takes a second over each save, and fails them while it is full.
type slowDraft struct {
	lossyFolder
	full atomic.Bool

	mu    sync.Mutex
	saved map[engine.ID]engine.State
}

func (d *slowDraft) Folder(i int) (engine.ID, engine.Folder) { return engine.ID(i + 1), d }
func (d *slowDraft) Commit(iter.Seq[*engine.Status]) error   { return nil }

func (d *slowDraft) Save(job *engine.Status, _ *checkpoint.Checkpoint) error {
	if time.Sleep(time.Second); d.full.Load() {
		return errors.New("the disk is full")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.saved[job.ID] = job.State
	return nil
}

func (d *slowDraft) state(id engine.ID) engine.State {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.saved[id]
}

func TestAnEndIsStoredBeforeAnythingCountsOnIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, draft := newRig(t, engine.Options{}), &slowDraft{saved: map[engine.ID]engine.State{}}
		var seen engine.State
		if _, err := r.AddBatch(engine.Batch{Draft: draft, Start: true, Specs: []engine.Spec{
			{Name: "a", Task: steady(0)},
			{After: []string{"a"}, Task: engine.TaskFunc(func(*engine.Worker) error { seen = draft.state(1); draft.full.Store(true); return nil })},
		}}); err != nil {
			t.Fatal(err)
		}
		pass(time.Second / 2)
		r.want(1, engine.Running)
		if r.settle(); seen != engine.Done || r.want(2, engine.Done).SaveError == "" {
			t.Errorf("its dependant found it stored as %q; the dependant is %+v", seen, r.status(2))
		}

		draft.full.Store(false)
		if pass(time.Minute); draft.state(2) != engine.Done || r.status(2).SaveError != "" {
			t.Errorf("a save that failed was not tried again: %+v", r.status(2))
		}
	})
}

func TestWideAndLongGraphsEnd(t *testing.T) {
	const n = 3000
	specs := []engine.Spec{{Name: "0", Task: program(1, 0)}}
	var all []string
	for i := 1; i < n; i++ { // each after the two before, which has exponentially many paths
		all = append(all, strconv.Itoa(i-1))
		specs = append(specs, engine.Spec{Name: strconv.Itoa(i), Task: program(1, 0), After: slices.Clone(all[max(i-2, 0):])})
	}
	r := newRig(t, engine.Options{})
	ids, err := r.Add(append(specs, engine.Spec{Task: program(1, 0), After: all})...)
	if err != nil {
		t.Fatal(err)
	}
	r.Do(engine.Start, ids[n], ids[n-1])
	r.settle()
	if i := slices.IndexFunc(r.Jobs(), func(job engine.Status) bool { return job.State != engine.Done }); i >= 0 {
		t.Errorf("job %d is not done", i)
	}
}

func TestNoMoreCoresAreShownInUseThanThereAre(t *testing.T) {
	simulate(t, 1, func(r rig) {
		half := demanding{needs: engine.Needs{External: true}, TaskFunc: func(w *engine.Worker) error {
			reservation, err := w.Reserve(w.Context(), resource.Demand{Cores: 0.5})
			if err == nil {
				defer reservation.Release()
				<-w.Context().Done()
			}
			return err
		}}
		r.start(engine.Spec{Task: half}, engine.Spec{Task: half}, engine.Spec{Task: steady(time.Hour)})
		pass(time.Second)
		if in := r.Inspect(); in.Running != 3 || len(in.Slots) != 1 {
			r.t.Errorf("%d jobs run on the cores %v", in.Running, in.Slots)
		}
	})
}
