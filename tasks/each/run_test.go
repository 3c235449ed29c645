package each

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/remote"
	"github.com/quern-tui/quern/engine/resource"
)

// gate is a script that prints its input once a file of that name exists, and fails if the file is not empty.
const gate = `'echo >> {}.runs; until [ -e {} ]; do sleep 0.01; done; echo out {}; [ ! -s {} ]'`

func TestOutputIsWholeAndInOrder(t *testing.T) {
	f := newFolder(t, "b", "", "c", "fail", "d", "")
	s := f.start("each "+gate+" ::: a b c d", redirected)
	s.awaitStates("running done failed done")
	if s.output() != "" {
		t.Errorf("%q came before the first item's output", s.output())
	}
	f.write("a", "")
	status := s.awaitEnd(engine.Failed)
	if s.output() != "out a\nout b\nout d\n" || !strings.HasPrefix(status.Reason, "1 of 4 items failed; item 3 (c): exit status 1") {
		t.Errorf("%q: %s", s.output(), status.Reason)
	}
	if failed := s.outcomes()[2]; failed.ExitCode != 1 || s.log(3) != "out c\n" {
		t.Errorf("%+v logged %q", failed, s.log(3))
	}
}

func TestAFileIsInOrderAfterItsFailuresAreRun(t *testing.T) {
	f := newFolder(t, "a", "", "b", "fail", "c", "")
	s := f.start("each --output all "+gate+" ::: a b c", logged)
	if s.awaitEnd(engine.Failed); f.read("all.partial") != "out a\nout c\n" || f.read("all") != "" {
		t.Errorf("the partial file has %q", f.read("all.partial"))
	}
	f.write("b", "")
	s.do(engine.Start)
	s.awaitStates("done done done")
	s.await("the file", func() bool { return f.read("all") != "" })
	if runs := f.read("a.runs") + f.read("b.runs") + f.read("c.runs"); f.read("all") != "out a\nout b\nout c\n" || len(runs) != 4 {
		t.Errorf("%q after %d runs", f.read("all"), len(runs))
	}
}

func TestAnItemWhoseOutputWasLostRunsAgain(t *testing.T) {
	f := newFolder(t, "a", "", "b", "fail")
	s := f.start("each --output all 'echo $QUERN_CHECKPOINT_DIR > dir; '"+gate+" ::: a b", logged)
	s.awaitEnd(engine.Failed)
	segments, _ := filepath.Glob(filepath.Join(strings.TrimSpace(f.read("dir")), "../../output/[0-9]*"))
	for _, segment := range segments {
		check(t, os.WriteFile(segment, make([]byte, 6), 0o600)) // as a power cut may leave it
	}
	f.write("b", "")
	s.do(engine.Start)
	s.await("the file", func() bool { return f.read("all") != "" })
	if f.read("all") != "out a\nout b\n" || f.read("a.runs") != "\n\n" {
		t.Errorf("%q after %d runs", f.read("all"), len(f.read("a.runs")))
	}
}

func TestAStreamFreesItsSpool(t *testing.T) {
	f := newFolder(t)
	s := f.start(`each -j1 'if [ {} = last ]; then until [ -e go ]; do sleep 0.01; done; else echo $QUERN_CHECKPOINT_DIR > dir; head -c 9000000 /dev/zero; fi' ::: 1 2 3 4 last`, redirected)
	s.await("an empty spool", func() bool {
		segments, _ := filepath.Glob(filepath.Join(strings.TrimSpace(f.read("dir")), "../../output/[0-9]*"))
		return len(s.output()) == 36_000_000 && len(segments) == 0
	})
	f.write("go", "")
	s.awaitEnd(engine.Done)
}

func TestOneItemIsCancelledAndRetriedWhileTheRestRun(t *testing.T) {
	f := newFolder(t)
	s := f.start("each "+gate+" ::: a b c d", redirected)
	s.awaitStates("running running waiting waiting")
	s.send(items.CancelMessage(3))
	s.send(items.CancelMessage(0))
	s.awaitStates("cancelled running running cancelled")
	f.write("b", "")
	s.await("the output past a cancelled item", func() bool { return s.output() == "out b\n" })
	f.write("a", "")
	f.write("d", "")
	s.send(items.RetryMessage)
	s.awaitStates("done done running done")
	f.write("c", "")
	if s.awaitEnd(engine.Done); s.output() != "out b\nout a\nout c\nout d\n" {
		t.Errorf("%q", s.output())
	}
}

