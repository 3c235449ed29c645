package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// testdata/format1 is a store as format 1 wrote it: a finished job, and a
// half-done one of each computation. It must never be changed or regenerated.
func TestAFormat1StoreOpensAndContinues(t *testing.T) {
	u := newUser(t, quernPath)
	u.check(os.CopyFS(u.home, os.DirFS("testdata/format1")))
	before := u.jobs()
	if len(before) != 3 || before[0].State != "done" || before[0].value("count") != "50847534" {
		t.Fatalf("it opens as %+v", before)
	}

	// A job that began again would repeat its milestones.
	position := map[string]string{"primes": "current", "polyominoes": "n"}
	for _, o := range u.run(0, "resume", "--all", "--json").objects() {
		if o.Type == "milestone" {
			at, _ := strconv.Atoi(o.value(position[o.Name]))
			stored, err := strconv.Atoi(before[o.ID-1].value(position[o.Name]))
			if err != nil || at <= stored {
				t.Errorf("%s was stored at %d (%v), and has a milestone at %d", o.Name, stored, err, at)
			}
		}
	}

	// The primes are primesieve's, and the polyominoes are OEIS A000105 and A001168.
	after := u.jobs()
	got := [...]string{after[1].value("count"), after[1].value("twins"), after[2].value("free"), after[2].value("fixed")}
	if want := [...]string{"882206716", "51509099", "9999088822075", "79992676367108"}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A process of format 1 holds a job by flock on its lock file, which names the process.
func TestAJobThatFormat1StillRunsIsShownAndLeftAlone(t *testing.T) {
	u := newUser(t, quernPath)
	u.check(os.CopyFS(u.home, os.DirFS("testdata/format1")))
	lock, err := os.Create(filepath.Join(u.home, "jobs", "2", "lock"))
	u.check(err)
	defer lock.Close()
	fmt.Fprintf(lock, "%-10d socket\n", os.Getpid())
	u.check(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	if job := u.jobs()[1]; job.PID != os.Getpid() {
		t.Errorf("job %+v", job)
	}
	u.run(1, "resume", "2").says("held by process")
	u.run(1, "rm", "2").says("held by process")
	if id := u.add("true"); id != "4" {
		t.Errorf("the next ID is %s", id)
	}
}

// testdata/format2.tar.gz is a store as format 2 wrote it: a batch that is done; one in
// which a program failed and blocked another, and whose first job was deleted;
// and a half-done count. It must never be changed or regenerated.
func TestAFormat2StoreOpensAndContinues(t *testing.T) {
	u := newUser(t, quernPath)
	u.check(os.Mkdir(u.home, 0o700))
	u.check(exec.Command("tar", "-xzf", "testdata/format2.tar.gz", "-C", u.home).Run()) // it has symbolic links that lead nowhere
	u.wantStates("done failed failed interrupted")
	u.run(1, "resume", "3").says("API_TOKEN")
	u.env = []string{"API_TOKEN=fresh"}
	u.run(0, "resume", "--all").prints("| seed 7", "last done")
	if jobs := u.jobs(); jobs[0].value("count") != "25" || jobs[3].value("count") != "882206716" || u.add("true") != "6" {
		t.Errorf("jobs %+v", jobs)
	}
}
