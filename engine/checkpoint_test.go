package engine_test

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
)

func streaming(path string, task engine.TaskFunc) engine.Spec {
	return engine.Spec{Name: "list", Output: path, Task: demanding{task, engine.Needs{Output: engine.OutputStream}}}
}

// interruptOften cancels and continues a job until it ends by itself.
func (r rig) interruptOften(id engine.ID, period time.Duration) {
	for range 100 {
		pass(period)
		r.Do(engine.Cancel, id)
		r.settle()
		if r.status(id).State != engine.Cancelled {
			return
		}
		r.Do(engine.Start, id)
	}
}

func TestWhatSurroundsDivideIsWrittenOnce(t *testing.T) {
	simulate(t, 2, func(r rig) {
		path, runs := filepath.Join(r.t.TempDir(), "list"), 0
		id := r.start(streaming(path, func(w *engine.Worker) error {
			fmt.Fprintln(w, "start")
			if err := lister(path).Task.Run(w); err != nil {
				return err
			}
			fmt.Fprintln(w, "end")
			if runs++; runs == 1 {
				return errors.New("not yet")
			}
			return nil
		}))[0]
		r.settle()
		r.Do(engine.Start, id)
		r.settle()
		if r.want(id, engine.Done); contents(path) != "start\n"+wholeList()+"end\n" {
			r.t.Errorf("the list is %q", contents(path))
		}
	})
}

func TestKeepAroundDivideLosesNeitherCheckpoint(t *testing.T) {
	simulate(t, 2, func(r rig) {
		path := filepath.Join(r.t.TempDir(), "list")
		id := r.start(streaming(path, func(w *engine.Worker) error {
			var footers int
			if err := engine.Keep(w, 1, &footers); err != nil {
				return err
			}
			if err := compute(w, 50*time.Millisecond); err != nil {
				return err
			}
			if err := lister(path).Task.Run(w); err != nil {
				return err
			}
			for ; footers < 5; footers++ {
				if err := compute(w, 100*time.Millisecond); err != nil {
					return err
				}
				fmt.Fprintln(w, "end")
			}
			return nil
		}))[0]
		for _, d := range []time.Duration{500, 20} { // inside Divide, then before it
			pass(d * time.Millisecond)
			r.Do(engine.Cancel, id)
			r.settle()
			r.Do(engine.Start, id)
		}
		r.interruptOften(id, 300*time.Millisecond)
		if r.want(id, engine.Done); contents(path) != wholeList()+strings.Repeat("end\n", 5) {
			r.t.Errorf("the list is %q", contents(path))
		}
	})
}

func TestWhatATaskDoesOnItsWayOutIsNoPartOfTheCheckpoint(t *testing.T) {
	simulate(t, 1, func(r rig) {
		path := filepath.Join(r.t.TempDir(), "values")
		id := r.start(engine.Spec{Output: path, Task: engine.TaskFunc(func(w *engine.Worker) error {
			defer fmt.Fprintln(w, "end")
			return steady(time.Second)(w)
		})})[0]
		r.interruptOften(id, 300*time.Millisecond)
		if r.want(id, engine.Done); contents(path) != "end\n" {
			r.t.Errorf("the file is %q", contents(path))
		}
	})
}

// A fakeFolder is a store of one job, whose writes a test can slow down or fail.
type fakeFolder struct {
	lossyFolder
	blobTime time.Duration
	blob     strings.Builder
	full     atomic.Bool
}

func (f *fakeFolder) Create() (engine.ID, engine.Folder, error) { return 1, f, nil }

func (f *fakeFolder) Save(job *engine.Status, from *checkpoint.Checkpoint) error {
	if f.full.Load() {
		return errors.New("the disk is full")
	}
	return f.lossyFolder.Save(job, from)
}

func (f *fakeFolder) WriteBlob(write func(io.Writer) error) (checkpoint.Blob, error) {
	time.Sleep(f.blobTime)
	f.blob.Reset()
	return checkpoint.Blob{}, write(&f.blob)
}

func (f *fakeFolder) OpenBlob(checkpoint.Blob) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(f.blob.String())), nil
}

func TestAContinuedTaskThatTellsNoProgressShowsNone(t *testing.T) {
	simulate(t, 1, func(r rig) {
		id := r.run(func(w *engine.Worker) error { return errors.Join(engine.Keep(w, 1, new(int)), compute(w, time.Minute)) })
		pass(1500 * time.Millisecond)
		r.Do(engine.Cancel, id)
		r.settle()
		r.Do(engine.Start, id)
		if pass(time.Second); r.want(id, engine.Running).HasProgress {
			r.t.Error("it has progress")
		}
	})
}

func TestAStopDuringASaveKeepsTheStateOfThatYield(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := &fakeFolder{blobTime: time.Second}
		r := newRig(t, engine.Options{Store: folder})
		id := r.run(func(w *engine.Worker) error {
			state := "whole"
			defer func() { state = "torn" }()
			return errors.Join(engine.Keep(w, 1, &state), compute(w, time.Minute))
		})
		pass(1500 * time.Millisecond)
		r.Do(engine.Cancel, id)
		r.settle()
		if got := strings.TrimSpace(folder.blob.String()); got != `"whole"` {
			t.Errorf("saved %s", got)
		}
	})
}

