package main

import (
	"strings"
	"syscall"
	"testing"
)

func TestExecAloneIsLikeItsProgram(t *testing.T) {
	u := newUser(t, quernPath)
	p := u.launch(u.shell(`printf 'a\r\nb' | quern exec sh -c 'cat; echo aside >&2; exit 7'`)).exits(7).says("aside\n")
	if got := p.stdout.String(); got != "a\r\nb" {
		t.Errorf("standard output is %q", got)
	}
	u.run(127, "exec", "no-such-program").says("no-such-program")
	u.open("exec", "sh", "-c", "test -t 1 && echo on a terminal").exits(0).shows("on a terminal")
}

func TestExactWordsStayExactWhenResumed(t *testing.T) {
	u := newUser(t, quernPath)
	const word = "$HOME; it's * \xff"
	p := u.start("exec", "--", "sh", "-c", `printf %s "$1" >word; test -e go || sleep 600`, "--name", word)
	u.awaitJob("exec", "running")
	p.signal(syscall.SIGTERM)
	p.exits(143)
	u.write("word", "")
	u.write("go", "")
	if u.run(0, "resume"); u.read("word") != word {
		t.Errorf("the program got %q", u.read("word"))
	}
}

func TestAJobLineGoesToTheShell(t *testing.T) {
	u := newUser(t, quernPath)
	u.run(0, "run", `exec --name up -- echo "$HOME" | tr a-z A-Z`).prints("up | " + strings.ToUpper(u.dir))
}

func TestASecondCtrlCKillsAProgramThatLingers(t *testing.T) {
	u := newUser(t, quernPath)
	w := u.open("run", `exec --grace 1h trap '' INT TERM; echo deaf; sleep 600`).showsRow("trap", "running")
	w.satisfies("its output", func(screen string) bool { return strings.Count(screen, "deaf") > 1 })
	w.press("q").shows("Quit and stop").press("y").shows("waiting for the jobs to stop")
	w.press(ctrlC).exits(130).shows("[1] trap", "interrupted")
}

func TestADetachedProgramInheritsNothingOfTheDetaching(t *testing.T) {
	u := newUser(t, quernPath)
	u.detach("exec", "sh", "-c", "env; cat; echo end")
	if p := u.run(0, "log", "exec", "-f").prints("end\n"); strings.Contains(p.stdout.String(), "DETACHED") {
		t.Errorf("got %v", p)
	}
}
