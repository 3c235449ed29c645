package engine_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/output"
	"github.com/quern-tui/quern/engine/storage"
)

func lister(path string) engine.Spec {
	return engine.Spec{Name: "list", Output: path, Task: demanding{needs: engine.Needs{Output: engine.OutputStream}, TaskFunc: func(w *engine.Worker) error {
		plan := countTo(1000, new(tally))
		plan.Bulky = true
		plan.Fold = func(w *engine.Worker, piece span) error {
			_, err := fmt.Fprintln(w, piece.From)
			return err
		}
		return engine.Divide(w, plan)
	}}}
}

func wholeList() string {
	var list strings.Builder
	for i := 0; i < 1000; i += 10 {
		fmt.Fprintln(&list, i)
	}
	return list.String()
}

func contents(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAContinuedFileIsExactOrUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(partial string) string
		want engine.State
	}{
		"as it was":          {func(s string) string { return s }, engine.Done},
		"a crash's tail":     {func(s string) string { return wholeList()[:len(s)+25] }, engine.Done},
		"a power cut's tail": {func(s string) string { return s + "\x00\x00\x00" }, engine.Done},
		"edited":             {func(s string) string { return "7" + s[1:] }, engine.Failed},
		"shortened":          {func(s string) string { return s[:len(s)-1] }, engine.Failed},
		"appended to":        {func(s string) string { return s + "my note\n" }, engine.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 2, func(r rig) {
				path := filepath.Join(r.t.TempDir(), "list")
				id := r.start(lister(path))[0]
				pass(time.Second / 2)
				r.Do(engine.Cancel, id)
				r.settle()
				edited := c.edit(contents(path + ".partial"))
				write(r.t, path+".partial", edited)
				r.Do(engine.Start, id)
				r.settle()

				job := r.want(id, c.want)
				if c.want == engine.Done && (contents(path) != wholeList() || contents(path+".partial") != "") {
					r.t.Errorf("the list is %q", contents(path))
				}
				if c.want == engine.Failed && (contents(path+".partial") != edited || !strings.Contains(job.Reason, "has changed")) {
					r.t.Errorf("reason %q, file %q", job.Reason, contents(path+".partial"))
				}
			})
		})
	}
}

func TestOutputNeverReplacesAFileUnasked(t *testing.T) {
	simulate(t, 1, func(r rig) {
		dir := r.t.TempDir()
		old, fresh := filepath.Join(dir, "old"), filepath.Join(dir, "fresh")
		write(r.t, old, "precious")
		write(r.t, old+"2.partial", "half")
		huge := lister(fresh)
		huge.Task = demanding{needs: engine.Needs{Output: engine.OutputStream, OutputBytes: 1 << 62}}
		for want, batch := range map[string][]engine.Spec{
			"Spec.Force":         {lister(old)},
			"an unfinished job":  {lister(old + "2")},
			"is a folder":        {lister(dir)},
			"cannot write in":    {lister(filepath.Join(dir, "missing", "list"))},
			"already the output": {lister(fresh), lister(fresh)},
			"about 4.6 EB":       {huge},
		} {
			if _, err := r.Add(batch...); err == nil || !strings.Contains(err.Error(), want) {
				r.t.Errorf("got %v, want %q", err, want)
			}
		}

		forced := lister(old)
		forced.Force = true
		ids := r.start(forced, lister(fresh))
		pass(time.Second)
		write(r.t, fresh, "made meanwhile")
		if contents(old) != "precious" {
			r.t.Error("the file was replaced before the job was done")
		}
		r.settle()
		r.want(ids[1], engine.Failed)
		if contents(old) != wholeList() || contents(fresh) != "made meanwhile" || contents(fresh+".partial") != wholeList() {
			r.t.Errorf("files hold %q and %q", contents(old), contents(fresh))
		}
	})
}

// A lossyFolder keeps the last record that is not done, as after a crash just before that one.
type lossyFolder struct {
	storage.Temporary
	record engine.Stored
}

func (f *lossyFolder) Create() (engine.ID, engine.Folder, error) { return 1, f, nil }
func (f *lossyFolder) Remove(engine.ID) error                    { return nil }

// stored is the job as it was last saved, to be continued in folder.
func (f *lossyFolder) stored(folder engine.Folder) *engine.Stored {
	return &engine.Stored{Status: f.record.Status, Checkpoint: f.record.Checkpoint, Folder: folder}
}

