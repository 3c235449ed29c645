package each

import (
	"strings"
	"testing"

	"github.com/quern-tui/quern/tasks/program"
)

func TestEveryProgramThatACommandNamesIsAskedOfAWorker(t *testing.T) {
	f := newFolder(t, "bin/sim", "", "out/x", "")
	for script, want := range map[string]string{
		"bin/sim 1 | cat":                 "bin/sim cat",
		"X=1 bin/sim 1 > out/x":           "bin/sim",
		"nice bin/sim out/":               "nice bin/sim",
		"echo cat; ./made-later; sh -c :": "sh",
	} {
		if got := strings.Join(programsIn(program.Command{Script: script, Origin: f.Origin}), " "); got != want {
			t.Errorf("%s: %q", script, got)
		}
	}
}