// Simulated time stands still while the loop spins, so this would never end.
func TestTheLoopSleepsWhileAJobToBeRetriedIsSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, engine.Options{Store: &fakeFolder{blobTime: 5 * time.Second}})
		id := r.start(engine.Spec{Task: steady(time.Hour), Timeout: time.Second / 2, Retries: 1})[0]
		r.settle()
		r.want(id, engine.Cancelled)
	})
}

func TestClosingSavesAJobWhoseLastSaveFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := new(fakeFolder)
		folder.full.Store(true)
		r := newRig(t, engine.Options{Store: folder})
		id := r.run(steady(time.Hour))
		pass(3 * time.Second)
		r.Do(engine.Cancel, id)
		r.settle()
		folder.full.Store(false)
		r.Close()
		if folder.record.State != engine.Cancelled || folder.record.Checkpoint == nil {
			t.Errorf("the store has %+v", folder.record)
		}
	})
}

func TestAJobThatNeverOpenedItsOutputLeavesAnothersAlone(t *testing.T) {
	path, folder := filepath.Join(t.TempDir(), "values"), new(fakeFolder)
	spec := engine.Spec{Output: path, Task: engine.TaskFunc(func(*engine.Worker) error { return nil })}
	first := newRig(t, engine.Options{Store: folder})
	ids, err := first.Add(spec)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path+".partial", "another job's")
	first.Do(engine.Start, ids...)
	first.settle()

	second := newRig(t, engine.Options{})
	spec.Stored = folder.stored(folder)
	id := second.start(spec)[0]
	second.settle()
	if second.want(id, engine.Failed); contents(path+".partial") != "another job's" {
		t.Errorf("the file is %q", contents(path+".partial"))
	}
}

func TestARunThatWritesNothingKeepsWhatTheLastOneWrote(t *testing.T) {
	simulate(t, 1, func(r rig) {
		path := filepath.Join(r.t.TempDir(), "text")
		var text string
		failure := errors.New("failed")
		id := r.start(engine.Spec{Output: path, Delay: time.Second, Task: demanding{func(w *engine.Worker) error {
			if text != "" {
				fmt.Fprint(w, text)
			}
			return failure
		}, engine.Needs{Output: engine.OutputWhole}}})[0]
		for _, step := range []struct{ writes, leaves string }{{"a long text", "a long text"}, {"", "a long text"}, {"short", "short"}} {
			text = step.writes
			r.Do(engine.Start, id)
			if r.settle(); contents(path+".partial") != step.leaves {
				r.t.Errorf("after writing %q the file is %q", text, contents(path+".partial"))
			}
		}
		text, failure = "", nil
		r.Do(engine.Start, id)
		r.settle()
		if r.want(id, engine.Done); contents(path) != "" {
			r.t.Errorf("the file is %q", contents(path))
		}
	})
}

func keeping[S any](w *engine.Worker) error { return engine.Keep(w, 1, new(S)) }

func TestStateThatJSONWouldChangeIsRefused(t *testing.T) {
	type hidden struct{ count int } //nolint:unused // its presence is the point
	type tree struct {
		tally
		Children []*tree
		Sum      big.Int
		When     map[string]time.Time
		Cache    func() `json:"-"`
	}
	for want, task := range map[string]engine.TaskFunc{
		"":             keeping[tree],
		"hidden.count": keeping[map[string][]*hidden],
		"interface":    keeping[struct{ Value any }],
		"big.Int":      keeping[map[string]big.Int],
		"unexported": func(w *engine.Worker) error {
			return engine.Divide(w, engine.Plan[int, int, hidden]{Next: func(int, int) (int, bool) { return 0, false }})
		},
	} {
		simulate(t, 1, func(r rig) {
			id := r.run(task)
			r.settle()
			if reason := r.status(id).Reason; !strings.Contains(reason, want) || want == "" && reason != "" {
				r.t.Errorf("got %q, want %q", reason, want)
			}
		})
	}
}

func TestAResumedStateOwesNothingToTheStartingOne(t *testing.T) {
	simulate(t, 1, func(r rig) {
		var steps int
		id := r.run(func(w *engine.Worker) error {
			state := struct {
				Todo map[int]bool
				Step time.Duration `json:"-"`
			}{map[int]bool{1: true, 2: true, 3: true}, 200 * time.Millisecond}
			if err := engine.Keep(w, 1, &state); err != nil {
				return err
			}
			for item := range state.Todo {
				if err := compute(w, state.Step); err != nil {
					return err
				}
				delete(state.Todo, item)
				steps++
			}
			return nil
		})
		r.interruptOften(id, 300*time.Millisecond)
		if job := r.want(id, engine.Done); steps != 3 || job.Elapsed < 600*time.Millisecond {
			r.t.Errorf("%d steps in %v", steps, job.Elapsed)
		}
	})
}
