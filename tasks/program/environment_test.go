package program

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/resource"
)

func TestAProgramHasItsOriginsVariablesPathAndUmask(t *testing.T) {
	b := newBench(t)
	b.check(os.Mkdir(b.origin.Path("bin"), 0o700))
	b.write("bin/tool", "#!/bin/sh\necho $1 $SEED ${HOME-homeless} $TERM ${TERM_PROGRAM-none} $QUERN_ID; umask\n")
	b.origin.Env = []string{"PATH=bin:/usr/bin:/bin", "SEED=7", "TERM=xterm-kitty", "TERM_PROGRAM=kitty"}
	for _, mask := range []fs.FileMode{ownUmask(), 0o017} {
		b.origin.Umask = &mask
		for _, line := range []string{"--no-shell tool '$x'", "tool '$x' | cat"} {
			j := b.start(line)
			j.gives(fmt.Sprintf("$x 7 homeless xterm-256color none %d\n%04o\n", j.id, uint32(mask)))
		}
		if got := b.start("--no-shell ./absent").becomes(engine.Failed); got.ExitCode != statusNotFound {
			t.Errorf("umask %o: got %d %q", mask, got.ExitCode, got.Reason)
		}
	}
}

func TestACommandIsATaskWithItsOwnVariables(t *testing.T) {
	b := newBench(t)
	b.origin.Env = []string{"A=1", "QUERN_CHECKPOINT_DIR=/outer"}
	command := Command{Script: `echo $A $QUERN_ID ${QUERN_CHECKPOINT_DIR-none}`, Origin: b.origin, Variables: []string{"A=2", "QUERN_ID=9"}}
	ids, err := b.engine.Add(engine.Spec{Name: "command", Task: command.Task()})
	b.check(err)
	job{b, ids[0]}.do(engine.Start).gives("2 9 none\n")
}

func TestSlotsChooseDevices(t *testing.T) {
	gpu, licence := resource.Slot{Name: "gpu", Index: 1}, resource.Slot{Name: "licence", Index: 3}
	for _, c := range []struct {
		submitted string
		slots     []resource.Slot
		want      string
	}{
		{"", []resource.Slot{gpu}, "CUDA_VISIBLE_DEVICES=1 QUERN_SLOT=1"},
		{"", []resource.Slot{licence}, "QUERN_SLOT=3"},
		{"CUDA_VISIBLE_DEVICES=4, 6", []resource.Slot{licence, gpu}, "CUDA_VISIBLE_DEVICES=6 QUERN_SLOT=3"},
		{"CUDA_VISIBLE_DEVICES=4,6", nil, "CUDA_VISIBLE_DEVICES=4,6"},
		{"CUDA_VISIBLE_DEVICES=", []resource.Slot{gpu}, "CUDA_VISIBLE_DEVICES= QUERN_SLOT=1"},
		{"CUDA_VISIBLE_DEVICES=4", []resource.Slot{gpu}, "quern limit gpu 1"},
	} {
		variables, err := Command{Origin: jobline.Origin{Env: []string{c.submitted}}}.environment(1, c.slots)
		variables = slices.DeleteFunc(variables, func(v string) bool { return !strings.HasPrefix(v, "CUDA") && !strings.HasPrefix(v, "QUERN_SLOT") })
		slices.Sort(variables)
		if got := strings.Join(variables, " "); got != c.want && (err == nil || !strings.HasSuffix(err.Error(), c.want)) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestTheFingerprintIsTheOneThatStoredJobsHave(t *testing.T) {
	origin := jobline.Origin{Env: []string{"PATH=/bin", "VIRTUAL_ENV=/v", "CONDA_PREFIX=/c", "EDITOR=ed"}}
	if got := Fingerprint(origin); got != "b449b8b2cf3a2e2b" {
		t.Errorf("got %s", got)
	}
}