func (f *lossyFolder) Save(job *engine.Status, from *checkpoint.Checkpoint) error {
	if job.State != engine.Done {
		f.record = engine.Stored{Status: *job, Checkpoint: from}
	}
	return nil
}

func TestACrashOnEitherSideOfTheRenameLosesNothing(t *testing.T) {
	for _, renamed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			path, folder := filepath.Join(t.TempDir(), "list"), new(lossyFolder)
			first := newRig(t, engine.Options{Cores: 1, Store: folder})
			first.start(lister(path))
			first.settle()
			if !renamed {
				if err := os.Rename(path, path+".partial"); err != nil {
					t.Fatal(err)
				}
			}

			second := newRig(t, engine.Options{})
			id := second.start(engine.Spec{
				Output: path, Stored: folder.stored(folder),
				Task: demanding{func(*engine.Worker) error { panic("computed again") }, engine.Needs{Output: engine.OutputWhole}},
			})[0]
			second.settle()
			if second.want(id, engine.Done); contents(path) != wholeList() {
				t.Errorf("the list is %q", contents(path))
			}
		})
	}
}

func TestATaskThatWritesNothingOutputsItsValues(t *testing.T) {
	simulate(t, 1, func(r rig) {
		var out strings.Builder
		r.start(engine.Spec{Stdout: &out, Task: engine.TaskFunc(func(w *engine.Worker) error {
			w.Report(engine.Report{Values: engine.Values{engine.Int("count", 4), engine.Ints("last", []uint64{5, 7})}})
			time.Sleep(250 * time.Millisecond)
			return w.Milestone(engine.Int("count", 2))
		})})
		r.settle()
		if want := "count=2 elapsed=0.250s\ncount  4\nlast   5,7\n"; out.String() != want {
			r.t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestATaskWithNoValuesOutputsItsSummary(t *testing.T) {
	simulate(t, 1, func(r rig) {
		var out strings.Builder
		r.start(engine.Spec{Stdout: &out, Task: engine.TaskFunc(func(w *engine.Worker) error {
			w.Report(engine.Report{Summary: "all is well"})
			return nil
		})})
		if r.settle(); out.String() != "all is well\n" {
			r.t.Errorf("got %q", out.String())
		}
	})
}

func TestAStreamNeverGetsTwoAttempts(t *testing.T) {
	for retries := range 2 {
		simulate(t, 1, func(r rig) {
			var out strings.Builder
			id := r.start(engine.Spec{Stdout: &out, Retries: retries, Task: demanding{needs: engine.Needs{Output: engine.OutputWhole}, TaskFunc: func(w *engine.Worker) error {
				fmt.Fprint(w, "header\n")
				return compute(w, time.Second)
			}}})[0]
			pass(time.Second / 2)
			r.Do(engine.Cancel, id)
			r.settle()
			r.Do(engine.Start, id)
			r.settle()
			if r.want(id, engine.Failed); out.String() != "header\n" {
				r.t.Errorf("with %d retries it got %q", retries, out.String())
			}
		})
	}
}

func TestAFailedWriteBackTakesAJobBackToWhatIsOnTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, folder := filepath.Join(t.TempDir(), "list"), new(lossyFolder)
		var safe, syncs int64
		defer func() { output.Fsync = (*os.File).Sync }()
		output.Fsync = func(file *os.File) error {
			size, _ := file.Seek(0, io.SeekEnd)
			if syncs++; syncs != 2 {
				safe = size
				return nil
			}
			_, _ = file.WriteAt(make([]byte, size-safe), safe) // the pages are dropped, and it is reported once
			return syscall.EIO
		}
		r := newRig(t, engine.Options{Cores: 1, Store: folder})
		id := r.start(lister(path))[0]
		r.settle()
		if job := r.want(id, engine.Failed); !errors.Is(job.Err, syscall.EIO) || safe == 0 || folder.record.Checkpoint.Output.Bytes != safe {
			t.Errorf("%v, with %d bytes safe and a checkpoint at %+v", job.Err, safe, folder.record.Checkpoint.Output)
		}
		r.Do(engine.Start, id)
		r.settle()
		if r.want(id, engine.Done); contents(path) != wholeList() {
			t.Errorf("the list is %q", contents(path))
		}
	})
}