func TestItemsHaveValuesLogsAndCheckpointsOfTheirOwn(t *testing.T) {
	f := newFolder(t, "item", `#!/bin/sh
echo "try $1:" $(ls "$QUERN_CHECKPOINT_DIR")
[ -e "$QUERN_CHECKPOINT_DIR/$1" ] || [ $1 != b ] || { touch "$QUERN_CHECKPOINT_DIR/$1"; exit 3; }
touch "$QUERN_CHECKPOINT_DIR/done"
[ $1 != c ] || echo '{"type":"progress","progress":1,"slot":'$2'}'`)
	s := f.start("each -j1 --retries 1 ./item {} {%} ::: a b c", logged)
	s.awaitEnd(engine.Done)
	if logs := s.log(1) + s.log(2) + s.log(3); !strings.HasPrefix(logs, "try a:\ntry b:\ntry b: b\ntry c:\n") {
		t.Errorf("%q", logs)
	}
	if values := s.outcomes()[2].Values.String(); values != "slot=1" {
		t.Error(values)
	}
}

func TestJobsBeyondTheCoresShareThem(t *testing.T) {
	s := newFolder(t).start("each -j7 "+gate+" ::: {1..8}", logged)
	s.awaitStates(strings.Repeat("running ", 7) + "waiting")
	s.do(engine.Cancel)
	if s.awaitEnd(engine.Cancelled); s.states() != strings.Repeat("interrupted ", 7)+"waiting" {
		t.Error(s.states())
	}
}

func TestBuiltInKindsNeverTakeAnInputForAFlag(t *testing.T) {
	f := newFolder(t, "--force", "<article><p>Forced.</p></article>", "b.html", "<article><p>Second.</p></article>", "b.txt", "mine")
	s := f.start("each extract {} --output ./{.}.txt ::: --force b.html", logged)
	s.awaitEnd(engine.Failed)
	if f.read("--force.txt") != "Forced.\n" || f.read("b.txt") != "mine" || !strings.Contains(s.outcomes()[1].Reason, "exists") {
		t.Errorf("%q and %q: %+v", f.read("--force.txt"), f.read("b.txt"), s.outcomes())
	}

	s = f.start("each primes --count-only ::: 100 1e6", logged)
	if s.awaitEnd(engine.Done); s.outcomes()[1].Values.Get("count").Text != "78498" || !strings.Contains(s.log(1), "25") {
		t.Errorf("%+v logged %q", s.outcomes(), s.log(1))
	}
}

func TestAwkwardInputsReachTheProgramExactly(t *testing.T) {
	pieces := []string{" ", "\n", "\r", "'", `"`, `\`, "$(touch ran)", "`touch ran`", "*", "{}", "-n", "\xff", "é", "a"}
	random := rand.New(rand.NewPCG(13, 2))
	var inputs string
	for range 25 {
		for range random.IntN(5) {
			inputs += pieces[random.IntN(len(pieces))]
		}
		inputs += "\x00"
	}
	for _, command := range []string{`printf '%s\0' {}`, `'printf "%s\0" "{}"'`, `printf '%s\0' '{}' | cat`} {
		f := newFolder(t).piping(inputs)
		s := f.start("each -0 "+command, redirected)
		if s.awaitEnd(engine.Done); s.output() != inputs {
			t.Errorf("%s printed %q", command, s.output())
		}
	}
}

// A loopback is a cluster of one machine, which is this one. It loses the first item that it is given.
type loopback struct {
	remote.Cluster
	room chan struct{}
	lost atomic.Bool
}

func (*loopback) Machines() []remote.Machine { return nil }
func (*loopback) Host() string               { return "other" }
func (l *loopback) Release()                 { <-l.room }

func (l *loopback) ReserveItem(ctx context.Context, _ engine.ID, _ resource.Demand) (items.RemotePlace, error) {
	select {
	case l.room <- struct{}{}:
		return l, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *loopback) Task(description []byte) engine.Task {
	task, err := remoteTask(description, 9, func(int) {})
	if err == nil && l.lost.Swap(true) {
		return task
	}
	return engine.TaskFunc(func(w *engine.Worker) error {
		fmt.Fprint(w, "half of an item")
		return items.ErrNotRun
	})
}

func TestItemsRunOnOtherMachines(t *testing.T) {
	f := newFolder(t)
	s := f.startIn(engine.Options{Cores: 1, Cluster: &loopback{room: make(chan struct{}, 1)}},
		`each '[ {%} = 9 ] && touch away; until [ -e away ]; do sleep 0.01; done; echo {}' ::: {1..9}`, redirected)
	s.awaitEnd(engine.Done)
	if s.output() != "1\n2\n3\n4\n5\n6\n7\n8\n9\n" || !slices.ContainsFunc(s.outcomes(), func(o items.Outcome) bool { return o.Host == "other" }) {
		t.Errorf("%q: %+v", s.output(), s.outcomes())
	}
}
