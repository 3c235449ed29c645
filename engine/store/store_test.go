package store_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A process is one user of a store.
type process struct {
	*store.Store
	t       *testing.T
	root    string
	notices []string
}

func open(t *testing.T, root string) *process {
	p := &process{t: t, root: root}
	p.Store = store.Open(root, func(notice string) { p.notices = append(p.notices, notice) })
	t.Cleanup(p.Close)
	return p
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// crash stores a job as a process would that saved it at each progress and
// then died. Each checkpoint has a blob, which holds the number of its save.
func (p *process) crash(progresses ...float64) engine.ID {
	id, folder, err := p.Create()
	check(err)
	for i, progress := range progresses {
		blob := must(folder.WriteBlob(func(w io.Writer) error { _, err := w.Write([]byte{'0' + byte(i)}); return err }))
		check(folder.Save(&engine.Status{
			ID: id, Name: "job", State: engine.Running, Priority: 1,
			Progress: progress, HasProgress: true, Elapsed: time.Duration(progress * float64(100*time.Second)),
		}, &checkpoint.Checkpoint{Offered: &checkpoint.UnitState{Version: 1, Progress: progress, Blob: blob}}))
	}
	check(folder.Close())
	return id
}

func (p *process) files(pattern string) []string {
	return must(filepath.Glob(filepath.Join(p.root, "jobs", "1", pattern)))
}

var damages = map[string]func([]byte) []byte{
	"emptied":     func([]byte) []byte { return nil },
	"truncated":   func(b []byte) []byte { return b[:len(b)/2] },
	"bit-flipped": func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
}

func edit(path string, change func([]byte) []byte) {
	check(os.WriteFile(path, change(must(os.ReadFile(path))), 0o600))
}

func TestDamageFallsBackOnThePreviousCheckpoint(t *testing.T) {
	for name, damage := range damages {
		for _, part := range []string{"record", "blob"} {
			t.Run(name+" "+part, func(t *testing.T) {
				p := open(t, t.TempDir())
				id := p.crash(0.4, 0.5, 0.6)
				path := p.files("record")[0]
				for _, blob := range p.files("state-*") {
					if part == "blob" && string(must(os.ReadFile(blob))) == "2" {
						path = blob
					}
				}
				edit(path, damage)

				stored := must(p.Claim(id))
				defer stored.Folder.Close()
				blob := must(stored.Folder.OpenBlob(stored.Checkpoint.Offered.Blob))
				defer blob.Close()
				if state := must(io.ReadAll(blob)); stored.Progress != 0.5 || string(state) != "1" {
					t.Errorf("progress %v, state %q", stored.Progress, state)
				}
				if len(p.notices) != 1 || !strings.Contains(p.notices[0], path) || len(p.files("*.damaged")) != 1 {
					t.Errorf("notices %q, files %q", p.notices, p.files("*"))
				}
			})
		}
	}
}

func TestAJobWithNoSoundRecordNamesTheCauseAndHarmsNoOther(t *testing.T) {
	p := open(t, t.TempDir())
	id, other := p.crash(0.1, 0.2), p.crash(0.3)
	for _, path := range p.files("record*") {
		edit(path, damages["truncated"])
	}
	for range 2 { // before and after they are set aside
		jobs := must(p.All())
		if len(jobs) != 2 || !strings.Contains(jobs[0].Reason, "damaged") || jobs[1].ID != other || jobs[1].State != engine.Interrupted {
			t.Errorf("jobs %+v", jobs)
		}
	}
	if _, err := p.Claim(id); err == nil {
		t.Error("it could be claimed")
	}
	check(p.Remove(id))
	if jobs := must(p.Unfinished("")); len(jobs) != 1 {
		t.Errorf("jobs %+v", jobs)
	}
}

func TestANewerFormatIsRefusedAndKept(t *testing.T) {
	p := open(t, t.TempDir())
	id := p.crash(0.1, 0.2)
	path := p.files("record")[0]
	edit(path, func(b []byte) []byte { return bytes.Replace(b, []byte("quern-job 2"), []byte("quern-job 3"), 1) })
	before := must(os.ReadFile(path))
	if _, err := p.Claim(id); !errors.Is(err, store.ErrNewerFormat) {
		t.Errorf("Claim: %v", err)
	}
	if !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Error("the record was changed")
	}
}

