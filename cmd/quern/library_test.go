package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// buildOutside builds one of docs/examples as a module of its own.
func (u *user) buildOutside(example string) {
	skipUnderRaceDetector(u.T, "the example is not built for it")
	checkout, err := filepath.Abs("../..")
	u.check(err)
	for _, name := range []string{"docs/examples/" + example + "/main.go", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(checkout, name))
		u.check(err)
		u.write(filepath.Base(name), string(text))
	}
	u.write("go.mod", fmt.Sprintf("module %s\nrequire github.com/quern-tui/quern v0.0.0\nreplace github.com/quern-tui/quern => %q\n", example, checkout))
	build := exec.Command("go", "build", "-mod=mod", "-ldflags=-s")
	build.Dir, u.program = u.dir, u.path(example)
	if out, err := build.CombinedOutput(); err != nil {
		u.Fatalf("%v\n%s", err, out)
	}
}

func TestAnotherModuleGetsTheDashboardAndCheckpoints(t *testing.T) {
	u := newUser(t, "")
	u.buildOutside("darts")
	thrown := func(job object) int {
		darts, _ := strconv.Atoi(job.value("darts"))
		return darts
	}

	w := u.open("--cores", "1", "run", "pi 1e6").showsRow("pi", "running", "%").shows("darts")
	w.press(" ").showsRow("pi", "paused").press("x").showsRow("pi", "cancelled")
	cancelled := thrown(u.awaitJob("pi", "cancelled"))
	w.press("s").showsRow("pi", "running")
	started := time.Now()
	u.until("a later checkpoint", func() bool { job := u.jobs()[0]; return thrown(job) > cancelled && job.Saved.After(started) })
	u.check(syscall.Kill(u.queue(), syscall.SIGKILL))
	killed := thrown(u.awaitJob("pi", "interrupted"))

	p := u.start("resume", "--json", "--cores", "1", "--interval", "10ms").prints(`"darts"`, "}}\n")
	for _, o := range p.objects() {
		if darts := thrown(o); darts != 0 && darts < killed {
			t.Errorf("it went back from %d darts to %d", killed, darts)
		}
	}
	u.run(0, "pi", "3").prints("3000000", "3.14")
}

func TestTheLibraryPageShowsTheProgramThatIsTested(t *testing.T) {
	page, err := os.ReadFile("../../docs/library.md")
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile("../../docs/examples/darts/main.go")
	if _, body, _ := strings.Cut(string(program), "\n)\n\n"); err != nil || !strings.Contains(string(page), "```go\n"+body+"```") {
		t.Errorf("the page differs from the program (%v)", err)
	}
}
