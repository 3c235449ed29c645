package store_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/storage"
	"github.com/quern-tui/quern/engine/store"
)

// submit stores n waiting jobs as one batch, each after the one before.
func (p *process) submit(n int, submitter store.Submitter) (jobs []*engine.Status, folders []engine.Folder) {
	draft := p.NewDraft(n, submitter)
	for i := range n {
		id, folder := draft.Folder(i)
		job := &engine.Status{ID: id, Batch: id - engine.ID(i), Name: "job", Line: fmt.Sprint("line ", i), Dir: "/caf\xe9", Priority: 1}
		if i > 0 {
			job.After = []engine.ID{id - 1}
		}
		jobs, folders = append(jobs, job), append(folders, folder)
	}
	check(draft.Commit(slices.Values(jobs)))
	return jobs, folders
}

// as returns the arguments that save job in a state, with no checkpoint.
func as(state engine.State, job *engine.Status) (*engine.Status, *checkpoint.Checkpoint) { //nolint:unparam // it is spread into Save
	job = new(*job)
	job.State = state
	return job, nil
}

func (p *process) wantStates(want string) {
	p.t.Helper()
	var states []string
	for _, job := range must(p.All()) {
		states = append(states, string(job.State))
	}
	if got := strings.Join(states, " "); got != want {
		p.t.Errorf("the jobs are %q, want %q", got, want)
	}
}

func TestABatchIsOneFileUntilAJobNeedsMore(t *testing.T) {
	root := t.TempDir()
	owner, reader := open(t, root), open(t, root)
	jobs, folders := owner.submit(3, store.Submitter{})
	reader.wantStates("waiting waiting waiting")
	check(folders[0].Save(as(engine.Done, jobs[0])))
	check(folders[1].Save(as(engine.Failed, jobs[1])))
	reader.wantStates("done failed waiting")
	if job := must(reader.Get(3)); job.Dir != "/caf\xe9" || job.Line != "line 2" || !job.Held() || must(reader.Get(2)).Held() {
		t.Errorf("job %+v", job)
	}
	if _, err := os.Stat(filepath.Join(root, "jobs")); err == nil {
		t.Error("a job has a folder")
	}
	owner.Close()
	reader.wantStates("done failed interrupted")
}

func TestABatchThatWasCutShortHasNoJobToRun(t *testing.T) {
	p := open(t, t.TempDir())
	p.submit(3, store.Submitter{})
	p.Close()
	edit(filepath.Join(p.root, "unfinished", "1-3.batch"), func(b []byte) []byte { return b[:len(b)-10] })
	p = open(t, p.root)
	p.wantStates("failed failed failed")
	if _, err := p.Claim(1); err == nil || !strings.Contains(err.Error(), "incomplete") {
		t.Errorf("Claim: %v", err)
	}
}

func TestOfManyWhoClaimAJobOneGetsIt(t *testing.T) {
	root := t.TempDir()
	first := open(t, root)
	first.submit(20, store.Submitter{})
	first.Close()
	var claims atomic.Int32
	var claimers sync.WaitGroup
	for range 4 {
		p := open(t, root)
		claimers.Go(func() {
			for id := range engine.ID(20) {
				if _, err := p.Claim(id + 1); err == nil {
					claims.Add(1)
				} else if !errors.As(err, new(*store.HeldError)) {
					t.Error(err)
				}
			}
		})
	}
	if claimers.Wait(); claims.Load() != 20 {
		t.Errorf("%d claims on 20 jobs", claims.Load())
	}
}

func TestAProcessCannotWriteIntoAJobThatIsNoLongerItsOwn(t *testing.T) {
	root := t.TempDir()
	owner, other := open(t, root), open(t, root)
	jobs, folders := owner.submit(3, store.Submitter{})
	for i := range jobs {
		check(folders[i].Save(as(engine.Cancelled, jobs[i])))
	}
	must(other.Claim(1))
	check(other.Remove(2))
	for i, want := range []error{storage.ErrTaken, storage.ErrTaken, nil} {
		if err := folders[i].Save(as(engine.Waiting, jobs[i])); !errors.Is(err, want) {
			t.Errorf("saving job %d: %v", i+1, err)
		}
	}
	if _, err := other.Claim(3); !errors.As(err, new(*store.HeldError)) {
		t.Errorf("a job that was started again could be claimed: %v", err)
	}
	check(os.RemoveAll(root))
	if err := folders[2].Save(as(engine.Done, jobs[2])); !errors.Is(err, storage.ErrStoreGone) {
		t.Errorf("saving into a deleted store: %v", err)
	}
	if _, err := os.Stat(root); err == nil {
		t.Error("the store is back")
	}
}

