package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/quern-tui/quern/engine/jobline"
)

func TestAQuickJobPrintsOnlyItsResultAndLeavesNothing(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.launch(u.shell("quern primes 1,000,000 <&-")).exits(0).prints("78498\n", "999983\n")
	if p.stderr.String() != "" {
		t.Errorf("it was not quiet: %v", p)
	}
	if _, err := os.Stat(u.home); err == nil {
		t.Error("it left a store")
	}
}

func TestMilestonesComeAsText(t *testing.T) {
	newUser(t, quernPath).run(0, "primes", "15M", "--every", "5M").
		prints("count=348513 highest=4999999", "count=664579 highest=9999991", "count=970704 highest=14999981")
}

func TestBadUsageNamesTheCauseAndStartsNothing(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("taken", "precious")
	for cause, args := range map[string][]string{
		"needs a terminal":         {},
		"did you mean primes?":     {"prims", "5"},
		"a program goes after add": {"sleep", "1"},
		"did you mean jobs?":       {"ls"},
		"did you mean cancel":      {"stop", "1"},
		"1: no such job":           {"jobs", "1"},
		"--detach needs jobs":      {"--detach"},
		"goes after -f":            {"run", "taken"},
		"a line of its own":        {"run", "primes 5 # small"},
		"use --output FILE":        {"run", "primes 5 > out"},
		"in a job line: --cores":   {"run", "primes 5 --cores 1"},
		"goes after run":           {"primes 5"},
		`"-5" is negative`:         {"primes", "-5"},
		"is ambiguous":             {"primes", "1.000"},
		"too large":                {"primes", "9^9^9^9"},
		"--cores: 0":               {"primes", "5", "--cores", "0"},
		"not both":                 {"primes", "5", "--json", "--plain"},
		"add --output":             {"primes", "5", "--list", "--json"},
		"use --force":              {"primes", "5", "--list", "--output", "taken"},
		"standard output is taken": {"run", "primes 5 --list --output /dev/stdout"},
		"in quotes":                {"run", "primes", "5"},
		"no job has that name":     {"run", "primes 5", "primes 7 --after nope"},
		"wait for each other":      {"run", "a: primes 5 --after b", "b: primes 7 --after a"},
		"no such file":             {"run", "-f", "missing", "--detach"},
		"7: no such job":           {"show", "7"},
		"worker needs --nats":      {"worker"},
		`\x1b[2J`:                  {"rm", "\x1b[2J"},
	} {
		if p := u.run(2, args...).says(cause); p.stdout.String() != "" {
			t.Errorf("it printed: %v", p)
		}
	}
	if jobs := u.jobs(); len(jobs) > 0 || u.read("taken") != "precious" {
		t.Errorf("it left %+v and %q", jobs, u.read("taken"))
	}
}

func TestJSONTellsOfStatesMilestonesAndExactResults(t *testing.T) {
	objects := newUser(t, quernPath).run(0, "--json", "primes", "2^53", "2^53+1000", "--every-count", "20", "--interval", "1h").objects()
	var story []string
	for _, o := range objects {
		story = append(story, strings.TrimSpace(o.Type+" "+o.State))
	}
	if want := []string{"state running", "milestone", "state done", "complete"}; !slices.Equal(story, want) {
		t.Fatalf("got %q, want %q", story, want)
	}
	if got := objects[1].value("count") + " " + string(objects[3].Values["last"][:2]); got != `20 ["` {
		t.Errorf("got %s from %+v", got, objects)
	}
}

