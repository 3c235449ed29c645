package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quern-tui/quern/tui/work"
)

// runWorkRig is a program with two jobs. Each item waits for a file of its name, and does what that says.
func runWorkRig() int {
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	obey := func(ctx context.Context, name string) error {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			order, err := os.ReadFile(name)
			switch work.Value(ctx, "at", name); string(order) {
			case "print":
				for i := range 40 {
					fmt.Println("line", i)
				}
				log.Print("from log")
				logger.Info("from slog")
			case "ask":
				var answer string
				fmt.Print("number? ")
				_, err = fmt.Scanln(&answer)
				fmt.Println("got", answer)
			case "die":
				log.Fatal("last words")
			}
			if err == nil {
				return nil
			}
		}
		return ctx.Err()
	}
	g := work.NewGroup(context.Background())
	g.Go("backup", func(ctx context.Context) error { work.Progress(ctx, 1, 4); return obey(ctx, "backup") })
	err := work.Each(context.Background(), "letters", []string{"a", "b", "c"}, obey, work.Limit(1))
	fmt.Printf("each: %v\n", err)
	fmt.Printf("group: %v\n", g.Wait())
	return 0
}

func TestWorkShowsRowsBelowWhatIsPrintedAndObeysKeys(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("work").showsRow("1 ", "backup", "25.0%").showsRow("2 ", "letters", "0/3").shows("at=a")
	w.press(" ").showsRow("letters", "pausing")
	u.write("a", "print")
	w.showsRow("letters", "paused", "33.3%").satisfies("the lines above the rows", func(screen string) bool {
		printed, _, _ := strings.Cut(screen, "backup")
		return hasAll(printed, []string{"line 38\nline 39\n", "from log\n", `msg="from slog"`}) && !strings.Contains(screen, "at=b\n")
	})
	w.press(" ").shows("at=b\n").press("1").showsRow("backup", "cancelled")
	w.press("\x03").exits(0).shows("each: letters: interrupted", "group: backup: cancelled").showsRow("letters", "interrupted", "1 of 3 items done")
	if strings.Contains(w.Screen(), "ctrl+c") {
		t.Errorf("the footer is left:\n%s", w.Screen())
	}
}

func TestWorkLeavesInputToAProgramThatReadsIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether someone is reading")
	}
	u := newUser(t, rigPath)
	u.write("a", "ask")
	w := u.open("work").shows("number?", "ctrl+c")
	w.press("1").shows("number? 1").showsRow("backup", "25.0%")
	spinner := findRow(w.Screen(), "backup") // it turns, and the keys are looked at more often
	w.satisfies("a frame", func(screen string) bool { return findRow(screen, "backup") != spinner })
	w.press("2\r").shows("got 12", "at=b\n").showsRow("backup", "25.0%")
}

func TestWorkLosesNeitherLastWordsNorTheTerminal(t *testing.T) {
	u := newUser(t, rigPath)
	w := u.open("work").shows("ctrl+c")
	u.write("a", "die")
	w.exits(1)
	_, afterwards, _ := strings.Cut(w.Raw(), "last words")
	if screen := w.Screen(); !strings.HasSuffix(screen, "last words") || !strings.Contains(afterwards, "\x1b[r") {
		t.Errorf("the screen:\n%s", screen)
	}
}

func TestTheChecksumsExampleDoesOnlyWhatIsLeft(t *testing.T) {
	u := newUser(t, "")
	u.buildOutside("checksums")
	names := []string{"first", "caf\xe9", "huge", "last"}
	for _, name := range names {
		u.write(name, "abc")
	}
	u.check(os.Truncate(u.path("huge"), 1<<38))
	u.env = []string{"GOMAXPROCS=1"}

	w := u.open(names[0], "huge").showsRow("checksums", "1/2").shows("  first")
	w.press("1").exits(1).shows("checksums: cancelled")

	w = u.open(names...).showsRow("checksums", "2/4")
	u.check(w.Process().Signal(syscall.SIGKILL))
	if w.exits(-1); strings.Contains(w.Screen(), "checksums") || strings.Contains(w.Screen(), "first") {
		t.Errorf("the screen:\n%s", w.Screen())
	}

	u.check(os.Truncate(u.path("huge"), 3))
	p := u.run(0, names...).says("checksums running\n", "checksums done in ", ": 4 items\n")
	const sum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  " // of "abc", from FIPS 180
	if p.stdout.String() != sum+"huge\n"+sum+"last\n" || strings.Contains(p.stderr.String(), "\x1b") {
		t.Errorf("got %v", p)
	}
	if left, _ := filepath.Glob(filepath.Join(u.home, "work", "*")); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}
