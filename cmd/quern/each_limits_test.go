package main

import (
	"runtime"
	"testing"
)

func TestItemsWaitForOpenFiles(t *testing.T) {
	u := newUser(t, quernPath)
	u.launch(u.shell(`ulimit -n 140; quern each -j 40 'echo {} > /dev/null; sleep 0.1' ::: $(seq 40)`)).exits(0)
}

func TestAQueuedSweepReadsTheDescriptorsOfItsSubmitter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets one process open another's")
	}
	u := newUser(t, quernPath)
	u.write("five", "c\n")
	u.launch(u.shell(`printf 'a\nb\n' | quern add each --output all echo :::: /dev/fd/4 /dev/fd/5 4<&0 5<five </dev/null && quern wait 1`)).exits(0)
	if got := u.read("all"); got != "a c\nb c\n" {
		t.Errorf("it wrote %q", got)
	}
}

func TestWaitNamesAHookThatKeepsItWaiting(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "add", "--on-end", "until [ -e go ]; do sleep 0.05; done", "true")
	p := u.start("wait", "1").says("the --on-end command of job 1 is still running")
	u.write("go", "")
	p.exits(0)
}

func TestItemsThatWaitForOtherJobsLendTheirCores(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "limit", "cores", "2")
	u.run(0, "add", "each", "quern wait $(quern add touch {})", ":::", "a", "b", "c")
	u.run(0, "wait", "1")
	if jobs := u.jobs(); len(jobs) != 4 {
		t.Errorf("there are %d jobs", len(jobs))
	}
}