func TestProgressIsReportedAtIntervals(t *testing.T) {
	u := newUser(t, rigPath)
	u.env = []string{"RIG_HINT=try harder"}
	asJSON := u.start("run", "gate open", "--json", "--interval", "0.1").prints(`"type":"log"`, `"line":"waiting"`, `"type":"progress"`)
	plain := u.start("run", "a: gate open", "--interval", "100ms").prints("a | waiting\n", " elapsed")
	alone := u.start("gate", "open", "--name", "b", "--plain", "--interval", "0").says("b running", " elapsed")
	u.write("open", "")
	for _, p := range []*process{asJSON, plain, alone} {
		if p.exits(0); strings.Count(p.stderr.String(), "try harder") != 1 || strings.Contains(p.String(), "\x1b") {
			t.Errorf("want one hint and no colour from %v", p)
		}
	}
	if got := alone.stdout.String(); got != "began  0\n" {
		t.Errorf("standard output is %q", got)
	}
}

func TestAPanicFailsOneJobAlone(t *testing.T) {
	u := newUser(t, rigPath)
	u.write("bad", "panic")
	p := u.start("run", "bad: gate bad", "good: gate good").prints("bad failed", "told to panic")
	u.write("good", "")
	p.exits(1).prints("good done").says("rig_test.go")
	u.run(0, "show", "bad").prints("rig_test.go")
}

func TestALoneJobPassesOnItsExitStatus(t *testing.T) {
	u := newUser(t, rigPath)
	u.write("open", "exit 42")
	u.run(42, "gate", "open").says("gate failed")
	u.run(42, "gate", "open", "--json")
	u.run(1, "run", "gate open")
	u.run(1, "gate", "shut", "--timeout", "10ms").says("timed out")
}

func TestABrokenPipeEndsQuietly(t *testing.T) {
	u := newUser(t, quernPath)
	for _, command := range []string{"primes 1e12 --list", "primes 1e13 --every 1000 --json"} {
		p := u.launch(u.shell("{ quern " + command + "; echo $? >&2; } | head -n 2")).exits(0)
		if strings.Count(p.stdout.String(), "\n") != 2 || p.stderr.String() != "141\n" {
			t.Errorf("got %v", p)
		}
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	u := newUser(t, quernPath)
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	for _, command := range []string{"primes 1e6 --list", "primes 100", "primes 100 --json", "run 'primes 100'", "jobs", "man"} {
		u.launch(u.shell("quern " + command + " >/dev/full")).exits(1).says("no space left")
	}
}

func TestATinyJobIsAnsweredLikeAnyOther(t *testing.T) {
	u := newUser(t, quernPath)
	instant, withEngine := u.run(0, "primes", "100", "--tuplets", "3").prints("count    25"), u.run(0, "primes", "100", "--tuplets", "3", "--name", "tiny")
	if instant.stdout.String() != withEngine.stdout.String() {
		t.Errorf("got %v, and with a name %v", instant, withEngine)
	}
	u.run(0, "primes", "100", "--cores", "1", "--json").prints(`"count":"25"`)
	u.configure("quern", `on_end = "echo $QUERN_NAME > hook"`)
	if u.run(0, "primes", "100"); u.read("hook") != "primes\n" {
		t.Error("the hook did not run")
	}
	u.configure("quern", "on_end =")
	u.run(2, "primes", "100").says("config.toml")
}

func TestAListGoesToItsFileAndTheValuesToStandardOutput(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "primes", "12", "--list", "-o", "out").prints("count")
	u.run(0, "run", "a: primes 8 --list -o out --force")
	u.run(0, "run", "b: primes 6 --list -o out", "--force")
	u.run(0, "rm", "a", "b")
	if got := u.read("out"); got != "2\n3\n5\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestAJobFileIsCheckedWholeAndRunsInOrder(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("bad", "primes 10\n\nprimes ten\npolyominoes\n")
	u.run(2, "run", "-f", "bad").says(`bad:3: `, `"ten"`, "\nquern: bad:4: ")
	u.write("bad", "primes 10\nprimes 20 --after nope\n")
	u.run(2, "run", "-f", "bad").says("bad:2: --after nope")

	u.write("night", "\ufeff# tonight\r\nb:\tpolyominoes 5 --after a \r\n\r\na: primes 100 --delay 50ms\r\n")
	out := u.launch(u.shell("quern run -f - <night")).exits(0).prints("b waiting for a", "count=25", "free=12").stdout.String()
	if strings.Index(out, "a done") > strings.Index(out, "b running") || len(u.jobs()) != 2 {
		t.Errorf("jobs %+v after:\n%s", u.jobs(), out)
	}
}

