package engine_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/quern-tui/quern/engine"
)

// A fillingFolder has room for a log of so many bytes.
type fillingFolder struct {
	lossyFolder
	room int
	log  strings.Builder
}

func (f *fillingFolder) Create() (engine.ID, engine.Folder, error) { return 1, f, nil }

func (f *fillingFolder) AppendLog(text []byte) error {
	fits := min(len(text), f.room-f.log.Len())
	if f.log.Write(text[:fits]); fits < len(text) {
		return syscall.ENOSPC
	}
	return nil
}

func TestLostLogLinesAreAdmitted(t *testing.T) {
	const loss = "up to 3 lines of the log were lost: no space left on device"
	for name, c := range map[string]struct {
		needs     engine.Needs
		roomLater int
		state     engine.State
		log, note string
	}{
		"the disk is cleared":           {engine.Needs{}, 100, engine.Done, "one\ntw\nquern: " + loss + "\n", ""},
		"the disk stays full":           {engine.Needs{}, 6, engine.Done, "one\ntw", loss},
		"the log is its output":         {engine.Needs{Output: engine.OutputWhole, OutputOptional: true}, 100, engine.Failed, "one\ntw\nquern: " + loss + "\n", ""},
		"the log is a program's output": {engine.Needs{Output: engine.OutputUnrepeatable, OutputOptional: true, External: true}, 6, engine.Failed, "one\ntw", loss},
	} {
		t.Run(name, func(t *testing.T) {
			folder := &fillingFolder{room: 6}
			r := newRig(t, engine.Options{Store: folder})
			id := r.start(engine.Spec{Task: demanding{needs: c.needs, TaskFunc: func(w *engine.Worker) error {
				w.Log("one")
				w.Log("two", "three")
				w.Log("four")
				folder.room = c.roomLater
				return nil
			}}})[0]
			r.settle()
			report := r.want(id, c.state).Report
			if folder.log.String() != c.log || report.Values.Get("log_lost").Text != c.note || strings.Contains(report.Summary, "incomplete") != (c.note != "") {
				t.Errorf("log %q, report %+v", folder.log.String(), report)
			}
		})
	}
}
