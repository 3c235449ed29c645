package main

import (
	"strings"
	"testing"
)

const asking = `printf 'Name: '; read name; echo "hello $name"`

func TestALoneProgramCanBeAnswered(t *testing.T) {
	u := newUser(t, quernPath)
	u.open("exec", "sh", "-c", asking).shows("Name:").press("Al").shows("Name: Al").press("\r").shows("hello Al").exits(0)
}

func TestALoneProgramCanBeAnsweredAfterAResume(t *testing.T) {
	u := newUser(t, quernPath)
	u.open("exec", "sh", "-c", asking+"; exit 1").shows("Name:").press("Al\r").exits(1)
	u.run(0, "resume", "--detach")
	u.open("attach", "1").shows("Name:").press("Bo\r").shows("hello Bo", "failed").exits(1)
}

func TestAQueuedProgramCanBeAttachedTo(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "add", "--delay", "500ms", "exec", "-i", "sh", "-c", asking+"; "+asking) // attach must wait for its start
	u.open("attach", "1").shows("Ctrl-]", "Name:").press("Al\r").shows("hello Al").press("\x1d").exits(0)

	dashboard := u.open().showsRow("#1", "waiting for input")
	dashboard.press("a").shows("Ctrl-]").press("Bo\r").showsRow("#1", "done").press("q").exits(0)
	u.run(0, "log", "1").prints("hello Al", "hello Bo")
	u.run(2, "attach", "1").says("not running")
}

func TestUsageAndCurvesAreShownAndOutlastTheJob(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.start("run", "--json", "--interval", "100ms", `fit: exec for n in 9 4 2 1; do echo loss=$n; done; until [ -e go ]; do sleep 0.02; done`)
	p.prints(`"cpu":`, `"memory":`, `"loss":"1"`)
	u.write("go", "")
	p.exits(0)
	u.run(0, "show", "fit").prints("cpu time", "peak memory")
	u.run(0, "jobs", "--json").prints(`"cpu_seconds":`, `"peak_memory":`)
	u.open().shows("quern").press("h").showsRow("fit", "done").satisfies("a chart", func(screen string) bool {
		return strings.Contains(screen, "loss 1") && strings.Contains(screen, "9 ┤")
	})
}