func TestNohupKeepsAHangUpIgnored(t *testing.T) {
	u := newUser(t, rigPath)
	p := u.launch(u.shell("trap '' HUP; exec rig run 'gate open'")).prints("running")
	p.signal(syscall.SIGHUP)
	u.awaitSteps("open", 5)
	u.write("open", "")
	p.exits(0)
}

func TestInsistingEndsATaskThatNeverYields(t *testing.T) {
	u := newUser(t, rigPath)
	u.env = []string{"RIG_MAY_LEAK=1"}
	u.write("open", "hang")
	p := u.start("run", "gate open").prints("hanging")
	u.until("it to give up", func() bool { p.signal(syscall.SIGTERM); return p.hasExited() })
	if status := p.wait(); status != 143 && status != -1 { // the last signal may find it on its way out
		t.Errorf("status %d: %v", status, p)
	}
}

func TestHelpVersionManualAndCompletion(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "--version").prints(builtAs)
	u.run(0, "--help").prints("Examples:", "quern primes", "resume", "--cores N")
	u.run(0, "primes", "--help").prints("[FROM] TO", "--every N", "--timeout TIME")
	u.run(0, "man").prints(".TH QUERN 1", ".SS quern primes", `\-\-every N`)
	u.run(0, "completion", "bash").prints("__start_quern")
	u.run(0, "__complete", "polyominoes", "5", "--kind", "").prints("one-sided")
	u.run(0, "run", "primes 10")
	u.run(0, "__complete", "show", "").prints("1\tprimes 10 (done)")
}

func TestEveryExampleIsAJobLine(t *testing.T) {
	lines := config().Opening
	for _, kind := range config().Catalogue {
		lines = append(lines, kind.Examples...)
	}
	for _, line := range lines {
		_, err := config().Catalogue.Parse(line, jobline.Origin{Stdin: os.Stdin})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestAnotherProgramHasAStoreOfItsOwn(t *testing.T) {
	u := newUser(t, rigPath)
	u.env = []string{"QUERN_HOME="}
	u.write("open", "")
	u.run(0, "run", "gate open")
	_, err := os.Stat(filepath.Join(u.dir, ".local", "state", "rig", "jobs", "1"))
	u.check(err)
}

func TestPlainSpecsRunInOneCall(t *testing.T) {
	u := newUser(t, rigPath)
	u.open("specs").showsRow("plain", "running").press("q").exits(1).shows("plain: interrupted")
	u.write("open", "")
	u.run(0, "specs").prints("plain done")
	if jobs := u.jobs(); len(jobs) > 0 {
		t.Errorf("it stored %+v", jobs)
	}
}

func TestTheHistoryKeepsItsResultsOnANarrowTerminal(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "run", "polyominoes 12 --format csv --output shapes.csv")
	u.openWith(u.shell("stty cols 80; quern jobs")).exits(0).showsRow("done", "63,600 free of size 12")
}

func TestHelpFitsEightyColumnsAndHasOnlyTheFlagsThatApply(t *testing.T) {
	u := newUser(t, quernPath)
	for command, runsJobs := range map[string]bool{"each": true, "exec": true, "primes": true, "add": true, "jobs": false, "priority": false} {
		help := u.run(0, command, "--help").stdout.String()
		for line := range strings.SplitSeq(help, "\n") {
			if len(line) > 80 && !strings.HasPrefix(line, "  quern ") || strings.HasSuffix(line, "--") {
				t.Errorf("the help of %s has the line %q", command, line)
			}
		}
		if strings.Contains(help, "--nats") != runsJobs {
			t.Errorf("the help of %s is\n%s", command, help)
		}
	}
}