func TestAnotherMachineKeepsItsJobsUntilItHasBeenSilent(t *testing.T) {
	p := open(t, t.TempDir())
	id := p.crash(0.5)
	const name = "0123456789-ELSEWHERE"
	holder := filepath.Join(p.root, "holders", name)
	check(os.WriteFile(holder, fmt.Appendf(nil, `{"host":"node7","pid":%d,"socket":"/nowhere"}`, os.Getpid()+1), 0o600))
	check(os.Symlink(name+" 0", filepath.Join(p.root, "jobs", "1", "claim-2")))

	if job := must(p.Get(id)); job.State != engine.Waiting || !job.Owner.Remote || job.Owner.Host != "node7" || len(p.Holders()) > 0 {
		t.Errorf("job %+v", job)
	}
	_, claimErr := p.Claim(id)
	for _, err := range []error{claimErr, p.Remove(id)} {
		if err == nil || !strings.Contains(err.Error(), "on node7") {
			t.Errorf("got %v", err)
		}
	}

	check(os.Chtimes(holder, time.Time{}, time.Now().Add(-store.SilenceLimit-time.Minute)))
	if job := must(p.Get(id)); job.State != engine.Interrupted || !strings.Contains(job.Reason, "node7 has been silent") {
		t.Errorf("job %+v", job)
	}
	if stored := must(p.Claim(id)); stored.Progress != 0.5 {
		t.Errorf("claimed %+v", stored)
	}
	must(os.Stat(holder))
}

func TestADeletedPrerequisiteIsRememberedOnlyIfItWasDone(t *testing.T) {
	p := open(t, t.TempDir())
	jobs, folders := p.submit(4, store.Submitter{})
	for i, state := range []engine.State{engine.Done, engine.Failed, engine.Failed, engine.Failed} {
		check(folders[i].Save(as(state, jobs[i])))
		check(folders[i].Close())
	}
	check(p.RemoveAll([]engine.ID{1, 3}))
	if p.wantStates("failed failed"); !p.WasDone(1) || p.WasDone(3) {
		t.Errorf("1 was done: %t; 3 was: %t", p.WasDone(1), p.WasDone(3))
	}
	check(p.RemoveAll([]engine.ID{2, 4}))
	if left := must(filepath.Glob(filepath.Join(p.root, "[jf]*", "*"))); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
	check(os.Remove(filepath.Join(p.root, "next-id")))
	if id := open(t, p.root).crash(0.5); id != 5 {
		t.Errorf("the next ID is %d", id)
	}
}

func TestAStoreThatWorksAgainTakesItsJobs(t *testing.T) {
	root := filepath.Join(t.TempDir(), "home")
	check(os.WriteFile(root, nil, 0o600))
	p := open(t, root)
	draft := p.NewDraft(1, store.Submitter{})
	id, folder := draft.Folder(0)
	job := &engine.Status{ID: id, Batch: id, Name: "late"}
	if draft.Commit(slices.Values([]*engine.Status{job})) == nil || folder.Save(as(engine.Running, job)) == nil {
		t.Fatal("a file took a job")
	}
	check(os.Remove(root))
	open(t, root).crash(0.5) // which takes the same ID
	check(folder.Save(as(engine.Done, job)))
	if p.wantStates("interrupted done"); len(p.notices) != 1 || !strings.Contains(p.notices[0], "job 1 as job 2") {
		t.Errorf("notices %q", p.notices)
	}
}