func TestOnlyOneProcessHoldsAJob(t *testing.T) {
	root := t.TempDir()
	first, second := open(t, root), open(t, root)
	id := first.crash(0.5)
	stored := must(first.Claim(id))
	if _, err := second.Claim(id); !errors.As(err, new(*store.HeldError)) {
		t.Errorf("Claim: %v", err)
	}
	if err := second.Remove(id); !errors.As(err, new(*store.HeldError)) {
		t.Errorf("Remove: %v", err)
	}
	if job := must(second.Get(id)); job.Owner.PID != os.Getpid() {
		t.Errorf("owner %+v", job.Owner)
	}
	check(stored.Folder.Close())
	check(must(second.Claim(id)).Folder.Close())
}

func TestIDsAreNeverSharedOrUsedAgain(t *testing.T) {
	root := filepath.Join(t.TempDir(), "home")
	var creators sync.WaitGroup
	for range 4 {
		p := open(t, root)
		creators.Go(func() {
			for range 3 {
				p.crash(0.5)
			}
		})
	}
	creators.Wait()
	p := open(t, root)
	jobs := must(p.All())
	if len(jobs) != 12 {
		t.Fatalf("%d jobs", len(jobs))
	}
	removed := p.crash(0.5)
	check(p.Remove(removed))
	if id := open(t, root).crash(0.5); id <= removed {
		t.Errorf("ID %d after %d", id, removed)
	}
}

func TestEverythingIsPrivate(t *testing.T) {
	p := open(t, filepath.Join(t.TempDir(), "home"))
	p.crash(0.1, 0.2)
	check(filepath.WalkDir(p.root, func(path string, entry fs.DirEntry, err error) error {
		if mode := must(entry.Info()).Mode(); mode&0o077 != 0 && mode&fs.ModeSymlink == 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		return err
	}))
}

func (p *process) engine() *engine.Engine {
	e := engine.New(engine.Options{Store: p.Store})
	p.t.Cleanup(e.Close)
	return e
}

func TestAShortTransientJobLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	p := open(t, filepath.Join(parent, "state", "quern"))
	id, folder := p.NewDraft(1, store.Submitter{}).Folder(0)
	check(folder.AppendLog([]byte("hello\n")))
	check(folder.Close())
	p.Close()
	if left := must(os.ReadDir(parent)); len(left) > 0 {
		t.Errorf("job %d left %v", id, left)
	}
}

func TestAReopenedJobIsAtItsCheckpointAndAFinishedOneDropsIt(t *testing.T) {
	p := open(t, t.TempDir())
	id := p.crash(0.5, 0.6)
	e := p.engine()
	must(e.Add(engine.Spec{Stored: must(p.Claim(id)), Task: engine.TaskFunc(func(w *engine.Worker) error {
		var save int
		err := engine.Keep(w, 1, &save)
		w.Report(engine.Report{Values: engine.Values{engine.Int("save", save)}})
		return err
	})}))
	if job := e.Jobs()[0]; job.State != engine.Interrupted || job.Progress != 0.6 || job.Elapsed != time.Minute {
		t.Errorf("reopened as %+v", job)
	}
	e.Do(engine.Start, id)
	check(e.Wait(t.Context()))
	if job := must(p.Get(id)); job.State != engine.Done || job.Report.Values.String() != "save=1" || job.Elapsed < time.Minute {
		t.Errorf("finished as %+v", job)
	}
	if len(p.files("state-*")) > 0 || len(must(p.Unfinished(""))) > 0 {
		t.Errorf("it left %q", p.files("*"))
	}
}

func TestAJobComputesOnWhenItCannotBeSaved(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(file, nil, 0o600))
	e := open(t, file).engine()
	e.Do(engine.Start, must(e.Add(engine.Spec{Task: engine.TaskFunc(func(*engine.Worker) error { return nil })}))...)
	check(e.Wait(t.Context()))
	if job := e.Jobs()[0]; job.State != engine.Done || !strings.Contains(job.SaveError, "not a directory") || !job.Saved.IsZero() {
		t.Errorf("job %+v", job)
	}
}

func TestAJobThatHasEndedKeepsNoFileOpen(t *testing.T) {
	_, folder, err := open(t, t.TempDir()).Create()
	check(err)
	defer folder.Close()
	openFiles := func() int { return len(must(os.ReadDir("/dev/fd"))) }
	check(folder.Save(&engine.Status{ID: 1, State: engine.Waiting}, nil))
	before := openFiles()
	for range 2 {
		check(folder.AppendLog([]byte("hello\n")))
		check(folder.Save(&engine.Status{ID: 1, State: engine.Failed}, nil))
	}
	if after := openFiles(); after > before {
		t.Errorf("%d files are open, after %d", after, before)
	}
}
