package main

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// Each attempt of continuing prints two more of four rows. The others begin again.
const (
	continuing = `f=$QUERN_CHECKPOINT_DIR/n; n=$(cat "$f" 2>/dev/null || echo 0); seq $((n+1)) $((n+2)); echo $((n+2)) >"$f"; [ $n = 2 ]`
	restarting = `seq 2; [ -e tried ] || { touch tried; exit 1; }; seq 3 4`
	wavering   = `[ -e tried ] || { touch tried; echo bad; exit 1; }; seq 4`
)

func TestNoAttemptsOutputIsLostOrPassesForTheResult(t *testing.T) {
	t.Parallel()
	const all = "1\n2\n3\n4\n"
	for name, c := range map[string]struct{ program, command, want, kept string }{
		"continued":            {continuing, "quern exec -o rows sh p; quern resume", "3\n4\n", "1\n2\n"},
		"continued and joined": {continuing, "quern exec -o rows --append sh p; quern resume", all, ""},
		"restarted":            {restarting, "quern exec -o rows --retries 1 sh p", all, ""},
		"restarted otherwise":  {wavering, "quern exec -o rows --retries 1 sh p", all, "bad\n"},
		"redirected":           {wavering, "quern exec --retries 1 sh p >rows", all, "bad\n"},
		"piped":                {wavering, "quern exec --retries 2 sh p | cat >rows", all, "bad\n"},
		"piped and joined":     {continuing, "quern exec --retries 2 --append sh p | cat >rows", all, ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, quernPath)
			u.write("p", c.program)
			u.launch(u.shell(c.command)).exits(0)
			job, kept := u.jobs()[0], ""
			if part := job.value("earlier_output"); part != "" {
				kept = u.launch(u.shell("cat '" + part + "'")).exits(0).stdout.String()
			}
			if job.State != "done" || u.read("rows") != c.want || kept != c.kept {
				t.Errorf("%s with %q, and %q kept", job.State, u.read("rows"), kept)
			}
			left, _ := filepath.Glob(u.path("*rows.*"))
			if left = slices.DeleteFunc(left, func(path string) bool { return filepath.Base(path) == filepath.Base(job.value("earlier_output")) }); len(left) > 0 {
				t.Errorf("%q are left", left)
			}
		})
	}
}

func TestAProgramKilledBeforeItsFirstSaveStillOwnsItsOutput(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.start("exec", "--append", "-o", "out", "sh", "-c", "echo row; [ -e go ] || sleep 1000")
	u.until("its first row", func() bool { return u.read("out.partial") != "" })
	p.signal(syscall.SIGKILL)
	p.wait()
	u.write("go", "")
	if u.run(0, "resume"); u.read("out") != "row\nrow\n" {
		t.Errorf("got %q", u.read("out"))
	}
}

func TestOnlyAStoredJobHoldsItsPartialFile(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(1, "run", "exec -o out echo half; false")
	u.run(2, "exec", "-o", "out", "echo", "other").says("job 1")
	u.run(0, "rm", "1")
	if u.run(0, "exec", "-o", "out", "echo", "other"); u.read("out") != "other\n" {
		t.Errorf("got %q", u.read("out"))
	}
}