func TestOnlyTheNamesOfSecretsAreStored(t *testing.T) {
	kept := []string{"SEED=7", "PATH=/a:/b", "EMPTY_TOKEN=", "URL=https://host:8080/a?q=1", "FLAGS=-Dx=1", "BREW=/opt/python@3.12/bin:/opt/node@20/bin:/home/monkey:/bin", "GIT=git@host:me/x.git", "LS_COLORS=*.key=01:di=34", "CUDA_VISIBLE_DEVICES=1", "LATIN=caf\xe9"}
	secrets := []string{
		"GITHUB_TOKEN=hunter2", "aws_secret_access_key=hunter2", "PGPASSWORD=hunter2", "MYSQL_PWD=hunter2", "SLACK_WEBHOOK=hunter2", "SENTRY_DSN=hunter2",
		"DB=postgres://me:hunter2@db/x", "PROXY=http://me:hun/ter2@proxy", "ODBC=Server=db;Password=hunter2", "API=https://host/?api_key=hunter2",
		`CONFIG={"token":"hunter2"}`, "PEM=-----BEGIN PRIVATE KEY-----hunter2", "http_proxy=me:hunter2@proxy:8080", "MYDB=me:hunter2@tcp(db:3306)/x",
		"HDR=Authorization: Bearer hunter2", "ARGS=--password hunter2", "CONN=Server=x; Password = hunter2", `J={"password" : "hunter2"}`, "DBPW=hunter2",
		"REPO=https://hunter2@host/x", "SLACK=https://hooks.slack.com/services/hunter2", "OPENAI=sk-proj-hunter2hunter2hunter2",
	}
	p := open(t, t.TempDir())
	p.submit(1, store.Submitter{Env: slices.Concat(kept, secrets, []string{"SSH_AUTH_SOCK=/old", "TMUX=old"})})
	if file := must(os.ReadFile(filepath.Join(p.root, "unfinished", "1-1.batch"))); strings.Contains(string(file), "ter2") {
		t.Errorf("it holds a secret: %s", file)
	}
	submitter, missing := p.Submitter(must(p.Get(1)), []string{"SEED=8", "NEW=1", "SSH_AUTH_SOCK=/new", "GITHUB_TOKEN=fresh"})
	if want := slices.Concat(kept, []string{"SSH_AUTH_SOCK=/new", "GITHUB_TOKEN=fresh"}); !slices.Equal(submitter.Env, want) || len(missing) != len(secrets)-1 {
		t.Errorf("restored %q, and missed %q", submitter.Env, missing)
	}
}

func TestAMachineThatWakesFindsItsJobTaken(t *testing.T) {
	p := open(t, t.TempDir())
	jobs, folders := p.submit(1, store.Submitter{})
	check(folders[0].Save(as(engine.Running, jobs[0])))
	check(os.Symlink("0123456789-ELSEWHERE 0", filepath.Join(p.root, "jobs", "1", "claim-1")))
	before := must(os.ReadFile(p.files("record")[0]))
	for _, err := range []error{folders[0].Check(), folders[0].Save(as(engine.Done, jobs[0])), folders[0].AppendLog(nil)} {
		if !errors.Is(err, storage.ErrTaken) {
			t.Errorf("got %v", err)
		}
	}
	if !slices.Equal(must(os.ReadFile(p.files("record")[0])), before) {
		t.Error("it wrote into the job")
	}
}

func TestStateThatCouldNotBeSyncedIsNeverNamed(t *testing.T) {
	p := open(t, t.TempDir())
	stored := must(p.Claim(p.crash(0.5)))
	blob := must(stored.Folder.WriteBlob(func(io.Writer) error { return nil }))
	path := filepath.Join(p.root, "jobs", "1", blob.Name)
	check(errors.Join(os.Remove(path), os.Symlink(os.DevNull, path))) // which cannot be synced
	later, _ := as(engine.Cancelled, &stored.Status)
	later.Progress = 0.9
	from := &checkpoint.Checkpoint{Offered: &checkpoint.UnitState{Blob: blob}}
	if stored.Folder.Save(later, from) == nil {
		t.Skip("this system syncs the null device")
	}
	check(errors.Join(os.Remove(path), os.WriteFile(path, nil, 0o600))) // as Linux has it, a second sync succeeds
	check(stored.Folder.Save(later, from))
	if job := must(p.Get(1)); job.State != engine.Cancelled || job.Progress != 0.5 {
		t.Errorf("job %+v", job)
	}
}
